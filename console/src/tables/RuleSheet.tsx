/** The grid. It draws only the rows in view, and keeps the focus itself while it names the active cell. */

import "./tables.css";
import {
  useEffect,
  useId,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
  type CSSProperties,
  type KeyboardEvent,
  type MouseEvent,
} from "react";
import { flushSync } from "react-dom";
import { groupBy } from "@/graph/model";
import { CellEditor } from "./CellEditor";
import { boundsOf, cellOf, HEADER, only, slotsOf, type Mark, type Place, type Slot } from "./cells";
import { commandsFor, keysOf } from "./commands";
import type { Desk } from "./desk";
import { newRule, type Grid } from "./grid";
import { HeaderRow, ROW_HEIGHT, RuleRow, type Line } from "./RuleRows";
import { useClipboard } from "./useClipboard";

const SPARE_ROWS = 6;
const MEASURED_RULES = 100;

export interface SheetProps {
  label: string;
  grid: Grid;
  desk: Desk;
  canEdit?: boolean;
  marks?: Mark[];
  /** The tests of the rules that the table lacks. They stand below the empty row. */
  gaps?: string[][];
  hits?: Map<string, number>;
  onOpenColumn?: (slot: Slot) => void;
}

interface Editing extends Line {
  column: number;
  isQuick: boolean;
}

/** In characters, by what the first rules have. */
function widthsOf(grid: Grid, slots: Slot[], least: number): number[] {
  const rules = grid.rules.slice(0, MEASURED_RULES);
  return slots.map((slot) =>
    Math.min(
      44,
      Math.max(least, slot.name.length + 8, ...rules.map((rule) => cellOf(rule, slot).length + 4)),
    ),
  );
}

