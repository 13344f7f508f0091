/** What is typed or pasted is read as a spreadsheet's cells are on import, so `700+` becomes `>= 700`. */

import { api, data } from "@/api";
import { ANY, cellOf, type Slot } from "./cells";
import type { Grid } from "./grid";

const SURE_FORMULA = /["?@]|\b(?:input|state|nodes|context)\.|^(?!not\().*\w\(/;
const PLAIN_NUMBER = /^(?:[<>]=? ?)?-?(?:0|[1-9]\d*)(?:\.\d+)?$/;
const TEXT = /^(?:not\()?"/;
const SAMPLE = 200;

/** Whether all that the column has is text, or none of it. Undefined if it is empty or mixed. */
function holdsText(grid: Grid, slot: Slot): boolean | undefined {
  const cells = grid.rules.slice(0, SAMPLE).map((rule) => cellOf(rule, slot));
  const kinds = new Set(
    cells.filter((cell) => ![ANY, "", "null"].includes(cell)).map((cell) => TEXT.test(cell)),
  );
  return kinds.size === 1 ? kinds.has(true) : undefined;
}

/** A table from a DMN file has bare names in its formulas, which would be taken for words. */
const isRead = (grid: Grid, slot: Slot) => slot.side !== "note" && !("dmn" in grid && grid.dmn);

export async function readPasted(grid: Grid, slots: Slot[], rows: string[][], decimal_mark?: ".") {
  const columns = slots
    .filter((slot) => isRead(grid, slot))
    .map((slot, at) => ({
      name: slot.name,
      side: slot.side as "inputs" | "outputs",
      holds_text: holdsText(grid, slot),
      cells: rows.map((cells) => cells[at] ?? ""),
    }));
  if (!columns.length) return rows;
  const formulas = Object.fromEntries(grid.inputs.map(({ name, formula = "" }) => [name, formula]));
  const read = await data(api.POST("/imports/cells", { body: { columns, formulas, decimal_mark } }));
  // An empty result stays empty, which is marked as a mistake, and does not become null.
  return rows.map((cells, row) => cells.map((cell, at) => cell.trim() && (read.columns[at]?.[row] ?? cell)));
}

/** A slip in a formula, or a word among numbers, must stay a mistake and not become a text. */
export async function readTyped(grid: Grid, slot: Slot, text: string): Promise<string> {
  const isText = holdsText(grid, slot);
  if (!text || SURE_FORMULA.test(text) || (!isText && PLAIN_NUMBER.test(text))) return text;
  const read = (await readPasted(grid, [slot], [[text]], "."))[0]?.[0] ?? text;
  return isText === false && TEXT.test(read) ? text : read;
}
