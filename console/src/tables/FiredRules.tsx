import { Table2 } from "lucide-react";
import { useMemo, useState } from "react";
import type { Schemas } from "@/api";
import { Button, Dialog } from "@/ui";
import type { Mark } from "./cells";
import type { Grid } from "./grid";
import { RuleSheet } from "./RuleSheet";
import { TableView } from "./TableView";
import { useDesk } from "./useDesk";

type Use = Schemas["TableUse"];

const MOST_NAMED = 20;

export function firedInWords({ fired, nearest }: Use): string {
  const causes = nearest?.failed.map(({ column, cell }) => `${column} is not ${cell}`).join(", and ");
  const more = fired.length > MOST_NAMED ? ` and ${fired.length - MOST_NAMED} more` : "";
  return fired.length
    ? `${fired.length > 1 ? "Rules" : "Rule"} ${fired.slice(0, MOST_NAMED).join(", ")}${more} fired.`
    : `No rule fired.${nearest ? ` The nearest is ${nearest.rule_id}, but ${causes}.` : ""}`;
}

function marksOf(grid: Grid, { fired, nearest, inputs }: Use): Mark[] {
  const ids = new Set(fired);
  return grid.rules.flatMap(({ id }, row): Mark[] => {
    if (ids.has(id)) return [{ row, tone: "success", kind: "Fired", text: `Rule ${id} fired.` }];
    return (id === nearest?.rule_id ? nearest.failed : []).map(({ column: name }) => ({
      row,
      column: grid.inputs.findIndex((each) => each.name === name),
      tone: "warning",
      kind: "Not passed",
      text: `${name} was ${JSON.stringify(inputs[name])}.`,
    }));
  });
}

/** The rules that fired in a step, or the nearest, with the cells that failed marked. */
export function FiredRules({ use, grid, title }: { use: Use; grid: Grid; title: string }) {
  const [isOpen, setOpen] = useState(false);
  const marks = useMemo(() => marksOf(grid, use), [grid, use]);
  const some = useMemo(() => {
    const rows = new Set(marks.map(({ row }) => row));
    return { ...grid, rules: grid.rules.filter((_, row) => rows.has(row)) };
  }, [grid, marks]);
  const [desk, wholeDesk] = [useDesk(some), useDesk(grid, undefined, marks[0]?.row)];
  const label = use.nearest ? "The nearest rule" : "The rules that fired";
  return (
    <>
      {marks.length > 0 && <RuleSheet label={label} grid={some} desk={desk} marks={marksOf(some, use)} />}
      <div>
        <Button size="small" icon={Table2} onClick={() => setOpen(true)}>
          Show the whole table
        </Button>
      </div>
      {isOpen && (
        <Dialog title={`Rules of ${title}`} onClose={() => setOpen(false)}>
          <TableView label="Rules" grid={grid} desk={wholeDesk} marks={marks} />
        </Dialog>
      )}
    </>
  );
}
