import { useQuery } from "@tanstack/react-query";
import { ChartNoAxesColumn, Download, GitCompareArrows, Layers, Sigma, Table2, Target } from "lucide-react";
import { useState } from "react";
import { workflowQuery, type Schemas } from "@/api";
import { FieldChanges } from "@/history/FieldChanges";
import { Card, Finding } from "@/history/publish/Findings";
import { differences, titlesOf } from "@/history/wording";
import { percentOf } from "@/rollouts/wording";
import { Badge, Button, count, Notice, Table } from "@/ui";
import { bar, Chart, MOST_BARS, type ChartRow } from "./Chart";
import { Move, Shifts, Verdicts } from "./Moves";
import { OutputMoves } from "./OutputMoves";

type Backtest = Schemas["Backtest"];
type Report = Schemas["DataSetReport"];
type Row = Schemas["RowResult"];
type Title = (nodeId: string) => string;

const ROWS_AT_ONCE = 25;

export function versionsOf({ version, compare_to, branch }: Schemas["BacktestSummary"]) {
  const [was, now] = [`Version ${compare_to}`, `Version ${version}${branch ? ` of ${branch}` : ""}`];
  const isAlone = was === now;
  return {
    series: [was, isAlone ? `${now} as it is now` : now],
    title: isAlone ? now : `${now} against ${was.toLowerCase()}`,
  };
}

const signed = (number: number, options?: Intl.NumberFormatOptions) =>
  number.toLocaleString("en", { signDisplay: "exceptZero", ...options });
const counted = (name: string, was = 0, now = 0): ChartRow => ({
  name,
  bars: [bar(was), bar(now)],
  note: signed(now - was),
});

/** A sum keeps every digit. */
function summed([name, { old: was = 0, new: now = 0 }]: [string, Schemas["Total"]]): ChartRow {
  const bars = [was, now].map((sum) => ({
    size: Number(sum),
    text: String(sum).replace(/^-?\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ",")),
  }));
  const growth = (Number(now) - Number(was)) / Math.abs(Number(was));
  return {
    name,
    bars,
    note: Number.isFinite(growth) ? signed(growth, { style: "percent", maximumSignificantDigits: 3 }) : "",
  };
}

export function DataSetReport({ backtest }: { backtest: Backtest }) {
  const { id, status, total, replayed, changed, data_set: report } = backtest;
  const title = titlesOf(useQuery(workflowQuery(backtest.workflow_id, backtest.version)).data?.canvas);
  const { series, title: heading } = versionsOf(backtest);
  const rules = backtest.rules
    .map(({ calls = [], node_id, rule_id, old_fired, new_fired }) => ({
      ...counted([...calls, title(node_id), rule_id ?? "no rule"].join(" › "), old_fired, new_fired),
      shift: Math.abs(new_fired - old_fired),
    }))
    .filter(({ shift }) => shift)
    .toSorted((one, other) => other.shift - one.shift);
  return (
    <>
      <div className="row wrap">
        <h2 className="grow">{heading}</h2>
        {report && status === "finished" && (
          <a
            className="button"
            data-variant="secondary"
            href={`/backtests/${id}/rows`}
            download="results.csv"
          >
            <Download />
            Download every row
          </a>
        )}
      </div>
      {status === "failed" && (
        <Notice tone="warning">The backtest broke off after {count(replayed, "row")}.</Notice>
      )}
      {report && <Reading report={report} />}
      <div className="review">
        <div className="stack">
          <Card
            icon={GitCompareArrows}
            title="What moved"
            about="An undetermined row lacks the result of a call, or fits neither contract."
          >
            {status === "running" ? (
              <Finding title={`Tried ${replayed.toLocaleString("en")} of ${count(total, "row")}…`} />
            ) : (
              <p className="backtest-headline">
                {changed.toLocaleString("en")} of {count(replayed, "row")} would end differently
              </p>
            )}
            <Verdicts counts={backtest} pending={total - replayed} />
            <Shifts shifts={backtest.shifts} unit="row" />
            {report && status === "finished" && changed > 0 && <OutputMoves backtest={backtest} />}
          </Card>
          {report?.breakdowns.map((breakdown) => (
            <Breakdown key={breakdown.column} {...breakdown} />
          ))}
        </div>
        <div className="stack">
          {report && <Figures report={report} series={series} />}
          {rules.length > 0 && (
            <Card
              icon={Table2}
              title="Rules"
              about={`Those that fire more or less often${rules.length > MOST_BARS ? `: the ${MOST_BARS} that move most, of ${rules.length}` : ""}.`}
            >
              <Chart
                label="How often each rule fires"
                heading="Rule"
                series={series}
                notes="Change"
                rows={rules.slice(0, MOST_BARS)}
              />
            </Card>
          )}
        </div>
      </div>
      {report && report.rows.length > 0 && (
        <Rows rows={report.rows} hasMore={!!backtest.next_cursor} title={title} />
      )}
    </>
  );
}

