import type { Schemas } from "@/api";
import { Table, type Column } from "@/ui";

type Rule = Schemas["RuleCount" | "RuleShift"];

const MOST_SHOWN = 200;

/** How often rules fired. `counts` has a heading and a figure for each column. */
export function RuleCounts<Row extends Rule>({
  summary,
  rules,
  counts,
}: {
  summary: string;
  rules: Row[];
  counts: [string, (rule: Row) => number][];
}) {
  if (!rules.length) return null;
  const tableOf = ({ calls = [], node_id }: Rule) => [...calls, node_id].join(" › ");
  const columns: Column<Row>[] = [
    { header: "Table", cell: tableOf },
    { header: "Rule", cell: ({ rule_id }) => rule_id ?? <span className="muted">No rule</span> },
    ...counts.map(([header, of]) => ({ header, cell: (rule: Row) => of(rule).toLocaleString("en") })),
  ];
  return (
    <details>
      <summary className="muted small">
        {summary}
        {rules.length > MOST_SHOWN && ` (the first ${MOST_SHOWN} of ${rules.length.toLocaleString("en")})`}
      </summary>
      <Table
        label={summary}
        columns={columns}
        rows={rules.slice(0, MOST_SHOWN)}
        rowKey={(rule) => JSON.stringify([tableOf(rule), rule.rule_id])}
      />
    </details>
  );
}
