import { ArrowRight, History } from "lucide-react";
import { Link } from "react-router";
import type { Schemas } from "@/api";
import { nameOfRun } from "@/runs/status";
import { RuleCounts } from "@/tables/RuleCounts";
import { Badge, count, Notice } from "@/ui";
import { FieldChanges } from "../FieldChanges";
import { differences } from "../wording";
import { Awaited, Card, Finding } from "./Findings";
import { BACKTEST_RUNS, useBacktest } from "./foresight";
import { useSubject } from "./subject";

export function Backtest() {
  const { workflowId, version } = useSubject();
  const backtest = useBacktest(workflowId, version);
  const about = `The latest runs, up to ${BACKTEST_RUNS.toLocaleString("en")}, replayed on this version. Nothing is called.`;
  return (
    <Card icon={History} title="Backtest" about={about}>
      <Awaited query={backtest} doing="Replaying past runs…">
        {(found) => <Results backtest={found} />}
      </Awaited>
    </Card>
  );
}

function Results({ backtest }: { backtest: Schemas["Backtest"] }) {
  const { status, total, replayed, unchanged, changed, undetermined, shifts, runs } = backtest;
  if (!total) return <Finding tone="neutral" title="There are no finished runs to replay yet" />;
  const shares = [
    { name: "unchanged", number: unchanged, tone: "success" },
    { name: "changed", number: changed, tone: "warning" },
    { name: "undetermined", number: undetermined, tone: "neutral" },
  ];
  return (
    <>
      {status === "failed" && (
        <Notice tone="warning">The backtest broke off after {count(replayed, "run")}.</Notice>
      )}
      {status === "running" && <Finding title={`Replayed ${replayed} of ${count(total, "run")}…`} />}
      {status === "finished" && (
        <p className="backtest-headline">
          {changed
            ? `${changed.toLocaleString("en")} of ${count(replayed, "run")} would have ended differently`
            : `${unchanged.toLocaleString("en")} of ${count(replayed, "run")} would have ended the same`}
        </p>
      )}
      <div className="stack tight">
        <div className="backtest-bar" aria-hidden>
          {shares.map(
            ({ name, number, tone }) =>
              number > 0 && <span key={name} data-tone={tone} style={{ flexGrow: number }} />,
          )}
          {replayed < total && <span style={{ flexGrow: total - replayed }} />}
        </div>
        <ul className="backtest-legend">
          {shares.map(({ name, number, tone }) => (
            <li key={name} data-tone={tone}>
              {number.toLocaleString("en")} {name}
            </li>
          ))}
        </ul>
      </div>
      {undetermined > 0 && (
        <p className="muted small">
          An undetermined run would make a call, or ask a question, that is not on record.
        </p>
      )}
      {shifts.length > 0 && (
        <ul className="stack tight" aria-label="How the outcomes move">
          {shifts.map((shift, index) => (
            <li key={index} className="row">
              <Move move={shift} /> <span className="strong">{count(shift.count, "run")}</span>
            </li>
          ))}
        </ul>
      )}
      <RuleCounts
        summary="The rules that would fire more or less often"
        rules={backtest.rules.filter((rule) => rule.old_fired !== rule.new_fired)}
        counts={[
          ["Fired", (rule) => rule.old_fired],
          ["Would fire", (rule) => rule.new_fired],
        ]}
      />
      {runs.length > 0 && (
        <details>
          <summary className="muted small">
            {backtest.next_cursor ? `The newest ${runs.length} runs that differ` : "The runs that differ"}
          </summary>
          <ul className="change-list">
            {runs.map((run) => (
              <Difference key={run.run_id} run={run} />
            ))}
          </ul>
        </details>
      )}
    </>
  );
}

function Move({ move }: { move: Schemas["Shift" | "Difference"] }) {
  const before = move.old_outcome ?? move.old_status;
  const after = move.new_outcome ?? move.new_status ?? "undetermined";
  if (before === after) {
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

function Difference({ run }: { run: Schemas["Difference"] }) {
  const { title } = useSubject();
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
