import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { Schemas } from "@/api";
import { count, Notice } from "@/ui";
import { Awaited } from "./Findings";
import { useSubject } from "./subject";

export const errorsIn = (diagnostics: Schemas["Diagnostic"][]) =>
  diagnostics.filter(({ severity }) => severity === "error");

interface VerdictProps {
  report: UseQueryResult<Schemas["CheckReport"]>;
  /** What to say of a version that passes, given how its rules and cases did. */
  children: (report: Schemas["CheckReport"], tally: string) => ReactNode;
}

export function Verdict({ report, children }: VerdictProps) {
  const { title } = useSubject();
  if (report.isPending)
    return (
      <Notice title="Checking this version…">Validating it, proving its rules and trying its cases.</Notice>
    );
  return (
    <Awaited query={report} doing="Checking…">
      {(found) => {
        const { passed, diagnostics, rules, cases } = found;
        const errors = errorsIn(diagnostics);
        if (errors.length) {
          return (
            <Notice tone="danger" title={`It cannot be published: it has ${count(errors.length, "error")}`}>
              <ul>
                {errors.map(({ node_id, message, remedy }, index) => (
                  <li key={index}>
                    {node_id && `${title(node_id)}: `}
                    {message} <span className="muted">{remedy}</span>
                  </li>
                ))}
              </ul>
            </Notice>
          );
        }
        const tally = [
          rules.length > 0 &&
            `${rules.filter(({ verdict }) => verdict === "holds").length} of ${count(rules.length, "rule")} proved.`,
          cases.length > 0 &&
            `${cases.filter((each) => each.passed).length} of ${count(cases.length, "case")} passed.`,
        ].filter(Boolean);
        if (!passed)
          return (
            <Notice tone="danger" title="It cannot be published yet">
              {tally.join(" ")}
            </Notice>
          );
        return children(found, ["It is valid.", ...tally].join(" "));
      }}
    </Awaited>
  );
}
