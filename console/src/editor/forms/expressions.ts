/** The kinds of expression as a person thinks of them. A literal list or object is edited as one of expressions. */

import {
  Ban,
  Braces,
  Hash,
  KeyRound,
  List,
  ListFilter,
  Quote,
  SquareFunction,
  ToggleLeft,
  Type,
  Variable,
} from "lucide-react";
import { NO_NUMBER, typeOf } from "@/api/json";
import type { Schemas } from "@/api";
import type { JsonSchema } from "@/ui";
import { isFields } from "@/ui/schema-form/schema";
import type { PathEntry } from "./sources";
import { mayFit, typesOf } from "./types";

export type Expression = NonNullable<Schemas["SetInput"]["expression"]>;

export const KINDS = {
  path: { label: "Variable", icon: Variable, blank: { path: "" } },
  formula: { label: "Formula", icon: SquareFunction, blank: { formula: "" } },
  string: { label: "Text", icon: Type, blank: { value: "" } },
  number: { label: "Number", icon: Hash, blank: { value: NO_NUMBER } },
  boolean: { label: "Yes or no", icon: ToggleLeft, blank: { value: true } },
  array: { label: "List", icon: List, blank: { array: [] } },
  object: { label: "Object", icon: Braces, blank: { object: {} } },
  null: { label: "Null", icon: Ban, blank: { value: null } },
  first: { label: "First that has a value", icon: ListFilter, blank: { first: [{ path: "" }] } },
  secret: { label: "Secret", icon: KeyRound, blank: { secret: "" } },
  /** Text whose braces are no placeholder. */
  verbatim: { label: "Exact text", icon: Quote, blank: { value: "" } },
};

export type Kind = keyof typeof KINDS;

export const PLACEHOLDER = "{{";
const LITERAL_KINDS: Kind[] = ["string", "number", "boolean", "array", "object"];

export function kindOf(expression: Expression, isLiteral?: boolean): Kind {
  if ("template" in expression) return "string";
  if (!("value" in expression))
    return (Object.keys(KINDS) as Kind[]).find((kind) => kind in expression) ?? "path";
  const { value } = expression;
  if (typeof value === "string" && value.includes(PLACEHOLDER) && !isLiteral) return "verbatim";
  return value === null ? "null" : Array.isArray(value) ? "array" : (typeOf(value) as Kind);
}

export function kindsFor(wanted: JsonSchema | undefined, isLiteral?: boolean): Kind[] {
  const literals = LITERAL_KINDS.filter((type) => mayFit({ type }, wanted));
  const nothing: Kind[] = typesOf(wanted).length ? [] : ["null"];
  if (isLiteral) return [...literals, ...nothing];
  return [
    "path",
    "formula",
    ...literals,
    ...nothing,
    "first",
    ...(literals.includes("string") ? (["secret"] as const) : []),
  ];
}

/** What to offer before anything is entered. */
export function likelyKind(wanted: JsonSchema | undefined, isLiteral?: boolean): Kind {
  if (isLiteral) return kindsFor(wanted, true)[0] ?? "string";
  if (wanted?.type === "array" && typesOf(wanted.items).includes("number")) return "array"; // as operands are
  return wanted?.type === "string" ? "string" : "path";
}

export function blankFor(wanted?: JsonSchema, isLiteral?: boolean): Expression {
  return isLiteral && wanted?.enum?.length
    ? { value: wanted.enum[0] }
    : KINDS[likelyKind(wanted, isLiteral)].blank;
}

/** The same as a formula, if it is a variable or a plain literal. */
export function asFormula(expression?: Expression | null, entries?: PathEntry[]): string | undefined {
  if (!expression || "default" in expression) return undefined;
  if ("formula" in expression) return expression.formula;
  if ("path" in expression)
    return entries?.find(({ path }) => path === expression.path)?.formula ?? undefined;
  const literal = "value" in expression ? expression.value : undefined;
  const isPlain =
    literal !== "" && literal !== NO_NUMBER && ["string", "number", "boolean"].includes(typeOf(literal));
  return isPlain ? JSON.stringify(literal) : undefined;
}

export function itemsOf(expression?: Expression): Expression[] {
  if (!expression) return [];
  if ("array" in expression) return expression.array;
  if ("first" in expression) return expression.first;
  return "value" in expression && Array.isArray(expression.value)
    ? expression.value.map((value: unknown) => ({ value }))
    : [];
}

export function entriesOf(expression?: Expression): Record<string, Expression> {
  if (expression && "object" in expression) return expression.object;
  const fields = expression && "value" in expression && isFields(expression.value) ? expression.value : {};
  return Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, { value }]));
}

export function literalOf(expression: Expression): unknown {
  if ("array" in expression) return expression.array.map(literalOf);
  if ("object" in expression)
    return Object.fromEntries(
      Object.entries(expression.object).map(([name, each]) => [name, literalOf(each)]),
    );
  return "value" in expression ? expression.value : null;
}