/** What the results rest on. */
function Reading({ report: { columns, unfilled, assumed, breakdowns } }: { report: Report }) {
  const unused = Object.keys(columns).filter(
    (name) => columns[name] === null && !breakdowns.some(({ column }) => column === name),
  );
  const notes = [
    unfilled.length > 0 && `No column gives the inputs ${unfilled.join(", ")}.`,
    unused.length > 0 && `These columns give no input: ${unused.join(", ")}.`,
    ...Object.entries(assumed).map(([what, rows]) => `Assumed for ${count(rows, "row")}: ${what}`),
  ].filter(Boolean);
  if (!notes.length) return null;
  return (
    <Notice tone={unfilled.length ? "warning" : "neutral"}>
      {notes.map((note, index) => (
        <p key={index}>{note}</p>
      ))}
    </Notice>
  );
}

function Figures({
  report: { outcomes = [], totals = {}, expected },
  series,
}: {
  report: Report;
  series: string[];
}) {
  const compared = { series, notes: "Change" };
  return (
    <>
      <Card icon={ChartNoAxesColumn} title="Outcomes" about="How the rows end in each version.">
        <Chart
          label="Rows by outcome"
          heading="Outcome"
          {...compared}
          rows={outcomes.map((each) => counted(each.outcome ?? each.status, each.old, each.new))}
        />
      </Card>
      {Object.keys(totals).length > 0 && (
        <Card icon={Sigma} title="Totals" about="The exact sum of each numeric output.">
          <Chart
            label="Sums of the outputs"
            heading="Output"
            {...compared}
            scalesEachRow
            rows={Object.entries(totals).map(summed)}
          />
        </Card>
      )}
      {!!expected?.rows && (
        <Card
          icon={Target}
          title="As expected"
          about={`Of the ${count(expected.rows, "row")} with an expected result.`}
        >
          <Chart
            label="Rows that end as expected"
            heading="Rows"
            {...compared}
            rows={[counted("As expected", expected.old, expected.new)]}
          />
        </Card>
      )}
    </>
  );
}

function Breakdown({ column, groups = [], others }: Schemas["Breakdown"]) {
  const [showsAll, setShowsAll] = useState(false);
  const row = (name: string, { rows = 0, changed = 0 }: Schemas["Sums"]): ChartRow => ({
    name,
    bars: [{ size: changed / (rows || 1), text: percentOf(changed / (rows || 1)) }],
    note: `${changed.toLocaleString("en")} of ${rows.toLocaleString("en")}`,
  });
  const rows = groups.map((group) => row(String(group.value ?? "(empty)"), group));
  if (others) rows.push(row("All others", others));
  return (
    <Card
      icon={Layers}
      title={`By ${column}`}
      about="The share of each group that changes, the largest group first."
    >
      <Chart
        label={`Changed rows by ${column}`}
        heading={column}
        series={["Changed"]}
        notes="Rows"
        rows={showsAll ? rows : rows.slice(0, MOST_BARS)}
      />
      {!showsAll && rows.length > MOST_BARS && (
        <div>
          <Button size="small" onClick={() => setShowsAll(true)}>
            Show all {rows.length}
          </Button>
        </div>
      )}
    </Card>
  );
}

function Rows({ rows, hasMore, title }: { rows: Row[]; hasMore: boolean; title: Title }) {
  const [shown, setShown] = useState(ROWS_AT_ONCE);
  function result(row: Row) {
    const [older, newer] = [row.old_output ?? {}, row.new_output ?? {}];
    return (
      <div className="stack tight">
        {row.verdict === "changed" ? (
          <Move move={row} />
        ) : (
          <span>
            <Badge>{row.new_outcome ?? row.new_status ?? row.verdict}</Badge>
          </span>
        )}
        {row.new_as_expected === false && (
          <span>
            <Badge tone="danger">Not as expected</Badge>
          </span>
        )}
        {row.reason && <p className="muted small">{row.reason}</p>}
        {row.verdict === "changed" && (
          <FieldChanges changes={differences(older, newer)} older={older} newer={newer} />
        )}
      </div>
    );
  }
  return (
    <>
      <h2>Rows to look at</h2>
      <Table
        label="Rows to look at"
        rows={rows.slice(0, shown)}
        rowKey={({ row }) => row}
        columns={[
          { header: "Row", cell: ({ row, reference }) => (reference ? `${row} (${reference})` : row) },
          { header: "Result", cell: result },
          { header: "First differs at", secondary: true, cell: ({ node_id }) => node_id && title(node_id) },
        ]}
      />
      {rows.length > shown ? (
        <div>
          <Button onClick={() => setShown(shown * 2)}>Show more rows</Button>
        </div>
      ) : (
        hasMore && <p className="muted">The download has the rest.</p>
      )}
    </>
  );
}
