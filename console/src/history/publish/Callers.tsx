import { Network } from "lucide-react";
import type { Schemas } from "@/api";
import { Card, Finding, Values } from "./Findings";

export function Callers({ callers }: { callers: Schemas["CallerReport"][] }) {
  if (!callers.length) return null;
  return (
    <Card
      icon={Network}
      title="Published callers"
      about="They keep the version that they have. This is how their rules would do with this one."
    >
      {callers.map(({ workflow_id, rules }) => {
        const unproved = rules.filter(({ verdict }) => verdict !== "holds");
        return (
          <Finding
            key={workflow_id}
            tone={unproved.length ? "warning" : "success"}
            title={`${workflow_id}: ${rules.length - unproved.length} of ${rules.length} would hold`}
          >
            {unproved.map(({ name, verdict, reason, inputs, other_inputs }, index) => (
              <div key={index}>
                <p className="small">
                  “{name}” would be {verdict}. {reason}
                </p>
                <Values label="Inputs" values={inputs ?? {}} />
                <Values label="Other inputs" values={other_inputs ?? {}} />
              </div>
            ))}
          </Finding>
        );
      })}
    </Card>
  );
}