export function RuleSheet({ label, grid, desk, canEdit, marks, gaps = [], hits, onOpenColumn }: SheetProps) {
  const id = useId();
  const sheet = useRef<HTMLDivElement>(null);
  const tabbedFrom = useRef<number>(undefined);
  const [editing, setEditing] = useState<Editing>();
  const [view, setView] = useState({ first: 0, rows: 0 });
  const slots = slotsOf(grid);
  const marksByRow = useMemo(() => groupBy(marks ?? [], ({ row }) => row), [marks]);

  const gapsFrom = grid.rules.length + Number(!!canEdit);
  const [lastRow, lastColumn] = [gapsFrom + gaps.length - 1, slots.length - Number(!hits)];
  const within = ({ row, column }: Place, top = HEADER): Place => ({
    row: Math.min(Math.max(row, top), lastRow),
    column: Math.min(Math.max(column, 0), lastColumn),
  });
  const selected = desk.state.useValue().range;
  const range = { from: within(selected.from), at: within(selected.at) };
  const { at } = range;
  const { top, bottom, left, right } = boundsOf(range);
  useClipboard(sheet, grid, range, canEdit ? desk : undefined);

  function lineAt(row: number): Line {
    const [rule, when] = [grid.rules[row], gaps[row - gapsFrom]];
    if (rule) return { row, rule };
    const proposed = { ...newRule(grid), id: `\n${JSON.stringify(when)}` }; // no rule's id has a line end
    return { row, rule: when ? { ...proposed, when } : proposed, proposal: when ? "gap" : "blank" };
  }

  function measure(element: HTMLElement) {
    const first = Math.floor(element.scrollTop / ROW_HEIGHT);
    const rows = Math.ceil(element.clientHeight / ROW_HEIGHT);
    setView((before) => (before.first === first && before.rows === rows ? before : { first, rows }));
  }
  useEffect(() => {
    const observer = new ResizeObserver(([entry]) => entry && measure(entry.target as HTMLElement));
    if (sheet.current) observer.observe(sheet.current);
    return () => observer.disconnect();
  }, []);
  const hasView = view.rows > 0;
  useLayoutEffect(() => {
    const element = sheet.current;
    if (!element?.closest("dialog") && document.activeElement !== element) return; // or the page would scroll
    element?.querySelector("[data-active]")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }, [selected, hasView]);

  /** Where a key leads, if it is one that moves. */
  function destination(keys: string, { row, column }: Place): Place | undefined {
    const page = Math.max(view.rows - 2, 1);
    const lastRule = Math.max(grid.rules.length - 1, 0);
    const moves: Partial<Record<string, [number, number]>> = {
      Up: [row - 1, column],
      Down: [row + 1, column],
      Left: [row, column - 1],
      Right: [row, column + 1],
      PageUp: [Math.max(row - page, 0), column],
      PageDown: [row + page, column],
      Home: [row, 0],
      End: [row, lastColumn],
      "Ctrl+Up": [0, column],
      "Ctrl+Down": [lastRule, column],
      "Ctrl+Left": [row, 0],
      "Ctrl+Right": [row, lastColumn],
      "Ctrl+Home": [0, 0],
      "Ctrl+End": [lastRule, lastColumn],
    };
    const move = moves[keys];
    return move && { row: move[0], column: move[1] };
  }

  /** Enter after some Tabs goes back to the column where they began, as in a spreadsheet. */
  function go(keys: string, from: Place, last = lastRow): boolean {
    let to = destination(keys.replace("Shift+", ""), from);
    const extend = !!to && keys.includes("Shift+") && from.row !== HEADER;
    if (keys === "Enter") to = { row: from.row + 1, column: tabbedFrom.current ?? from.column };
    if (keys === "Shift+Enter") to = { ...from, row: Math.max(from.row - 1, 0) };
    if (canEdit && (keys === "Tab" || keys === "Shift+Tab")) {
      const next =
        from.row * slots.length + Math.min(from.column, slots.length - 1) + (keys === "Tab" ? 1 : -1);
      const row = Math.floor(next / slots.length);
      if (row >= Math.min(from.row, 0) && row <= last) to = { row, column: next - row * slots.length };
    }
    if (!to) return false;
    tabbedFrom.current =
      keys === "Tab" && to.row === from.row ? (tabbedFrom.current ?? from.column) : undefined;
    const end = { column: within(to).column, row: Math.min(Math.max(to.row, extend ? 0 : HEADER), last) };
    desk.select({ from: extend ? range.from : end, at: end });
    return true;
  }

  function fill(gap: Line) {
    sheet.current?.focus({ preventScroll: true }); // its button is about to go
    desk.addRule(gap.rule.when);
  }

  /** The key that began it goes on into the field, which is why the field must be there at once. */
  function edit(isQuick: boolean) {
    const slot = slots[at.column];
    if (!slot || (isQuick && at.row === HEADER)) return;
    if (at.row === HEADER) return slot.side !== "note" && onOpenColumn?.(slot);
    if (!canEdit) return;
    const line = lineAt(at.row);
    if (line.proposal === "gap" && !isQuick) return fill(line);
    flushSync(() => setEditing({ ...line, column: at.column, isQuick }));
  }

  function finish({ rule, proposal, column, row }: Editing, text: string | undefined, keys?: string) {
    const [slot, now] = [slots[column], grid.rules.find(({ id }) => id === rule.id) ?? rule];
    const isChanged = slot && text !== undefined && (proposal ? text.trim() : text !== cellOf(now, slot));
    const ended = isChanged ? desk.type(proposal ? { ...rule, id: newRule(grid).id } : now, slot, text) : row;
    setEditing(undefined);
    if (!keys) return;
    sheet.current?.focus({ preventScroll: true });
    if (!go(keys, { row: ended, column }, lastRow + Number(!!isChanged && !!proposal)))
      desk.select(only(ended, column));
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.target !== sheet.current) return;
    const keys = keysOf(event);
    const command = canEdit && commandsFor(grid, range).find((each) => each.keys === keys);
    const isAltGr = event.ctrlKey && event.altKey;
    const isText = [...event.key].length === 1 || ["Dead", "Process"].includes(event.key);
    if (command) {
      if (command.run) desk.change(...command.run());
    } else if (keys === "Enter" || keys === "F2") {
      edit(false);
    } else if (keys === "Ctrl+A") {
      desk.select({
        from: { row: grid.rules.length - 1, column: slots.length - 1 },
        at: { row: 0, column: 0 },
      });
    } else if (keys === "Shift+ ") {
      desk.select({ from: { ...range.from, column: slots.length - 1 }, at: { ...at, column: 0 } });
    } else if (isText && (isAltGr || !(event.ctrlKey || event.metaKey))) {
      return void edit(true);
    } else if (!go(keys, at)) {
      return;
    }
    event.preventDefault();
  }

  function point(event: MouseEvent, extend: boolean) {
    const target = event.target as HTMLElement;
    const place = target.closest<HTMLElement>("[data-row]")?.dataset;
    if (!place || event.buttons !== 1 || target.matches("textarea")) return;
    const [row, isWholeRule] = [Number(place.row), !place.column];
    const to = { row, column: Number(place.column ?? 0) };
    if (extend && (editing || row === HEADER || range.from.row === HEADER)) return;
    const from = extend ? range.from : to;
    tabbedFrom.current = undefined;
    desk.select({ from: isWholeRule ? { ...from, column: slots.length - 1 } : from, at: to });
  }

  const propsOf = (row: number, column: number) => ({
    id: `${id}${row}_${column}`,
    "data-row": row,
    "data-column": column,
    "data-active": (row === at.row && column === at.column) || undefined,
    "aria-selected": row >= top && row <= bottom && column >= left && column <= right,
  });

  const first = Math.max(view.first - SPARE_ROWS, 0);
  const inView = Array.from({ length: view.rows + 2 * SPARE_ROWS }, (_, index) => first + index);
  const lines = [...new Set([...inView, at.row, editing?.row ?? HEADER])]
    .filter((row) => row > HEADER && row <= lastRow)
    .toSorted((a, b) => a - b)
    .map(lineAt);
  const tracks = widthsOf(grid, slots, canEdit ? 24 : 8).map((width, column) =>
    column === slots.length - 1 ? `minmax(${width}ch, 1fr)` : `${width}ch`,
  );
  const style = {
    "--row-height": `${ROW_HEIGHT}px`,
    "--tracks": ["var(--id-width)", ...tracks, hits ? "10ch" : ""].join(" "),
  } as CSSProperties;

  function editorIn(line: Line) {
    const slot = editing && slots[editing.column];
    if (!slot || editing.rule.id !== line.rule.id) return undefined;
    const element = (
      <CellEditor
        label={`${slot.name} of ${line.proposal ? "a new rule" : `rule ${line.rule.id}`}`}
        text={editing.isQuick || line.proposal ? "" : cellOf(line.rule, slot)}
        isQuick={editing.isQuick}
        onEnd={(text, keys) => finish({ ...editing, row: line.row }, text, keys)}
      />
    );
    return { column: editing.column, element };
  }

  return (
    <div
      ref={sheet}
      role="grid"
      className="rule-sheet"
      style={style}
      tabIndex={0}
      aria-label={label}
      aria-rowcount={lastRow + 2}
      aria-colcount={lastColumn + 2}
      aria-multiselectable
      aria-readonly={!canEdit}
      aria-activedescendant={`${id}${at.row}_${at.column}`}
      onScroll={({ currentTarget }) => measure(currentTarget)}
      onKeyDown={onKeyDown}
      onMouseDown={(event) => point(event, event.shiftKey)}
      onPointerOver={(event) => event.pointerType === "mouse" && point(event, true)}
      onDoubleClick={({ target }) =>
        (target as HTMLElement).closest("[data-active]") && !editing && at.row < gapsFrom && edit(false)
      }
    >
      <HeaderRow
        grid={grid}
        slots={slots}
        marks={marksByRow.get(HEADER)}
        propsOf={propsOf}
        hasHits={!!hits}
      />
      <div role="rowgroup" className="rule-rows" style={{ height: (lastRow + 1) * ROW_HEIGHT }}>
        {lines.map((line) => (
          <RuleRow
            key={line.rule.id}
            line={line}
            slots={slots}
            marks={marksByRow.get(line.row)}
            propsOf={propsOf}
            hits={hits}
            editor={editorIn(line)}
            onAdd={canEdit && line.proposal === "gap" ? () => fill(line) : undefined}
          />
        ))}
      </div>
    </div>
  );
}
