/** The changes made in an open grid, and those that can be undone. */

import { messageOf } from "@/api";
import { createStore } from "@/ui/store";
import {
  boundsOf,
  cellOf,
  columnAt,
  only,
  slotsOf,
  spread,
  withCell,
  withCells,
  type Range,
  type Slot,
} from "./cells";
import { contentOf, newRule, sizeProblem, type Grid, type Rule } from "./grid";
import { readPasted, readTyped } from "./reading";

type Step = [Grid, Range];

interface State {
  range: Range;
  undo: Step[];
  redo: Step[];
  /** Why the last change was not made. */
  refusal?: string;
}

const MOST_STEPS = 200;

export class Desk {
  readonly state;
  private onChange?: (grid: Grid) => void;
  private reading: Promise<unknown> = Promise.resolve();

  constructor(
    private grid: Grid,
    row = 0,
  ) {
    this.state = createStore<State>({ range: only(row, 0), undo: [], redo: [] });
  }

  /** Undo never takes back a change that was made elsewhere. */
  follow(grid: Grid, onChange?: (grid: Grid) => void): void {
    if (grid !== this.grid && contentOf(grid) !== contentOf(this.grid)) this.update({ undo: [], redo: [] });
    [this.grid, this.onChange] = [grid, onChange];
  }

  /** Once all that was typed or pasted has been read. */
  settled(): Promise<unknown> {
    return this.reading;
  }

  select(range: Range): void {
    this.update({ range });
  }

  change(grid: Grid, range = this.state.get().range): void {
    const refusal = sizeProblem(grid.rules.length, grid.inputs.length + grid.outputs.length);
    if (refusal) return this.update({ refusal });
    const before = this.state.get();
    const undo = [...before.undo.slice(-MOST_STEPS), [this.grid, before.range] satisfies Step];
    this.update({ undo, redo: [], range, refusal });
    this.put(grid);
  }

  travel(direction: "undo" | "redo"): void {
    const state = this.state.get();
    const [step, back] = [state[direction].at(-1), direction === "undo" ? "redo" : "undo"] as const;
    if (!step) return;
    const wayBack = [...state[back], [this.grid, state.range] satisfies Step];
    this.update({ [direction]: state[direction].slice(0, -1), [back]: wayBack, range: step[1] });
    this.put(step[0]);
  }

  /** Adds a rule with these tests, and selects its first result. */
  addRule(when: string[]): void {
    const { grid } = this;
    const rules = [...grid.rules, { ...newRule(grid), when }];
    this.change({ ...grid, rules }, only(grid.rules.length, columnAt(grid, "outputs", 0)));
  }

  /** A rule that the table lacks is added. Returns its row. */
  type(rule: Rule, slot: Slot, typed: string): number {
    const [before, text] = [this.grid, slot.side === "note" ? typed : typed.trim()];
    const found = before.rules.findIndex(({ id }) => id === rule.id);
    const row = found < 0 ? before.rules.length : found;
    this.change({ ...before, rules: before.rules.toSpliced(row, 1, withCell(rule, slot, text)) });
    this.after(
      readTyped(before, slot, text).then(
        (read) => read !== text && this.respell(rule.id, slot, text, read),
        (error) => {
          // It could be saved as a formula with a meaning that its author never had.
          this.respell(rule.id, slot, text, cellOf(rule, slot));
          const cause = messageOf(error).replace(/^Cell A1 .*?['"]\) /s, "It ");
          this.update({ refusal: `“${text}” was not entered under ${slot.name}. ${cause}` });
        },
      ),
    );
    return row;
  }

  /** All of it or nothing. Cells that were copied from a grid are formulas already. */
  paste(range: Range, copied: string[][], areFormulas: boolean): void {
    const { top, left } = boundsOf(range);
    const pasting = async () => {
      const { grid } = this;
      const row = Math.min(Math.max(top, 0), grid.rules.length);
      const slots = slotsOf(grid).slice(left);
      const isHeader = (cells: string[], at: number) =>
        at === 0 && copied.length > 1 && cells.every((cell, column) => isNamed(slots[column], cell));
      const isBlank = (cells: string[]) =>
        !areFormulas && (copied[0]?.length ?? 0) > 1 && !cells.join("").trim();
      const rows = copied.filter((cells, at) => !isHeader(cells, at) && !isBlank(cells));
      const width = rows.reduce((most, cells) => Math.max(most, cells.length), 0);
      if (!rows.length) return;
      if (width > slots.length)
        throw new Error(`It has ${width} columns, and from here there are ${slots.length}.`);
      const problem = sizeProblem(row + rows.length, grid.inputs.length + grid.outputs.length);
      if (problem) throw new Error(problem);
      const block = top === row ? spread(grid, range, rows) : rows;
      const across = Math.max(width, block[0]?.length ?? 0);
      const read = areFormulas ? block : await readPasted(grid, slots.slice(0, across), block);
      if (grid !== this.grid) throw new Error("The table changed meanwhile.");
      const at = { row, column: left };
      const from = { row: row + read.length - 1, column: left + across - 1 };
      this.change(withCells(grid, at, read), { from, at });
    };
    this.after(
      this.reading
        .then(pasting)
        .catch((error) => this.update({ refusal: `Nothing was pasted. ${messageOf(error)}` })),
    );
  }

  private respell(ruleId: string, { side, name }: Slot, typed: string, read: string): void {
    const slot = slotsOf(this.grid).find((each) => each.side === side && each.name === name);
    const rules = this.grid.rules.map((rule) =>
      slot && rule.id === ruleId && cellOf(rule, slot) === typed ? withCell(rule, slot, read) : rule,
    );
    this.put({ ...this.grid, rules });
  }

  private after(reading: Promise<unknown>): void {
    this.reading = Promise.all([this.reading, reading]);
  }

  private put(grid: Grid): void {
    this.grid = grid;
    this.onChange?.(grid);
  }

  private update(fields: Partial<State>): void {
    this.state.set({ ...this.state.get(), ...fields });
  }
}

const isNamed = (slot: Slot | undefined, cell: string) =>
  slot?.name.toLowerCase() ===
  cell
    .trim()
    .toLowerCase()
    .replace(/^notes$/, "note");
