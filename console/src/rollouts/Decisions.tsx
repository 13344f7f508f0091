import { useQuery } from "@tanstack/react-query";
import { CircleStop, Percent, Rocket } from "lucide-react";
import { useState } from "react";
import { api, refreshWorkflow, type Schemas } from "@/api";
import { publicationsQuery } from "@/history/queries";
import { Button, Field, FormDialog, Input, toast } from "@/ui";
import { shareOf, trialInWords } from "./wording";

type Decision = "promote" | "withdraw" | "share";

/** What can be done with the version on trial. */
export function Decisions({ rollout }: { rollout: Schemas["Rollout"] }) {
  const [decision, setDecision] = useState<Decision>();
  return (
    <div className="row wrap">
      <Button icon={CircleStop} onClick={() => setDecision("withdraw")}>
        Stop
      </Button>
      <Button icon={Percent} onClick={() => setDecision("share")}>
        {rollout.shadow ? "Make it a canary" : "Change the share"}
      </Button>
      <Button variant="primary" icon={Rocket} onClick={() => setDecision("promote")}>
        Promote
      </Button>
      {decision && (
        <DecisionDialog rollout={rollout} decision={decision} onClose={() => setDecision(undefined)} />
      )}
    </div>
  );
}

interface DecisionDialogProps {
  rollout: Schemas["Rollout"];
  decision: Decision;
  onClose: () => void;
}

function DecisionDialog({ rollout, decision, onClose }: DecisionDialogProps) {
  const { workflow_id, version, live_version: live, pins } = rollout;
  const [reason, setReason] = useState("");
  const [percent, setPercent] = useState(String(Number((rollout.share * 100).toPrecision(12)) || 10));
  const publications = useQuery(publicationsQuery(workflow_id)).data;
  const params = { path: { workflow_id } };
  const body = { version, reason: reason || undefined };
  const share = shareOf(percent);
  const replaces = publications?.findLast((each) => each.published_at <= rollout.started_at)?.number;
  const { title, action, effect, send, done } = {
    promote: {
      title: `Promote version ${version}?`,
      action: "Promote",
      effect: `It answers every new run, instead of version ${live}.`,
      send: () => api.POST("/workflows/{workflow_id}/promote", { params, body }),
      done: "is live",
    },
    withdraw: {
      title: `Stop the trial of version ${version}?`,
      action: "Stop the trial",
      effect: `Version ${live} answers every new run. The comparison is kept.`,
      send: () => api.POST("/workflows/{workflow_id}/withdraw", { params, body }),
      done: "is no longer on trial",
    },
    share: {
      title: `The share of version ${version}`,
      action: "Set the share",
      effect: "It answers this share of the runs, and makes real calls. The comparison starts again.",
      // Whether it drops live changes was settled when the trial began, against the publication in `replaces`.
      send: () =>
        api.POST("/workflows/{workflow_id}/publish", {
          params,
          body: { ...body, share, pins, replaces, force: replaces !== undefined },
        }),
      done: `is ${trialInWords({ shadow: false, share })}`,
    },
  }[decision];

  async function submit() {
    await send();
    toast.success(`Version ${version} ${done}`);
    await refreshWorkflow(workflow_id);
  }
  return (
    <FormDialog title={title} action={action} onSubmit={submit} onClose={onClose}>
      <p>{effect}</p>
      {decision === "share" && (
        <Field label="Percent of the runs">
          <Input
            type="number"
            required
            min={0.01}
            max={99.99}
            step="any"
            value={percent}
            onChange={({ target }) => setPercent(target.value)}
          />
        </Field>
      )}
      <Field label="Reason">
        <Input placeholder="Optional" value={reason} onChange={({ target }) => setReason(target.value)} />
      </Field>
    </FormDialog>
  );
}
