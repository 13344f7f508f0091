import type { ReactNode } from "react";
import type { Schemas } from "@/api";
import { useVocabulary } from "@/graph/queries";
import { Button, Checkbox, type JsonSchema } from "@/ui";
import { Items, OneOf, type Editable, type Options } from "./controls";
import { ExpressionField } from "./ExpressionField";
import { asFormula, blankFor, itemsOf, type Expression } from "./expressions";
import { FormulaInput } from "./FormulaInput";
import { useSources, type PathEntry } from "./sources";
import { mayFit } from "./types";

interface Comparison {
  left: Expression;
  op: string;
  right?: Expression | null;
  ignore_case?: boolean;
}
export type Condition =
  Comparison | { formula: string } | { all: Condition[] } | { any: Condition[] } | { not: Condition };

export const BLANK_CONDITION: Condition = { left: { path: "" }, op: "eq", right: { value: "" } };

const JOINS: Options = [
  ["all", "All of these hold"],
  ["any", "Any of these holds"],
  ["not", "None of these holds"],
];

const SIGNS: Partial<Record<string, string>> = { eq: "=", neq: "!=", lt: "<", lte: "<=", gt: ">", gte: ">=" };

/** As much of a comparison as a formula says in the same way, to go on from. */
function startOfFormula({ left, op, right, ignore_case }: Comparison, entries?: PathEntry[]): string {
  const side = (expression?: Expression | null) =>
    expression && "formula" in expression ? `(${expression.formula})` : asFormula(expression, entries);
  const [one = "", sign, other] = [side(left), SIGNS[op], side(right)];
  return one && sign && other && !ignore_case ? `${one} ${sign} ${other}` : one;
}

function partsOf(condition: Condition): [join: string, parts: Condition[]] | undefined {
  if ("all" in condition) return ["all", condition.all];
  if ("any" in condition) return ["any", condition.any];
  if ("not" in condition) return ["not", "any" in condition.not ? condition.not.any : [condition.not]];
  return undefined;
}

function joined(join: string | undefined, parts: Condition[]): Condition {
  const whole = parts.length === 1 && parts[0] ? parts[0] : join === "all" ? { all: parts } : { any: parts };
  return join === "not" ? { not: whole } : whole;
}

export function ConditionField({
  label,
  value,
  onChange,
  tools,
}: Editable<Condition> & { tools?: ReactNode }) {
  const [join, parts] = partsOf(value) ?? [];
  const { entries } = useSources();
  const word = (text: string, next: Condition) => (
    <Button variant="ghost" size="small" className="editor-tool" onClick={() => onChange(next)}>
      {text}
    </Button>
  );
  return (
    <div className="stack tight" role="group" aria-label={label}>
      {parts ? (
        <>
          <div className="editor-line">
            <OneOf
              label="Which must hold"
              value={join}
              options={JOINS}
              onChange={(next) => onChange(joined(next, parts))}
            />
            {tools}
          </div>
          <div className="editor-nested">
            <Items
              label="Test"
              value={parts}
              least={1}
              fresh={() => BLANK_CONDITION}
              onChange={(next) => onChange(joined(join, next))}
            >
              {(part, partTools) => <ConditionField {...part} tools={partTools} />}
            </Items>
          </div>
        </>
      ) : (
        <>
          {"formula" in value ? (
            <FormulaInput
              label="Formula"
              isCondition
              value={value.formula}
              onChange={(formula) => onChange({ formula })}
            />
          ) : (
            <ComparisonField value={value as Comparison} onChange={onChange} />
          )}
          <div className="editor-line editor-joins">
            {word("And…", { all: [value, BLANK_CONDITION] })}
            {word("Or…", { any: [value, BLANK_CONDITION] })}
            {word("Not", { not: value })}
            {"formula" in value
              ? !value.formula && word("Comparison", BLANK_CONDITION)
              : word("Formula", { formula: startOfFormula(value as Comparison, entries) })}
            <span className="grow" />
            {tools}
          </div>
        </>
      )}
    </div>
  );
}

/** The operators that can test a value of this type. */
export function comparatorOptions(comparators: Schemas["Comparator"][] = [], left?: JsonSchema): Options {
  return comparators
    .filter(({ left_types }) => mayFit(left, { type: left_types ?? undefined }))
    .map(({ op, wording }) => [op, op.startsWith("date_") ? `${wording} (date)` : wording]);
}

function ComparisonField({ value, onChange }: Omit<Editable<Comparison>, "label">) {
  const comparators = useVocabulary()?.comparators;
  const { entries } = useSources();
  const schemaOf = (side?: Expression) =>
    entries?.find(({ path }) => side && "path" in side && path === side.path)?.schema as
      JsonSchema | undefined;
  const shapeOf = (op: string) => comparators?.find((each) => each.op === op)?.right;
  const [left, shape] = [schemaOf(value.left), shapeOf(value.op)];
  const right = value.right ?? undefined;
  // What a list contains is an item of it, and what an object contains is a key.
  const alike = value.op === "contains" ? left?.items : left;

  function setLeft(next: Expression) {
    const isUntouched = right && "value" in right && right.value === "";
    onChange({ ...value, left: next, right: isUntouched ? blankFor(schemaOf(next), true) : right });
  }

  function setOp(op = value.op) {
    const one = blankFor(alike, true);
    const blanks: Record<string, Expression> = {
      value: one,
      list: { array: [one] },
      range: { array: [one, one] },
    };
    onChange({ ...value, op, right: shapeOf(op) === shape ? right : blanks[shapeOf(op) ?? ""] });
  }

  const ends = itemsOf(right);
  return (
    <>
      <ExpressionField label="Left side" value={value.left} onChange={setLeft} />
      <OneOf
        label="Operator"
        value={value.op}
        options={comparatorOptions(comparators, left)}
        onChange={setOp}
      />
      {shape === "range" && ends.length === 2
        ? ["From", "To"].map((end, index) => (
            <ExpressionField
              key={end}
              label={end}
              value={ends[index]}
              wanted={alike}
              onChange={(next) => onChange({ ...value, right: { array: ends.with(index, next) } })}
            />
          ))
        : (shape ?? right) && (
            <ExpressionField
              label="Right side"
              value={right}
              wanted={shape === "value" ? alike : { items: alike }}
              onChange={(next) => onChange({ ...value, right: next })}
            />
          )}
      {(value.ignore_case || (shape && left?.type === "string")) && (
        <Checkbox
          label="Ignore case"
          checked={!!value.ignore_case}
          onChange={({ target }) => onChange({ ...value, ignore_case: target.checked || undefined })}
        />
      )}
    </>
  );
}
