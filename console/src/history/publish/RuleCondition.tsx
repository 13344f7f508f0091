import { Plus, Trash2 } from "lucide-react";
import { useId, useState } from "react";
import { parseJson } from "@/api/json";
import type { Schemas } from "@/api";
import { useOutline, useVocabulary } from "@/graph/queries";
import { Button, Field, IconButton, Input, JsonInput, Select, TextArea } from "@/ui";
import { useSubject } from "./subject";

type Condition = Schemas["Rule"]["always"];

interface Row {
  left: string;
  op: string;
  /** As typed. Undefined where the comparison has no right side. */
  right?: string;
}

interface Rows {
  join: "all" | "any";
  rows: Row[];
}

const BLANK: Row = { left: "", op: "eq", right: "" };
const IS_PATH = /^(outcome$|(input|output|nodes)[.[])/;

function sideOf(text: string): unknown {
  if (IS_PATH.test(text)) return { path: text };
  try {
    return { value: parseJson(text) };
  } catch {
    return { value: text };
  }
}

function conditionOf({ join, rows }: Rows): Condition {
  const all = rows.map(({ left, op, right }) => ({
    left: { path: left },
    op,
    right: right === undefined ? right : sideOf(right),
  }));
  return (all.length === 1 ? all[0] : { [join]: all }) as Condition;
}

/** Undefined for a condition that rows cannot say exactly. */
function rowsOf(condition: Condition): Rows | undefined {
  if (!condition) return { join: "all", rows: [BLANK] };
  const rows: Row[] = [];
  for (const part of "all" in condition ? condition.all : "any" in condition ? condition.any : [condition]) {
    if (!("op" in part) || part.ignore_case) return undefined;
    const [left, right] = [part.left, part.right].map((side) =>
      !side ? undefined : "path" in side ? side.path : JSON.stringify("value" in side ? side.value : null),
    );
    const isExact =
      JSON.stringify([{ path: left }, right && sideOf(right)]) === JSON.stringify([part.left, part.right]);
    if (!left || !isExact) return undefined;
    rows.push({ left, op: part.op, right });
  }
  return { join: "any" in condition ? "any" : "all", rows };
}

/** A condition on a run's input, output and outcome. */
export function RuleCondition({
  value,
  onChange,
}: {
  value: Condition;
  onChange: (value: Condition) => void;
}) {
  const { workflowId, version } = useSubject();
  const listId = useId();
  const [typed, setTyped] = useState(() => rowsOf(value));
  const comparators = useVocabulary()?.comparators ?? [];
  const outline = useOutline(workflowId, version).data;
  const paths = outline?.rule_paths ?? [];
  const pathHint = outline?.has_more_rule_paths ? "Not every field is listed. You can type any." : undefined;

  const [isFormula, setIsFormula] = useState(!!value && "formula" in value);

  if (isFormula) {
    return (
      <Field label="Formula" hint='As in: outcome != "approved" or input.score >= 600'>
        <TextArea
          required
          className="mono"
          spellCheck={false}
          value={value && "formula" in value ? value.formula : ""}
          onChange={({ target }) => onChange({ formula: target.value })}
        />
      </Field>
    );
  }
  if (!typed) {
    return (
      <Field label="Condition" hint="Its paths start with input, output or outcome.">
        <JsonInput required value={value} onChange={(next) => onChange(next as Condition)} />
      </Field>
    );
  }
  const { join, rows } = typed;
  function change(more: Partial<Rows>) {
    setTyped({ join, rows, ...more });
    onChange(conditionOf({ join, rows, ...more }));
  }
  return (
    <>
      {rows.length > 1 && (
        <Field label="In every run that succeeds">
          <Select value={join} onChange={({ target }) => change({ join: target.value as Rows["join"] })}>
            <option value="all">All of these hold</option>
            <option value="any">At least one of these holds</option>
          </Select>
        </Field>
      )}
      {rows.map((row, index) => {
        const edit = (more: Partial<Row>) => change({ rows: rows.with(index, { ...row, ...more }) });
        const takesRight = (op: string) => comparators.some((each) => each.op === op && each.right);
        return (
          <div key={index} className="rule-row" role="group" aria-label={`Comparison ${index + 1}`}>
            <Field label="Field" hint={pathHint}>
              <Input
                required
                list={listId}
                value={row.left}
                onChange={({ target }) => edit({ left: target.value })}
              />
            </Field>
            <Field label="Test">
              <Select
                value={row.op}
                onChange={({ target }) =>
                  edit({ op: target.value, right: takesRight(target.value) ? (row.right ?? "") : undefined })
                }
              >
                {comparators.map(({ op, wording }) => (
                  <option key={op} value={op}>
                    {wording}
                    {op.startsWith("date_") && " (a date)"}
                  </option>
                ))}
              </Select>
            </Field>
            <div className="row">
              <div className="grow">
                {row.right !== undefined && (
                  <Field label="Value or field">
                    <Input
                      required
                      list={listId}
                      value={row.right}
                      onChange={({ target }) => edit({ right: target.value })}
                    />
                  </Field>
                )}
              </div>
              {rows.length > 1 && (
                <IconButton
                  icon={Trash2}
                  label={`Remove comparison ${index + 1}`}
                  onClick={() => change({ rows: rows.toSpliced(index, 1) })}
                />
              )}
            </div>
          </div>
        );
      })}
      <datalist id={listId}>
        {paths.map((path) => (
          <option key={path} value={path} />
        ))}
      </datalist>
      <div className="row wrap">
        <Button size="small" icon={Plus} onClick={() => change({ rows: [...rows, BLANK] })}>
          Add a comparison
        </Button>
        <Button size="small" variant="ghost" onClick={() => setIsFormula(true)}>
          Write a formula
        </Button>
        <Button size="small" variant="ghost" onClick={() => setTyped(undefined)}>
          Edit as JSON
        </Button>
      </div>
    </>
  );
}
