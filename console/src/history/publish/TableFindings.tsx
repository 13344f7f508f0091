import type { Schemas } from "@/api";
import { count } from "@/ui";
import { Finding } from "./Findings";
import { useSubject } from "./subject";
import { Witness } from "./Witness";

const MOST_NAMED = 20;
const LISTS: Record<string, string> = {
  gaps: "gaps",
  overlaps: "overlaps",
  never_fire: "rules that never fire",
};

const named = (ids: string[]) =>
  ids.slice(0, MOST_NAMED).join(", ") +
  (ids.length > MOST_NAMED ? ` and ${ids.length - MOST_NAMED} more` : "");

export function TableFindings({ table }: { table: Schemas["TableAnalysis"] }) {
  const name = useSubject().title(table.node_id);
  const { gaps = [], overlaps = [], never_fire = [], unsettled = [] } = table;
  if (![gaps, overlaps, never_fire, unsettled].some((found) => found.length)) {
    return <Finding tone="success" title={`${name} has no gap and no overlap, and every rule can fire`} />;
  }
  return (
    <>
      {gaps.length > 0 && (
        <Finding tone="warning" title={`No rule of ${name} matches these inputs`}>
          {gaps.map((gap, index) => (
            <Witness key={index} witness={gap} />
          ))}
        </Finding>
      )}
      {overlaps.length > 0 && (
        <Finding tone="warning" title={`${name} has ${count(overlaps.length, "overlap")}`}>
          {overlaps.map((overlap, index) => (
            <details key={index} open={index === 0}>
              <summary className="muted small">Rules {overlap.rules.join(" and ")} both match</summary>
              <Witness witness={overlap} />
            </details>
          ))}
        </Finding>
      )}
      {never_fire.length > 0 && (
        <Finding tone="warning" title={`${count(never_fire.length, "rule")} of ${name} can never fire`}>
          <p className="muted small">{named(never_fire)}</p>
        </Finding>
      )}
      {unsettled.map(({ about, rules = [], reason }, index) => (
        <Finding
          key={index}
          tone="neutral"
          title={`${name} may have ${LISTS[about] ?? about} that are not listed`}
        >
          <p className="muted small">
            {rules.length > 0 && `${named(rules)}: `}
            {reason}
          </p>
        </Finding>
      ))}
    </>
  );
}
