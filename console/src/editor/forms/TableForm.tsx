/** A decision table's settings: its columns in the inspector, and its rules in a grid that has more room. */

import { ArrowUp, Plus, Table2 } from "lucide-react";
import { useState, type KeyboardEvent } from "react";
import {
  CELLS,
  movedBack,
  newRule,
  SIDES,
  withColumnAdded,
  withColumnMovedBack,
  withColumnRemoved,
  type Column,
  type Grid,
  type Rule,
  type Side,
} from "@/tables/grid";
import { RuleGrid } from "@/tables/RuleGrid";
import { Button, count, Dialog, Field, IconButton, Input, SearchInput } from "@/ui";
import { useEditor } from "../context";
import { draftKey } from "../saving/session";
import { freeName } from "../values";
import { AddButton, Folded, Group, NameInput, OneOf, RemoveButton, type Options } from "./controls";
import { FormulaInput } from "./FormulaInput";

const RULES_AT_ONCE = 50;
const POLICIES: Options = [
  ["unique", "Unique: only one rule may match"],
  ["first", "First: the first that matches"],
  ["priority", "Priority: by the allowed values' order"],
  ["any", "Any: all that match must agree"],
  ["collect", "Collect: a list of all that match"],
  ["collect sum", "Collect: their sum"],
  ["collect min", "Collect: the lowest"],
  ["collect max", "Collect: the highest"],
  ["collect count", "Collect: how many match"],
  ["rule_order", "Rule order: a list, as the rules stand"],
  ["output_order", "Output order: a list, by the allowed values' order"],
];

interface Props {
  grid: Grid;
  onChange: (grid: Grid) => void;
}

export function TableColumns({ grid, onChange }: Props) {
  function choose(choice = "unique") {
    const [hit_policy, aggregation] = choice.split(" ");
    onChange({ ...grid, hit_policy, aggregation });
  }
  function add(side: Side) {
    const taken = grid[side].map(({ name }) => name);
    const name = freeName(side === "inputs" ? "value" : "result", taken);
    onChange(withColumnAdded(grid, side, side === "inputs" ? { name, formula: "" } : { name }));
  }
  return (
    <>
      <Group label="Hit policy" field="config.hit_policy">
        <OneOf
          label="Hit policy"
          value={[grid.hit_policy ?? "unique", grid.aggregation].filter(Boolean).join(" ")}
          options={POLICIES}
          onChange={choose}
        />
      </Group>
      {SIDES.map((side) => (
        <Group
          key={side}
          label={side === "inputs" ? "Input columns" : "Output columns"}
          field={`config.${side}`}
        >
          {grid[side].map((column, at) => (
            <ColumnForm key={at} {...{ grid, onChange, side, at, column }} />
          ))}
          <AddButton onClick={() => add(side)}>Add {side.slice(0, -1)} column</AddButton>
        </Group>
      ))}
    </>
  );
}

function ColumnForm({
  grid,
  onChange,
  side,
  at,
  column,
}: Props & { side: Side; at: number; column: Column }) {
  const title = `${side.slice(0, -1)} ${at + 1}`;
  const set = (fields: Partial<Column>) =>
    onChange({ ...grid, [side]: grid[side].with(at, { ...column, ...fields }) });
  const optional = (key: "default" | "allowed" | "note", label: string, hint?: string) => (
    <Field label={label} hint={hint}>
      <Input value={column[key] ?? ""} onChange={({ target }) => set({ [key]: target.value || undefined })} />
    </Field>
  );
  return (
    <div className="stack tight" data-field={`config.${side}.${at}`}>
      <div className="row">
        <NameInput
          label={`Name of ${title}`}
          value={column.name}
          taken={grid[side].map(({ name }) => name)}
          onChange={(name) => set({ name })}
        />
        {at > 0 && (
          <IconButton
            size="small"
            icon={ArrowUp}
            className="editor-tool"
            label={`Move ${title} up`}
            onClick={() => onChange(withColumnMovedBack(grid, side, at))}
          />
        )}
        {(side === "inputs" || grid.outputs.length > 1) && (
          <RemoveButton label={title} onClick={() => onChange(withColumnRemoved(grid, side, at))} />
        )}
      </div>
      {side === "inputs" && (
        <FormulaInput
          label={`Formula of ${title}`}
          value={column.formula ?? ""}
          onChange={(formula) => set({ formula })}
        />
      )}
      <Folded title={`More about ${column.name}`}>
        {side === "outputs" && optional("default", "Default", "A formula for when no rule matches.")}
        {optional("allowed", "Allowed values", 'Tests, as in a cell: "low", "high" or [0..100].')}
        {optional("note", "Note")}
      </Folded>
    </div>
  );
}

/** Stands outside the form, as a viewer too may open it. */
export function TableRules({ nodeId, title, ...props }: Props & { nodeId: string; title: string }) {
  const { session, selection, canEdit } = useEditor();
  const [isOpen, setOpen] = useState(false);
  const draft = session.drafts.useValue().get(draftKey(selection));
  const footer = canEdit && (
    <>
      {draft?.refusal && <p className="field-error grow">{draft.refusal}</p>}
      <Button variant="primary" disabled={!draft} onClick={() => session.saveDraft(selection)}>
        Save the rules
      </Button>
    </>
  );
  return (
    <div data-field="config.rules">
      <Button icon={Table2} onClick={() => setOpen(true)}>
        {canEdit ? "Edit" : "Show"} {count(props.grid.rules.length, "rule")}
      </Button>
      {isOpen && (
        <Dialog title={`Rules of ${title}`} footer={footer} onClose={() => setOpen(false)}>
          <Rules nodeId={nodeId} {...props} />
        </Dialog>
      )}
    </div>
  );
}

