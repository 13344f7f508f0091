/** What the server found in one state of a table, placed on the table as it is now. */

import type { Schemas } from "@/api";
import { cellOf, columnAt, HEADER, slotsOf, type Mark, type Slot } from "@/tables/cells";
import type { Grid, Side } from "@/tables/grid";
import { same } from "../values";

const IN_A_CELL = /^config\.rules\.(\d+)\.(when|then)\.(\d+)$/;
const IN_A_COLUMN = /^config\.(inputs|outputs)\.(\d+)\./;

function rowFinder({ rules }: Grid) {
  let rows: Map<string, number> | undefined;
  return (id: string) => (rows ??= new Map(rules.map((rule, row) => [rule.id, row]))).get(id) ?? -1;
}

/** A mark follows its cell when that moves, and goes when it changes. Others are of the whole table. */
export function mistakesIn(grid: Grid, checked: Grid, diagnostics: Schemas["Diagnostic"][]) {
  const [rowOf, slots, before] = [rowFinder(grid), slotsOf(grid), slotsOf(checked)];
  const marks: Mark[] = [];
  const general: string[] = [];
  const now = (was?: Slot) => slots.findIndex(({ side, name }) => side === was?.side && name === was.name);
  const look = (isError: boolean) =>
    isError
      ? ({ tone: "danger", kind: "Mistakes" } as const)
      : ({ tone: "warning", kind: "Warnings" } as const);
  function markCell(ruleId: string, slot: Slot, cell: string, text: string, isError: boolean) {
    const [row, column] = [rowOf(ruleId), now(slot)];
    const [rule, current] = [grid.rules[row], slots[column]];
    const isMarked = marks.some((mark) => mark.row === row && mark.column === column);
    if (rule && current && cellOf(rule, current) === cell && !isMarked)
      marks.push({ row, column, text, ...look(isError) });
  }

  for (const { field, message, remedy, severity } of diagnostics) {
    const text = `${message.replace(/^.*?, at character (\d+): /s, "At character $1: ")} ${remedy}`;
    const [, row, key, index] = IN_A_CELL.exec(field ?? "") ?? [];
    const [, side, place] = IN_A_COLUMN.exec(field ?? "") ?? [];
    const rule = checked.rules[Number(row)];
    const slot =
      before[
        columnAt(checked, (side as Side) ?? (key === "when" ? "inputs" : "outputs"), Number(index ?? place))
      ];
    if (rule && slot) {
      const cell = cellOf(rule, slot);
      markCell(rule.id, slot, cell, cell ? text : "It needs a result.", severity === "error");
    } else if (now(slot) >= 0)
      marks.push({ row: HEADER, column: now(slot), text, ...look(severity === "error") });
    else if (field?.startsWith("config")) general.push(text);
  }
  return { marks, general };
}

const inWords = ({ inputs }: { inputs: Record<string, unknown> }) =>
  Object.entries(inputs)
    .map(([name, value]) => `${name} is ${JSON.stringify(value)}`)
    .join(" and ");

/** `gapsFrom` is the row of the first gap. What was proved of rules whose tests have changed since is left out. */
export function faultsIn(grid: Grid, proved: Grid, found: Schemas["TableAnalysis"], gapsFrom: number) {
  const frame = ({ hit_policy = "unique", inputs }: Grid) => [
    hit_policy,
    inputs.map(({ formula }) => formula),
  ];
  if (!same(frame(grid), frame(proved))) return { marks: [], gaps: [] };
  const [rowOf, rowBefore] = [rowFinder(grid), rowFinder(proved)];
  const isAsProved = (id: string) => same(grid.rules[rowOf(id)]?.when, proved.rules[rowBefore(id)]?.when);
  const mark = (row: number, kind: string, text: string): Mark => ({ row, kind, text, tone: "warning" });

  const isFilled = (when: string[]) =>
    grid.rules.some((rule) => when.every((cell, at) => cell === rule.when[at]));
  const distinct = new Map(found.gaps?.map((gap) => [JSON.stringify(gap.when), gap]));
  const gaps = [...distinct.values()].filter(({ when }) => !isFilled(when));
  const marks = [
    ...(found.overlaps ?? [])
      .filter(({ rules }) => rules.every(isAsProved))
      .flatMap((overlap) =>
        overlap.rules.map((id, at) =>
          mark(
            rowOf(id),
            "Overlapping",
            `Rule ${overlap.rules[1 - at]} also matches if ${inWords(overlap)}.`,
          ),
        ),
      ),
    ...(found.never_fire ?? [])
      .filter(isAsProved)
      .map((id) => mark(rowOf(id), "Never fires", `Rule ${id} can never fire.`)),
    ...gaps.map((gap, at) => mark(gapsFrom + at, "Gaps", `No rule matches if ${inWords(gap)}.`)),
  ];
  return { marks, gaps: gaps.map(({ when }) => when) };
}
