/** A whole table in a dialog: the grid, with the tools that change it and lead through it. */

import { ChevronDown, Redo2, Undo2 } from "lucide-react";
import { use, useEffect, useRef, useState, type KeyboardEvent, type ReactNode } from "react";
import { groupBy } from "@/graph/model";
import { Badge, Button, count, IconButton, Menu, MenuItem, MenuSeparator, SearchInput, Select } from "@/ui";
import { DialogElement } from "@/ui/Dialog";
import { cellOf, only, slotsOf, type Mark } from "./cells";
import { commandsFor, keysOf, type Command } from "./commands";
import type { Side } from "./grid";
import { RuleSheet, type SheetProps } from "./RuleSheet";

const POLICIES = {
  unique: "Unique: only one rule may match",
  first: "First: the first that matches",
  priority: "Priority: by the allowed values' order",
  any: "Any: all that match must agree",
  collect: "Collect: a list of all that match",
  "collect sum": "Collect: their sum",
  "collect min": "Collect: the lowest",
  "collect max": "Collect: the highest",
  "collect count": "Collect: how many match",
  rule_order: "Rule order: a list, as the rules stand",
  output_order: "Output order: a list, by the allowed values' order",
};

interface TableViewProps extends SheetProps {
  /** What is known of the whole table. */
  verdict?: ReactNode;
  /** At the end of the toolbar. */
  actions?: ReactNode;
  onAddColumn?: (side: Side) => void;
  onSave?: () => void;
}

