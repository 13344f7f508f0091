/** A decision table's settings, and the changes that keep its cells under their columns. */

import { isFields } from "@/ui/schema-form/schema";

export interface Column {
  name: string;
  formula?: string;
  default?: string;
  allowed?: string;
  note?: string;
}

export interface Rule {
  id: string;
  when: string[];
  then: string[];
  note?: string;
}

export type Grid = {
  hit_policy?: string;
  aggregation?: string;
  inputs: Column[];
  outputs: Column[];
  rules: Rule[];
};

export const TABLE_TYPE = "decision_table";
export const SIDES = ["inputs", "outputs"] as const;
export const CELLS = { inputs: "when", outputs: "then" } as const;
export type Side = (typeof SIDES)[number];

export const STARTER: Grid = { inputs: [], outputs: [{ name: "result" }], rules: [] };

const isTexts = (value: unknown) => Array.isArray(value) && value.every((each) => typeof each === "string");

/** Settings are saved even if they are malformed, so they may be anything. */
export function isGrid(config: unknown): config is Grid {
  if (!isFields(config)) return false;
  const { inputs, outputs, rules } = config;
  if (!Array.isArray(inputs) || !Array.isArray(outputs) || !Array.isArray(rules)) return false;
  const fits = (cells: unknown, columns: unknown[]) =>
    isTexts(cells) && (cells as string[]).length === columns.length;
  const isText = (value: unknown) => value == null || typeof value === "string";
  return (
    [...inputs, ...outputs].every(
      (each) => isFields(each) && typeof each.name === "string" && Object.values(each).every(isText),
    ) &&
    rules.every(
      (each) =>
        isFields(each) &&
        typeof each.id === "string" &&
        isText(each.note) &&
        fits(each.when, inputs) &&
        fits(each.then, outputs),
    )
  );
}

/** Its id is random, so that it is never that of a rule which was removed, and keeps that rule's history. */
export function newRule({ inputs, outputs }: Grid): Rule {
  const id = (crypto.getRandomValues(new Uint32Array(1))[0] ?? 0).toString(36);
  return { id, when: inputs.map(() => "-"), then: outputs.map(() => "") };
}

/** Makes the same change to the columns of one side and to each rule's cells. */
function withColumns(
  grid: Grid,
  side: Side,
  change: <Item>(items: Item[], fresh: Item) => Item[],
  column: Column = { name: "" },
): Grid {
  const [key, cell] = [CELLS[side], side === "inputs" ? "-" : "null"];
  const rules = grid.rules.map((rule) => ({ ...rule, [key]: change(rule[key], cell) }));
  return { ...grid, [side]: change(grid[side], column), rules };
}

export const movedBack = <Item>(items: Item[], at: number) =>
  items.toSpliced(at, 1).toSpliced(at - 1, 0, ...items.slice(at, at + 1));

export const withColumnAdded = (grid: Grid, side: Side, column: Column) =>
  withColumns(grid, side, (items, fresh) => [...items, fresh], column);

export const withColumnRemoved = (grid: Grid, side: Side, at: number) =>
  withColumns(grid, side, (items) => items.toSpliced(at, 1));

export const withColumnMovedBack = (grid: Grid, side: Side, at: number) =>
  withColumns(grid, side, (items) => movedBack(items, at));

/** The old and new names of outputs: a new name that stands where a vanished one stood. */
export function renamedOutputs(before: Grid, after: Grid): [string, string][] {
  const [old, now] = [before, after].map(({ outputs }) => outputs.map(({ name }) => name));
  return (old ?? []).flatMap((name, at): [string, string][] => {
    const next = now?.[at];
    return next && !now.includes(name) && !old?.includes(next) ? [[name, next]] : [];
  });
}
