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

/** A table is never changed in place, so each is looked through once. */
const sound = new WeakSet<object>();

/** Settings are saved even if they are malformed, so they may be anything. */
export function isGrid(config: unknown): config is Grid {
  if (!isFields(config)) return false;
  return sound.has(config) || (hasShape(config) && !!sound.add(config));
}

function hasShape({ inputs, outputs, rules }: Record<string, unknown>): boolean {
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
  const id = Array.from(crypto.getRandomValues(new Uint8Array(8)), (byte) => (byte % 36).toString(36)).join(
    "",
  );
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

/** Moves `count` items, from `at` on, by some places. */
export function moved<Item>(items: Item[], at: number, by: number, count = 1): Item[] {
  const rest = items.toSpliced(at, count);
  return [...rest.slice(0, at + by), ...items.slice(at, at + count), ...rest.slice(at + by)];
}

export const withColumnAdded = (grid: Grid, side: Side, column: Column) =>
  withColumns(grid, side, (items, fresh) => [...items, fresh], column);

export const withColumnRemoved = (grid: Grid, side: Side, at: number) =>
  withColumns(grid, side, (items) => items.toSpliced(at, 1));

export const withColumnMoved = (grid: Grid, side: Side, at: number, by: number) =>
  withColumns(grid, side, (items) => moved(items, at, by));

/** All the names that a column has had here. Neither its place nor its name says which column it is. */
const namesOf = new WeakMap<Column, Set<string>>();

export function withColumnChanged(grid: Grid, side: Side, at: number, column: Column): Grid {
  const before = grid[side][at] ?? column;
  const names = (namesOf.get(before) ?? new Set([before.name])).add(column.name);
  namesOf.set(before, names).set(column, names);
  return { ...grid, [side]: grid[side].with(at, column) };
}

/** The old and new names of outputs. */
export function renamedOutputs(before: Grid, after: Grid): [string, string][] {
  const left = new Set(before.outputs.map(({ name }) => name));
  const unknown = after.outputs.filter((column) => !left.has(column.name));
  for (const column of after.outputs) if (!namesOf.has(column)) left.delete(column.name);
  return unknown.flatMap((column): [string, string][] => {
    const old = [...(namesOf.get(column) ?? [])].find((name) => left.delete(name));
    return old ? [[old, column.name]] : [];
  });
}

/** The same for two tables that differ only in how their settings are spelt. */
export function contentOf({ hit_policy = "unique", aggregation, inputs, outputs, rules }: Grid): string {
  const columns = [...inputs, ...outputs].map((each) => [
    each.name,
    each.formula,
    each.default,
    each.allowed,
    each.note || "",
  ]);
  const cells = rules.map(({ id, when, then, note }) => [id, when, then, note || ""]);
  return JSON.stringify([hit_policy, aggregation, columns, cells]);
}

export function sizeProblem(rules: number, columns: number): string | undefined {
  const fits = rules <= 20_000 && columns <= 100 && rules * columns <= 200_000;
  return fits ? undefined : "A table may have 20,000 rules, 100 columns and 200,000 cells.";
}
