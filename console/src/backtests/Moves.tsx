/** How runs or rows differ between two versions, for backtests and rollouts alike. */

import "@/history/history.css";
import "./backtests.css";
import { ArrowRight } from "lucide-react";
import { Link } from "react-router";
import type { Schemas } from "@/api";
import { FieldChanges } from "@/history/FieldChanges";
import { differences } from "@/history/wording";
import { nameOfRun } from "@/runs/status";
import { Badge, count } from "@/ui";

type Title = (nodeId: string) => string;

const VERDICTS = [
  ["unchanged", "success"],
  ["changed", "warning"],
  ["undetermined", "neutral"],
] as const;

interface VerdictsProps {
  counts: Record<(typeof VERDICTS)[number][0], number>;
  pending: number;
}

export function Verdicts({ counts, pending }: VerdictsProps) {
  return (
    <div className="stack tight">
      <div className="backtest-bar" aria-hidden>
        {VERDICTS.map(
          ([name, tone]) =>
            counts[name] > 0 && <span key={name} data-tone={tone} style={{ flexGrow: counts[name] }} />,
        )}
        {pending > 0 && <span style={{ flexGrow: pending }} />}
      </div>
      <ul className="backtest-legend">
        {VERDICTS.map(([name, tone]) => (
          <li key={name} data-tone={tone}>
            {counts[name].toLocaleString("en")} {name}
          </li>
        ))}
      </ul>
    </div>
  );
}

export function Shifts({ shifts, unit }: { shifts: Schemas["Shift"][]; unit: string }) {
  if (!shifts.length) return null;
  return (
    <ul className="stack tight" aria-label="How the outcomes move">
      {shifts.map((shift, index) => (
        <li key={index} className="row">
          <Move move={shift} /> <span className="strong">{count(shift.count, unit)}</span>
        </li>
      ))}
    </ul>
  );
}

interface DifferingRunsProps {
  runs: Schemas["Difference"][];
  hasMore: boolean;
  title: Title;
}

export function DifferingRuns({ runs, hasMore, title }: DifferingRunsProps) {
  if (!runs.length) return null;
  return (
    <details>
      <summary className="muted small">
        {hasMore ? `The newest ${runs.length} runs that differ` : "The runs that differ"}
      </summary>
      <ul className="change-list">
        {runs.map((run) => (
          <Difference key={run.run_id} run={run} title={title} />
        ))}
      </ul>
    </details>
  );
}

export function Move({ move }: { move: Schemas["Shift" | "Difference" | "RowResult"] }) {
  const before = move.old_outcome ?? move.old_status ?? "undetermined";
  const after = move.new_outcome ?? move.new_status ?? "undetermined";
  if (before === after && move.new_status) {
    return (
      <span className="grow">
        <Badge>{before}</Badge> <span className="muted small">with another output or other calls</span>
      </span>
    );
  }
  const isWorse = move.old_status === "succeeded" && ["failed", "refused"].includes(move.new_status ?? "");
  return (
    <span className="row wrap grow">
      <Badge>{before}</Badge> <ArrowRight className="muted" role="img" aria-label="becomes" />{" "}
      <Badge tone={isWorse ? "danger" : "warning"}>{after}</Badge>
    </span>
  );
}

function Difference({ run, title }: { run: Schemas["Difference"]; title: Title }) {
  const [older, newer] = [run.old_output ?? {}, run.new_output ?? {}];
  return (
    <li>
      <p className="row">
        <Move move={run} />
        <Link to={`/runs/${run.run_id}`} target="_blank" className="truncate">
          {nameOfRun({ id: run.run_id, reference: run.reference })}
        </Link>
      </p>
      <p className="muted small">
        {run.node_id ? `First differs at ${title(run.node_id)}` : "The contract differs"}
      </p>
      {run.verdict === "changed" && (
        <FieldChanges changes={differences(older, newer)} older={older} newer={newer} />
      )}
    </li>
  );
}
