/** How the rows of the grid look. */

import { Plus } from "lucide-react";
import type { ReactNode } from "react";
import { Badge } from "@/ui";
import { cellOf, HEADER, type Mark, type Slot } from "./cells";
import type { Grid, Rule } from "./grid";

export const ROW_HEIGHT = 30;

/** A rule of the table, or one that it could have: the empty row at its end, or a gap. */
export interface Line {
  row: number;
  rule: Rule;
  proposal?: "blank" | "gap";
}

interface RowProps {
  slots: Slot[];
  marks?: Mark[];
  /** Gives a cell its place in the grid and in the selection. */
  propsOf: (row: number, column: number) => { "data-active"?: boolean };
}

function marking(marks: Mark[] | undefined, column: number, isActive?: boolean) {
  const mark = marks?.find((each) => each.column === column);
  const props = {
    "data-tone": mark?.tone,
    "aria-invalid": mark?.tone === "danger" || undefined,
    title: mark?.text,
  };
  return [props, mark && isActive && <span className="rule-remark">{mark.text}</span>] as const;
}

export function HeaderRow({
  grid,
  slots,
  marks,
  propsOf,
  hasHits,
}: RowProps & { grid: Grid; hasHits: boolean }) {
  return (
    <div role="row" aria-rowindex={1} className="rule-line rule-header">
      <div role="columnheader" className="rule-id">
        Rule
      </div>
      {slots.map(({ side, index, name }, column) => {
        const own = propsOf(HEADER, column);
        const [marked, remark] = marking(marks, column, own["data-active"]);
        const formula = side === "inputs" ? grid.inputs[index]?.formula : undefined;
        return (
          <div
            key={column}
            role="columnheader"
            data-side={side}
            title={formula}
            {...own}
            {...(marked.title && marked)}
          >
            <span className="truncate">
              {side !== "note" && <span className="muted">{side === "inputs" ? "when" : "then"} </span>}
              {name}
            </span>
            {remark}
          </div>
        );
      })}
      {hasHits && (
        <div role="columnheader" data-side="hits" {...propsOf(HEADER, slots.length)}>
          Fired
        </div>
      )}
    </div>
  );
}

interface RuleRowProps extends RowProps {
  line: Line;
  hits?: Map<string, number>;
  editor?: { column: number; element: ReactNode };
  onAdd?: () => void;
}

export function RuleRow({ line, slots, marks, propsOf, hits, editor, onAdd }: RuleRowProps) {
  const { row, rule, proposal } = line;
  const own = marks?.filter(({ column }) => column === undefined) ?? [];
  const kinds = new Map(own.map(({ kind, tone }) => [kind, tone]));
  return (
    <div
      role="row"
      aria-rowindex={row + 2}
      className="rule-line"
      data-tone={own[0]?.tone}
      data-proposal={proposal}
      style={{ top: row * ROW_HEIGHT }}
    >
      <div
        role="rowheader"
        className="rule-id"
        data-row={row}
        title={own.map(({ text }) => text).join("\n") || undefined}
      >
        <span className="truncate">{proposal ? { blank: "New rule", gap: "Gap" }[proposal] : rule.id}</span>
      </div>
      {slots.map((slot, column) => {
        const place = propsOf(row, column);
        const [marked, remark] = marking(marks, column, place["data-active"]);
        return (
          <div key={column} role="gridcell" data-side={slot.side} {...place} {...marked}>
            {slot.side === "note" &&
              !proposal &&
              [...kinds].map(([kind, tone]) => (
                <Badge key={kind} tone={tone}>
                  {kind}
                </Badge>
              ))}
            {onAdd && slot.side === "outputs" && slot.index === 0 ? (
              <button type="button" tabIndex={-1} className="rule-add" onClick={onAdd}>
                <Plus /> Add the missing rule
              </button>
            ) : (
              <span className="truncate">{proposal !== "blank" && cellOf(rule, slot)}</span>
            )}
            {editor?.column === column ? editor.element : remark}
          </div>
        );
      })}
      {hits && (
        <div role="gridcell" aria-readonly data-side="hits" {...propsOf(row, slots.length)}>
          {!proposal && (hits.get(rule.id) ?? 0).toLocaleString("en")}
        </div>
      )}
    </div>
  );
}
