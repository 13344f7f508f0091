import { useMutation } from "@tanstack/react-query";
import { BookmarkPlus, Play } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router";
import { api, branchOf, data, mainOf, messageOf, type Schemas } from "@/api";
import { Button, Notice } from "@/ui";
import { CaseDialog } from "./CaseDialog";
import { Values } from "./Findings";
import { useSubject } from "./subject";

interface WitnessProps {
  witness: {
    inputs?: Record<string, unknown> | null;
    stand_ins?: Record<string, Schemas["StandIn"]>;
    started_at?: string | null;
  };
  /** Also try the live version. */
  compare?: boolean;
  /** What a case made from it starts as. */
  asCase?: Pick<Schemas["Case"], "name" | "expect">;
}

/** Inputs that the solver found, which can be tried as a dry run and kept as a case. */
export function Witness({ witness, compare, asCase }: WitnessProps) {
  const { workflowId, version, live, canvas, canEdit, title } = useSubject();
  const [isKeeping, setKeeping] = useState(false);
  const given = { inputs: witness.inputs ?? {}, stand_ins: witness.stand_ins ?? {} };
  const assumed = Object.entries(given.stand_ins).map(([id, { outcome, outputs }]) => [
    title(id),
    outputs && Object.keys(outputs).length ? outputs : outcome,
  ]);

  const dryRun = (workflow_id: string, number?: number) =>
    data(
      api.POST("/workflows/{workflow_id}/runs", {
        params: { path: { workflow_id } },
        body: { ...given, version: number, dry_run: true },
      }),
    );
  // A run of the live version has the pins that it was published with, and not those under review.
  const canTry = !(compare && live === version && !branchOf(workflowId));
  // With no version, a run gets the live one as it was published.
  const trial = useMutation({
    mutationFn: () =>
      Promise.allSettled([...(compare ? [dryRun(mainOf(workflowId))] : []), dryRun(workflowId, version)]),
  });

  return (
    <>
      <Values label="Inputs" values={given.inputs} />
      {witness.started_at && <p className="muted small">If the run starts at {witness.started_at}.</p>}
      {assumed.length > 0 && <p className="muted small">If its calls and people answer:</p>}
      <Values label="Assumed results" values={Object.fromEntries(assumed)} />
      {trial.data?.map((tried, index, all) =>
        tried.status === "fulfilled" ? (
          <Tried key={index} run={tried.value} />
        ) : (
          <Notice
            key={index}
            tone="warning"
            title={index < all.length - 1 ? "The live version" : `Version ${version}`}
          >
            {messageOf(tried.reason)}
          </Notice>
        ),
      )}
      {canEdit && canTry && (
        <div className="row wrap">
          <Button size="small" icon={Play} busy={trial.isPending} onClick={() => trial.mutate()}>
            {compare ? "Try on both" : "Try it"}
          </Button>
          {asCase && (
            <Button size="small" icon={BookmarkPlus} onClick={() => setKeeping(true)}>
              Keep as a case
            </Button>
          )}
        </div>
      )}
      {isKeeping && asCase && (
        <CaseDialog
          workflowId={workflowId}
          canvas={canvas}
          start={{ ...given, ...asCase }}
          onClose={() => setKeeping(false)}
        />
      )}
    </>
  );
}

function Tried({ run }: { run: Schemas["Run"] }) {
  return (
    <div className="review-tried">
      <p>
        <Link to={`/runs/${run.id}`} target="_blank">
          Version {run.version}
          {run.branch && ` of ${run.branch}`}
        </Link>
        : <span className="strong">{run.outcome ?? run.status}</span>
      </p>
      {run.error ? (
        <p className="muted">{run.error.message}</p>
      ) : (
        <Values label="Output" values={run.output ?? {}} />
      )}
    </div>
  );
}
