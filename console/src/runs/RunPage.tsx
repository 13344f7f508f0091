import "./runs.css";
import { ArrowLeft } from "lucide-react";
import { useMemo, useState } from "react";
import { Link, useParams } from "react-router";
import type { Schemas } from "@/api";
import { WorkflowGraph, type Selection } from "@/graph";
import { Badge, Button, ButtonLink, count, humanize, Loaded, Notice, Sheet, Time, useTitle } from "@/ui";
import { Controls } from "./Controls";
import { Data } from "./Data";
import { frameOf, isIn, useFrameWorkflow } from "./frames";
import { KeepAsCase } from "./KeepAsCase";
import { pathMarks } from "./path";
import { bySite, type Progress } from "./progress";
import { lasted, nameOfRun, StatusBadge } from "./status";
import { Steps, type Focus } from "./Steps";
import { useProgress, useRun } from "./useRun";
import { WaitList } from "./WaitList";

type Run = Schemas["Run"];

export default function RunPage() {
  const { id = "" } = useParams();
  return <Loaded query={useRun(id)}>{(run) => <RunView key={run.id} run={run} />}</Loaded>;
}

function RunView({ run }: { run: Run }) {
  const { progress, error } = useProgress(run.id);
  const [top] = useState(() => frameOf(run));
  const [focus, setFocus] = useState<Focus>({ frame: top });
  const sites = useMemo(() => bySite(progress.steps.values()), [progress]);
  const name = useFrameWorkflow(top).data?.canvas.name || run.workflow_id;
  useTitle(`${nameOfRun(run)} · ${name}`);

  return (
    <>
      <div className="toolbar run-header">
        <ButtonLink
          variant="ghost"
          className="button-icon not-on-phone"
          icon={ArrowLeft}
          aria-label="All runs"
          title="All runs"
          to={`/workflows/${run.workflow_id}/runs`}
        />
        <div className="grow">
          <div className="row wrap">
            <h1 className="truncate">
              <Link to={`/workflows/${run.workflow_id}/runs`}>{name}</Link> <span className="muted">/</span>{" "}
              {nameOfRun(run)}
            </h1>
            <span role="status" aria-label="Status">
              <StatusBadge status={run.status} />
            </span>
            {run.branch && <Badge tone="accent">Branch {run.branch}</Badge>}
            {run.dry_run && <Badge>Dry run</Badge>}
            {run.numbers === "binary" && <Badge>Binary numbers</Badge>}
          </div>
          <Facts run={run} />
        </div>
        <div className="row">
          {run.status === "succeeded" && <KeepAsCase run={run} progress={progress} />}
          <Controls run={run} />
        </div>
      </div>
      <div className="split">
        <RunGraph progress={progress} focus={focus} onFocus={setFocus} />
        <Sheet title="Details" className="sheet-in-flow run-sheet">
          <WaitList waits={run.waiting} />
          {error && (
            <Notice tone="warning" title="This view may be behind">
              {error.message}
            </Notice>
          )}
          <Result run={run} progress={progress} />
          <div className="stack tight">
            <p className="run-label">Steps</p>
            {sites.size > 0 ? (
              <Steps frame={top} sites={sites} tokens={progress.tokens} focus={focus} onFocus={setFocus} />
            ) : (
              <p className="muted">{run.status === "paused" ? "Step starts the first node." : "None yet."}</p>
            )}
          </div>
          <Data label="Inputs of the run" value={run.inputs} />
        </Sheet>
      </div>
    </>
  );
}

function Facts({ run }: { run: Run }) {
  const tokens = run.usage.total_tokens;
  return (
    <p className="muted small">
      <Link to={`/workflows/${run.workflow_id}/history?version=${run.version}`}>Version {run.version}</Link> ·
      Started <Time value={run.started_at} /> by{" "}
      {run.trigger === "manual" ? run.started_by : `a ${run.trigger}`}
      {run.finished_at && ` · Took ${lasted(run)}`}
      {!!tokens && ` · ${count(tokens, "token")}`}
      {run.retry_of && (
        <>
          {" · "}
          <Link to={`/runs/${run.retry_of}`}>Retries an earlier run</Link>
        </>
      )}
    </p>
  );
}

function Result({ run, progress }: { run: Run; progress: Progress }) {
  // Streamed text is provisional, and the output is the truth.
  const { answer: said, ...rest } = run.output ?? {};
  const hasAnswer = progress.answers.size > 0;
  const answer = hasAnswer && (typeof said === "string" ? said : [...progress.answers.values()].join(""));
  return (
    <>
      {run.error && (
        <Notice tone="danger" title={humanize(run.error.code)}>
          <p className="prose">{run.error.message}</p>
        </Notice>
      )}
      {run.outcome && run.outcome !== "ok" && !run.error && (
        <Notice tone="success" title={`Outcome: ${run.outcome}`} />
      )}
      {answer && (
        <section className="stack tight" aria-label="Answer" aria-live="polite" aria-busy={!run.finished_at}>
          <p className="run-label">Answer</p>
          <p className="prose run-answer">{answer}</p>
        </section>
      )}
      <Data label="Output" value={hasAnswer && typeof said === "string" ? rest : run.output} />
    </>
  );
}

interface RunGraphProps {
  progress: Progress;
  focus: Focus;
  onFocus: (focus: Focus) => void;
}

/** The canvas that the focused step is on, which may be a sub-workflow's. */
function RunGraph({ progress, focus: { frame, step }, onFocus }: RunGraphProps) {
  const workflow = useFrameWorkflow(frame);
  const canvas = workflow.data?.canvas;
  const steps = useMemo(
    () => [...progress.steps.values()].filter((each) => isIn(each, frame)),
    [progress, frame],
  );
  const marks = useMemo(() => canvas && pathMarks(canvas, steps), [canvas, steps]);
  const selection = useMemo((): Selection => (step ? { kind: "node", id: step.node_id } : null), [step]);
  const followed = (step ?? steps.findLast(({ status }) => status !== "skipped"))?.node_id;
  const reveal = useMemo(() => (followed ? [followed] : undefined), [followed]);
  const { outer } = frame;

  return (
    <div className="fill run-graph">
      {outer && (
        <div className="toolbar">
          <Button size="small" variant="ghost" icon={ArrowLeft} onClick={() => onFocus({ frame: outer })}>
            Back to the caller
          </Button>
          <span className="muted truncate">Inside {canvas?.name || frame.workflowId}</span>
        </div>
      )}
      <Loaded query={workflow}>
        {({ canvas, id, version }) => (
          <WorkflowGraph
            label={`Path through ${canvas.name || id}`}
            canvas={canvas}
            workflowId={id}
            version={version}
            marks={marks}
            dimUnmarked
            reveal={reveal}
            selection={selection}
            onSelect={(chosen) =>
              onFocus({
                frame,
                step: steps.find(({ node_id }) => chosen?.kind === "node" && node_id === chosen.id),
              })
            }
          />
        )}
      </Loaded>
    </div>
  );
}