/** What the server found in the saved cells, by rule, side and text, so that it follows a cell that moves. */
function useMistakes(nodeId: string): Map<string, string> {
  const { saved } = useEditor();
  const grid = saved.canvas.nodes?.find(({ id }) => id === nodeId)?.config as Partial<Grid> | undefined;
  const found = saved.diagnostics.flatMap(({ node_id, field, message, remedy, position }) => {
    const [, at, key, column] = /^config\.rules\.(\d+)\.(when|then)\.(\d+)$/.exec(field ?? "") ?? [];
    const rule = node_id === nodeId && position && grid?.rules?.[Number(at)];
    if (!rule) return [];
    const cause = message.replace(/^.*?, at character (\d+): /s, "At character $1: ");
    const text = rule[key as "when" | "then"][Number(column)];
    return [[JSON.stringify([rule.id, key, Number(column), text]), `${cause} ${remedy}`] as const];
  });
  return new Map(found.toReversed());
}

/** Enter and the arrows move up and down a column, as in a spreadsheet. */
function moveFocus(event: KeyboardEvent<HTMLInputElement>) {
  const cell = event.currentTarget.closest("td");
  const row = cell?.closest("tr");
  if (!cell || !row || !["Enter", "ArrowDown", "ArrowUp"].includes(event.key)) return;
  event.preventDefault();
  const next = event.key === "ArrowUp" ? row.previousElementSibling : row.nextElementSibling;
  next?.children[cell.cellIndex]?.querySelector("input")?.focus();
}

function Rules({ nodeId, grid, onChange }: Props & { nodeId: string }) {
  const { canEdit } = useEditor();
  const mistakes = useMistakes(nodeId);
  // Rules are sought when the text changes, so that one does not vanish while it is being edited.
  const [search, setSearch] = useState<{ text: string; ids?: Set<string> }>({ text: "" });
  const [page, setPage] = useState(0);
  const found = grid.rules.flatMap(({ id }, at) => (!search.ids || search.ids.has(id) ? [at] : []));
  const start = Math.max(0, Math.min(page, Math.ceil(found.length / RULES_AT_ONCE) - 1)) * RULES_AT_ONCE;
  const shown = found.slice(start, start + RULES_AT_ONCE);
  const setRules = (rules: Rule[]) => onChange({ ...grid, rules });

  function seek(text: string) {
    const has = ({ id, when, then, note = "" }: Rule) =>
      [id, ...when, ...then, note].join("\n").toLowerCase().includes(text.toLowerCase());
    setSearch({ text, ids: text ? new Set(grid.rules.filter(has).map(({ id }) => id)) : undefined });
    setPage(0);
  }
  function insert(at: number) {
    setRules(grid.rules.toSpliced(at, 0, newRule(grid)));
    setSearch({ text: "" });
    setPage(Math.floor(at / RULES_AT_ONCE));
  }
  function cell(rule: Rule, at: number, side: Side, column: number) {
    const key = CELLS[side];
    const text = rule[key][column] ?? "";
    const mistake = mistakes.get(JSON.stringify([rule.id, key, column, text]));
    return (
      <>
        <Input
          className="mono"
          aria-label={`${grid[side][column]?.name} of rule ${rule.id}`}
          aria-invalid={!!mistake}
          spellCheck={false}
          readOnly={!canEdit}
          value={text}
          onKeyDown={moveFocus}
          onChange={({ target }) =>
            setRules(grid.rules.with(at, { ...rule, [key]: rule[key].with(column, target.value) }))
          }
        />
        {mistake && <p className="field-error">{mistake}</p>}
      </>
    );
  }
  const aside = (rule: Rule, at: number) => (
    <div className="row">
      <Input
        aria-label={`Note on rule ${rule.id}`}
        readOnly={!canEdit}
        value={rule.note ?? ""}
        onKeyDown={moveFocus}
        onChange={({ target }) => setRules(grid.rules.with(at, { ...rule, note: target.value || undefined }))}
      />
      {canEdit && (
        <>
          <IconButton
            size="small"
            icon={ArrowUp}
            label={`Move rule ${rule.id} up`}
            disabled={at === 0}
            onClick={() => setRules(movedBack(grid.rules, at))}
          />
          <IconButton
            size="small"
            icon={Plus}
            label={`Add a rule before ${rule.id}`}
            onClick={() => insert(at)}
          />
          <RemoveButton label={`rule ${rule.id}`} onClick={() => setRules(grid.rules.toSpliced(at, 1))} />
        </>
      )}
    </div>
  );

  return (
    <div className="stack rule-editor">
      <SearchInput label="Find rules" value={search.text} onChange={({ target }) => seek(target.value)} />
      <RuleGrid label="Rules" grid={grid} shown={shown} cell={cell} last={["Note", aside]} />
      <div className="row wrap">
        {canEdit && (
          <Button size="small" icon={Plus} onClick={() => insert(grid.rules.length)}>
            Add a rule
          </Button>
        )}
        <p className="muted small grow">
          Tests look like &gt;= 700, [600..700) or &quot;North&quot;, &quot;South&quot;. Any value passes -.
        </p>
        {found.length > RULES_AT_ONCE && (
          <>
            <span className="muted small">
              {start + 1} to {start + shown.length} of {count(found.length, "rule")}
            </span>
            <Button size="small" disabled={start === 0} onClick={() => setPage(start / RULES_AT_ONCE - 1)}>
              Previous
            </Button>
            <Button
              size="small"
              disabled={start + shown.length === found.length}
              onClick={() => setPage(start / RULES_AT_ONCE + 1)}
            >
              Next
            </Button>
          </>
        )}
      </div>
    </div>
  );
}
