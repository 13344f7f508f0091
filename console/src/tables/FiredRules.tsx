import type { Schemas } from "@/api";
import { Data } from "@/runs/Data";
import { Badge } from "@/ui";
import { CELLS, isGrid } from "./grid";
import { RuleGrid } from "./RuleGrid";

const MOST_SHOWN = 50;

export function firedInWords({ fired, nearest }: Schemas["TableUse"]): string {
  const causes = nearest?.failed.map(({ column, cell }) => `${column} is not ${cell}`).join(", and ");
  const more = fired.length > MOST_SHOWN ? ` and ${fired.length - MOST_SHOWN} more` : "";
  return fired.length
    ? `${fired.length > 1 ? "Rules" : "Rule"} ${fired.slice(0, MOST_SHOWN).join(", ")}${more} fired.`
    : `No rule fired.${nearest ? ` The nearest is ${nearest.rule_id}, but ${causes}.` : ""}`;
}

/** The rules that fired in a step, or the nearest, with the cells that failed marked. */
export function FiredRules({ use, config }: { use: Schemas["TableUse"]; config: unknown }) {
  const { fired, nearest } = use;
  const ids = new Set(nearest ? [nearest.rule_id] : fired.slice(0, MOST_SHOWN));
  const failed = nearest?.failed ?? [];
  return (
    <>
      {ids.size > 0 && isGrid(config) && (
        <RuleGrid
          label={nearest ? "The nearest rule" : "The rules that fired"}
          grid={config}
          shown={config.rules.flatMap(({ id }, at) => (ids.has(id) ? [at] : []))}
          last={["Note", (rule) => <span className="rule-cell">{rule.note}</span>]}
          cell={(rule, _at, side, index) => {
            const text = rule[CELLS[side]][index];
            const isFailed =
              side === "inputs" && failed.some(({ column }) => column === config.inputs[index]?.name);
            return (
              <span className="rule-cell mono">{isFailed ? <Badge tone="danger">{text}</Badge> : text}</span>
            );
          }}
        />
      )}
      <Data label="Tested values" value={use.inputs} />
    </>
  );
}
