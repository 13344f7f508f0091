/** A table as rows and columns: its inputs, its outputs and the rules' notes, side by side. */

import { CELLS, newRule, SIDES, type Grid, type Rule, type Side } from "./grid";

export interface Slot {
  side: Side | "note";
  index: number;
  name: string;
}

export interface Place {
  row: number;
  column: number;
}

/** The selected cells, from where the selection began to the active one. */
export interface Range {
  from: Place;
  at: Place;
}

/** What is said of a cell or, with no column, of a rule. */
export interface Mark {
  row: number;
  column?: number;
  tone: "danger" | "warning" | "success";
  /** A word or two. Marks are counted by it. */
  kind: string;
  text: string;
}

export const HEADER = -1;
export const ANY = "-";

export const only = (row: number, column: number): Range => ({ from: { row, column }, at: { row, column } });

export const boundsOf = ({ from, at }: Range) => ({
  top: Math.min(from.row, at.row),
  bottom: Math.max(from.row, at.row),
  left: Math.min(from.column, at.column),
  right: Math.max(from.column, at.column),
});

export function slotsOf(grid: Grid): Slot[] {
  const columns = SIDES.flatMap((side) => grid[side].map(({ name }, index) => ({ side, index, name })));
  return [...columns, { side: "note", index: 0, name: "Note" }];
}

export const columnAt = (grid: Grid, side: Side, index: number) =>
  side === "inputs" ? index : grid.inputs.length + index;

export const cellOf = (rule: Pick<Rule, "when" | "then" | "note">, { side, index }: Slot): string =>
  (side === "note" ? rule.note : rule[CELLS[side]][index]) ?? "";

export function withCell(rule: Rule, { side, index }: Slot, text: string): Rule {
  if (side === "note") return { ...rule, note: text || undefined };
  const cell = text.trim() || (side === "inputs" ? ANY : "");
  return { ...rule, [CELLS[side]]: rule[CELLS[side]].with(index, cell) };
}

export function cellsOf(grid: Grid, range: Range): string[][] {
  const { top, bottom, left, right } = boundsOf(range);
  const slots = slotsOf(grid).slice(left, right + 1);
  if (top === HEADER) return [slots.map(({ name }) => name)];
  return grid.rules.slice(top, bottom + 1).map((rule) => slots.map((slot) => cellOf(rule, slot)));
}

/** Rows past the last rule become new rules. */
export function withCells(grid: Grid, { row, column }: Place, rows: string[][]): Grid {
  const [slots, rules] = [slotsOf(grid).slice(column), [...grid.rules]];
  rows.forEach((cells, at) => {
    rules[row + at] = slots
      .slice(0, cells.length)
      .reduce(
        (rule, slot, index) => withCell(rule, slot, cells[index] ?? ""),
        rules[row + at] ?? newRule(grid),
      );
  });
  return { ...grid, rules };
}

/** The block, repeated over the selected rules if it fits them a whole number of times. */
export function spread(grid: Grid, range: Range, block: string[][]): string[][] {
  const [selected, width] = [cellsOf(grid, range), block[0]?.length ?? 1];
  const fits = selected.length % block.length === 0 && (selected[0]?.length ?? 0) % width === 0;
  if (!fits || !selected[0]?.length) return block;
  return selected.map((cells, row) => cells.map((_, at) => block[row % block.length]?.[at % width] ?? ""));
}
