/** What the menus and the keys do to the selected rules and columns. */

import { boundsOf, cellsOf, HEADER, only, slotsOf, spread, withCells, type Range } from "./cells";
import { moved, newRule, withColumnMoved, withColumnRemoved, type Grid, type Rule } from "./grid";

export interface Command {
  menu: "Rules" | "Columns";
  label: string;
  keys?: string;
  /** Undefined if it does not apply to the selection. */
  run?: () => [Grid, Range];
}

const shifted = ({ from, at }: Range, rows: number): Range => ({
  from: { ...from, row: from.row + rows },
  at: { ...at, row: at.row + rows },
});

export function commandsFor(grid: Grid, range: Range): Command[] {
  const { top, left, ...bounds } = boundsOf(range);
  const { rules } = grid;
  const end = Math.min(bounds.bottom + 1, rules.length);
  const count = top === HEADER ? 0 : Math.max(end - top, 0);
  const slot = slotsOf(grid)[range.at.column];
  const column = slot && slot.side !== "note" ? { ...slot, side: slot.side } : undefined;

  const when = (isPossible: unknown, run: () => [Grid, Range]) => (isPossible ? run : undefined);
  const inserting = (at: number, added: Rule[]): [Grid, Range] => [
    { ...grid, rules: [...rules.slice(0, at), ...added, ...rules.slice(at)] },
    only(at, 0),
  ];
  const filling = (block: string[][]): [Grid, Range] => [
    withCells(grid, { row: top, column: left }, spread(grid, range, block)),
    range,
  ];
  const moving = (by: number) =>
    when(count && rules[by < 0 ? top - 1 : end], () => [
      { ...grid, rules: moved(rules, top, by, count) },
      shifted(range, by),
    ]);
  const movingColumn = (by: number) =>
    column &&
    when(grid[column.side][column.index + by], () => [
      withColumnMoved(grid, column.side, column.index, by),
      only(range.at.row, range.at.column + by),
    ]);
  const copies = () => rules.slice(top, end).map((rule) => ({ ...rule, id: newRule(grid).id }));
  const isOnCells = count && slot;

  const ofRules: Omit<Command, "menu">[] = [
    { label: "Add a rule below", keys: "Ctrl+Enter", run: () => inserting(end, [newRule(grid)]) },
    {
      label: "Add a rule above",
      keys: "Ctrl+Shift+Enter",
      run: () => inserting(Math.min(Math.max(top, 0), rules.length), [newRule(grid)]),
    },
    { label: "Duplicate", run: when(count, () => inserting(end, copies())) },
    { label: "Move up", keys: "Alt+Up", run: moving(-1) },
    { label: "Move down", keys: "Alt+Down", run: moving(1) },
    {
      label: "Fill down",
      keys: "Ctrl+D",
      run: when(isOnCells && count > 1, () => filling(cellsOf(grid, range).slice(0, 1))),
    },
    { label: "Clear the cells", keys: "Delete", run: when(isOnCells, () => filling([[""]])) },
    {
      label: count > 1 ? `Remove ${count.toLocaleString("en")} rules` : "Remove the rule",
      keys: "Ctrl+Delete",
      run: when(count, () => [{ ...grid, rules: rules.toSpliced(top, count) }, only(top, range.at.column)]),
    },
  ];
  const ofColumns: Omit<Command, "menu">[] = [
    { label: "Move left", keys: "Alt+Left", run: movingColumn(-1) },
    { label: "Move right", keys: "Alt+Right", run: movingColumn(1) },
    {
      label: `Remove ${column?.name ?? "the column"}`,
      run:
        column &&
        when(column.side === "inputs" || grid.outputs.length > 1, () => [
          withColumnRemoved(grid, column.side, column.index),
          only(range.at.row, range.at.column),
        ]),
    },
  ];
  return [
    ...ofRules.map((each): Command => ({ ...each, menu: "Rules" })),
    ...ofColumns.map((each): Command => ({ ...each, menu: "Columns" })),
  ];
}

/** As a command's `keys` spell it. ⌘ counts as Ctrl, and a Mac's delete key as Delete. */
export function keysOf(event: Pick<KeyboardEvent, "key" | "ctrlKey" | "metaKey" | "altKey" | "shiftKey">) {
  const key = event.key.length === 1 ? event.key.toUpperCase() : event.key.replace("Arrow", "");
  const held = [(event.ctrlKey || event.metaKey) && "Ctrl", event.altKey && "Alt", event.shiftKey && "Shift"];
  return [...held.filter(Boolean), key.replace("Backspace", "Delete")].join("+");
}