export function TableView({ verdict, actions, onAddColumn, onSave, ...sheet }: TableViewProps) {
  const { grid, desk, canEdit, marks = [], onOpenColumn } = sheet;
  const { range, undo, redo, refusal } = desk.state.useValue();
  const root = useRef<HTMLDivElement>(null);
  const [isMissing, setMissing] = useState(false);
  const [slots, { at }] = [slotsOf(grid), range];
  const focus = (part = "[role=grid]") => root.current?.querySelector<HTMLElement>(part)?.focus();
  const dialog = use(DialogElement);
  useEffect(() => focus(), [dialog]);

  function goToNext(among: Mark[]) {
    const order = ({ row, column = 0 }: Pick<Mark, "row" | "column">) => row * (slots.length + 1) + column;
    const sorted = among.toSorted((a, b) => order(a) - order(b));
    const next = sorted.find((mark) => order(mark) > order(at)) ?? sorted[0];
    if (next) desk.select(only(next.row, next.column ?? 0));
    focus();
  }

  /** Goes round the table, from this many rules below the active one. */
  function find(sought: string, skip: number) {
    const has = (text: string) => text.toLowerCase().includes(sought.toLowerCase());
    const { rules } = grid;
    for (let step = 0; sought && step < rules.length; step++) {
      const row = (Math.max(at.row, 0) + skip + step) % rules.length;
      const rule = rules[row];
      const column = slots.findIndex((slot) => rule && has(cellOf(rule, slot)));
      if (column < 0 && !has(rule?.id ?? "")) continue;
      setMissing(false);
      return desk.select(only(row, Math.max(column, 0)));
    }
    setMissing(!!sought);
  }

  function onKeyDown(event: KeyboardEvent) {
    const target = event.target as HTMLElement;
    const isOnGrid = target.matches("[role=grid]");
    const shortcuts: Partial<Record<string, (() => void) | false>> = {
      Escape: isOnGrid && canEdit && (() => focus("input")), // Tab goes from cell to cell, so this is the way out
      F8: () => goToNext(marks),
      "Ctrl+F": () => focus("input"),
      "Ctrl+S": onSave,
      "Ctrl+Z": !target.matches("input") && (() => desk.travel("undo")),
      "Ctrl+Y": !target.matches("input") && (() => desk.travel("redo")),
    };
    const shortcut = shortcuts[keysOf(event).replace("Ctrl+Shift+Z", "Ctrl+Y")];
    if (!shortcut) return;
    event.preventDefault();
    shortcut();
  }

  const commands = commandsFor(grid, range);
  const item = (label: string, act?: () => void, keys?: string) => (
    <MenuItem
      key={label}
      disabled={!act}
      onSelect={() => {
        focus();
        act?.();
      }}
    >
      <span className="grow">{label}</span>
      {keys && <kbd>{keys}</kbd>}
    </MenuItem>
  );
  const menu = (name: Command["menu"], more?: ReactNode) => (
    <Menu align="start" trigger={<Button icon={ChevronDown}>{name}</Button>}>
      {more}
      {commands
        .filter((each) => each.menu === name)
        .map(({ label, run, keys }) => item(label, run && (() => desk.change(...run())), keys))}
    </Menu>
  );
  const [slot, rule] = [slots[at.column], grid.rules[at.row]];
  const policy = [grid.hit_policy ?? "unique", grid.aggregation].filter(Boolean).join(" ");
  const said = marks.filter(({ row, column }) => row === at.row && column === undefined);

  return (
    // eslint-disable-next-line jsx-a11y/no-static-element-interactions -- shortcuts for the controls inside
    <div ref={root} className="stack tight rule-view" onKeyDown={onKeyDown}>
      <div className="row wrap">
        <SearchInput
          label="Find a rule"
          aria-invalid={isMissing}
          onChange={({ target }) => find(target.value, 0)}
          onKeyDown={({ key, currentTarget }) => {
            if (key === "Enter") find(currentTarget.value, 1);
            if (key === "ArrowDown") focus();
          }}
        />
        <Select
          aria-label="Hit policy"
          disabled={!canEdit}
          value={policy}
          onChange={({ target }) => {
            const [hit_policy, aggregation] = target.value.split(" ");
            desk.change({ ...grid, hit_policy, aggregation });
          }}
        >
          {Object.entries(policy in POLICIES ? POLICIES : { [policy]: policy, ...POLICIES }).map(
            ([value, words]) => (
              <option key={value} value={value}>
                {words}
              </option>
            ),
          )}
        </Select>
        {canEdit && (
          <>
            {menu("Rules")}
            {menu(
              "Columns",
              <>
                {item("Add an input…", () => onAddColumn?.("inputs"))}
                {item("Add an output…", () => onAddColumn?.("outputs"))}
                <MenuSeparator />
                {slot && slot.side !== "note" && item(`Change ${slot.name}…`, () => onOpenColumn?.(slot))}
              </>,
            )}
            <IconButton
              icon={Undo2}
              label="Undo"
              data-repeats
              aria-disabled={!undo.length}
              onClick={() => desk.travel("undo")}
            />
            <IconButton
              icon={Redo2}
              label="Redo"
              data-repeats
              aria-disabled={!redo.length}
              onClick={() => desk.travel("redo")}
            />
          </>
        )}
        <span className="grow" />
        {actions}
      </div>
      <div className="row small rule-findings" role="group" aria-label="Findings">
        {[...groupBy(marks, ({ kind }) => kind)].map(([kind, group]) => (
          <Button key={kind} size="small" title="Go to the next (F8)" onClick={() => goToNext(group)}>
            {kind}{" "}
            <Badge tone={group[0]?.tone}>
              {new Set(group.map(({ row, column }) => `${row} ${column}`)).size}
            </Badge>
          </Button>
        ))}
        {verdict}
      </div>
      <RuleSheet {...sheet} />
      <div className="row small rule-status">
        <p className="grow" role="status" aria-label="Remarks">
          {refusal && <span className="field-error">{refusal} </span>}
          {isMissing && "No rule has that text. "}
          {said.map(({ text }) => text).join(" ")}
        </p>
        <p className="muted not-on-phone">
          {canEdit && "Type to change a cell, or press Enter. Escape leaves the grid. "}
          {rule
            ? `Rule ${(at.row + 1).toLocaleString("en")} of ${grid.rules.length.toLocaleString("en")}`
            : count(grid.rules.length, "rule")}
        </p>
      </div>
    </div>
  );
}
