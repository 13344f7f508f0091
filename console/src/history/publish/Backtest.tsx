import { History } from "lucide-react";
import type { ReactNode } from "react";
import type { Schemas } from "@/api";
import { DifferingRuns, Shifts, Verdicts } from "@/backtests/Moves";
import { RuleCounts } from "@/tables/RuleCounts";
import { count, Notice } from "@/ui";
import { Awaited, Card, Finding } from "./Findings";
import { BACKTEST_RUNS, useBacktest } from "./foresight";
import { useSubject } from "./subject";

export function Backtest() {
  const { workflowId, version } = useSubject();
  return (
    <BacktestCard>
      <Awaited query={useBacktest(workflowId, version)} doing="Replaying past runs…">
        {(found) => <BacktestResults backtest={found} />}
      </Awaited>
    </BacktestCard>
  );
}

export function BacktestCard({ children }: { children: ReactNode }) {
  const about = `The latest runs, up to ${BACKTEST_RUNS.toLocaleString("en")}, replayed on this version. Nothing is called.`;
  return (
    <Card icon={History} title="Backtest" about={about}>
      {children}
    </Card>
  );
}

/** A change request keeps only the counts. */
type Found = Schemas["BacktestCounts"] & Partial<Schemas["Backtest"]>;

export function BacktestResults({ backtest }: { backtest: Found }) {
  const { title } = useSubject();
  const { status, total, unchanged, changed, undetermined, rules = [], runs = [] } = backtest;
  const replayed = unchanged + changed + undetermined;
  if (!total) return <Finding tone="neutral" title="There are no finished runs to replay yet" />;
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
      <Verdicts counts={backtest} pending={total - replayed} />
      {undetermined > 0 && (
        <p className="muted small">
          An undetermined run would make a call, or ask a question, that is not on record.
        </p>
      )}
      <Shifts shifts={backtest.shifts} unit="run" />
      <RuleCounts
        summary="The rules that would fire more or less often"
        rules={rules.filter((rule) => rule.old_fired !== rule.new_fired)}
        counts={[
          ["Fired", (rule) => rule.old_fired],
          ["Would fire", (rule) => rule.new_fired],
        ]}
      />
      <DifferingRuns runs={runs} hasMore={!!backtest.next_cursor} title={title} />
    </>
  );
}
