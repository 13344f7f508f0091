import type { Schemas } from "@/api";
import { humanize } from "@/ui";
import { isFields, pointerTo, type Fields } from "@/ui/schema-form/schema";

export type Drawing = Pick<Schemas["Canvas"], "nodes" | "edges">;

/** What to call each node of a canvas. One that it lacks goes by its id. */
export function titlesOf(canvas: Drawing | undefined): (nodeId: string) => string {
  const labels = new Map(canvas?.nodes?.map((node) => [node.id, node.label]));
  return (nodeId) => labels.get(nodeId) || nodeId;
}

/** For a version that was copied or merged from another. */
export function originOf({ type, restored_from, merged_branch, merged_version }: Schemas["Change"]) {
  if (restored_from) return `Restored version ${restored_from}`;
  if (type === "branch") return `Started from version ${merged_version} of the main line`;
  if (type === "merge") return `Merged ${merged_branch === "main" ? "the main line" : merged_branch}`;
  return undefined;
}

const SIGNS: Partial<Record<string, string>> = { eq: "=", neq: "≠", lt: "<", lte: "≤", gt: ">", gte: "≥" };

export const operatorInWords = (op: string) => SIGNS[op] ?? op.replaceAll("_", " ");

export const isComparison = (value: unknown): value is Fields =>
  isFields(value) && typeof value.op === "string" && "left" in value;

const isFormula = (value: unknown): value is { formula: string } =>
  isFields(value) && typeof value.formula === "string" && Object.keys(value).length === 1;

/** What is read as one: a comparison, a formula or a path. */
const isWhole = (value: unknown) =>
  isComparison(value) ||
  isFormula(value) ||
  (isFields(value) && Object.keys(value).length === 1 && typeof value.path === "string");

/** Any part of a canvas on one line. Conditions and expressions read as a person would write them. */
export function inWords(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inWords).join(", ")}]`;
  if (!isFields(value)) return JSON.stringify(value ?? null);
  if (Object.keys(value).length === 2 && typeof value.outcome === "string" && isFields(value.when))
    return `${value.outcome} if ${inWords(value.when)}`;
  if (isComparison(value)) {
    const right = value.right ? ` ${asPart(value.right)}` : "";
    const note = value.ignore_case ? " (ignoring case)" : "";
    return `${asPart(value.left)} ${operatorInWords(String(value.op))}${right}${note}`;
  }
  const entries = Object.entries(value);
  const [kind, inner] = (entries.length === 1 && entries[0]) || [];
  if ((kind === "path" || kind === "formula") && typeof inner === "string") return inner;
  if (kind === "value" || kind === "template") return JSON.stringify(inner);
  if (kind === "not") return `not (${inWords(inner)})`;
  if ((kind === "all" || kind === "any") && Array.isArray(inner)) {
    return `(${inner.map(asPart).join(kind === "all" ? " and " : " or ")})`;
  }
  return `{${entries.map(([name, each]) => `${name}: ${inWords(each)}`).join(", ")}}`;
}

/** A condition or an expression in words, and nothing for any other part of a canvas. */
export function expressionInWords(value: unknown): string | undefined {
  const [kind = "", other] = isFields(value) ? Object.keys(value) : [];
  const isOne = !other && ["value", "template", "not", "all", "any"].includes(kind);
  return isOne || isWhole(value) ? inWords(value) : undefined;
}

/** Beside other operators, a formula needs brackets to be read rightly. */
const asPart = (value: unknown): string => (isFormula(value) ? `(${value.formula})` : inWords(value));

export interface WordedChange {
  place: string;
  before?: string;
  after?: string;
  /** In place of both, for what only has another place in its order. */
  moved?: string;
}

const child = (value: unknown, name: string): unknown =>
  typeof value === "object" && value !== null ? (value as Fields)[name] : undefined;

const partsOf = (pointer: string): string[] =>
  pointer
    .split("/")
    .slice(1)
    .map((part) => part.replaceAll("~1", "/").replaceAll("~0", "~"));

const UNSAID = new Set(["config", "properties", "when"]);

type FieldChange = Schemas["FieldChange"];

const placeInOrder = (after: unknown) => (after == null ? "first" : `after ${String(after)}`);

/** A cell, a rule or a column. */
function tablePartInWords(value: unknown): string {
  if (!isFields(value)) return value === "" ? "(empty)" : String(value ?? "none");
  return Object.entries(value)
    .filter(([name, each]) => name !== "id" && name !== "name" && (each !== null || name === "after"))
    .map(([name, each]) => {
      if (name === "after") return `comes ${placeInOrder(each)}`;
      if (!isFields(each)) return `${name} ${tablePartInWords(each)}`;
      const cells = Object.entries(each).map(([column, cell]) => `${column}: ${tablePartInWords(cell)}`);
      return `${name} ${cells.join(", ")}`;
    })
    .join("\n");
}

/** Its pointer goes by rule and column, so the values come from the change itself. */
function tableChangeInWords({ pointer, change, rule_id, column, ...values }: FieldChange): WordedChange {
  const isWhole = isFields(values.old ?? values.new);
  const setting = isWhole || (rule_id && column) ? undefined : pointer.split("/").at(-1);
  const subject = rule_id ? `Rule ${rule_id}` : "Column";
  const place = (last?: string) => [subject, column, last].filter(Boolean).join(" › ");
  if (setting === "after") return { place: place(), moved: `Moved: now comes ${placeInOrder(values.new)}` };
  return {
    place: place(setting),
    before: change === "added" ? undefined : tablePartInWords(values.old),
    after: change === "removed" ? undefined : tablePartInWords(values.new),
  };
}

/** The way to a change in the older version, and in the newer. They part where an item has moved. */
function pathsOf({ pointer, old_pointer, counterpart, change }: FieldChange): [string[], string[]] {
  const here = partsOf(pointer);
  if (counterpart == null) return [partsOf(old_pointer ?? pointer), here];
  const there = [...partsOf(counterpart), ...here.slice(-1)];
  return change === "added" ? [there, here] : [here, there];
}

const isJunction = (name: string, value: unknown): value is unknown[] =>
  Array.isArray(value) && ["all", "any"].includes(name);

/** With a key, which is the same for all changes to one comparison or formula. */
function changeInWords(change: FieldChange, older: unknown, newer: unknown): [string, WordedChange] {
  const [oldPath, path] = pathsOf(change);
  const names: string[] = [];
  const place = () => [humanize(names[0] ?? path.join(" ")), ...names.slice(1)].join(" › ");
  const key = `${change.change} ${change.pointer}`;
  let [before, after] = [older, newer];
  for (const [depth, name] of path.entries()) {
    const [oldName = name, isLast] = [oldPath[depth], depth === path.length - 1];
    if (depth > 0 && isFields(before) && isFields(after) && (isWhole(before) || isWhole(after)))
      return [path.slice(0, depth).join("/"), replacement(place(), before, after)];
    const isItem = Array.isArray(after ?? before);
    [before, after] = [child(before, oldName), child(after, name)];
    if (isLast && change.change === "added") before = undefined;
    if (isLast && change.change === "removed") after = undefined;
    if (isLast && name !== oldName && isJunction(oldName, before) && isJunction(name, after)) {
      const said = (word: string, parts: unknown[]) => `${word} of: ${parts.map(inWords).join("; ")}`;
      return [key, { place: place(), before: said(oldName, before), after: said(name, after) }];
    }
    const found = after ?? before;
    if (isLast && change.change === "moved") {
      names.push(String(child(found, "outcome") ?? child(found, "name") ?? inWords(found)));
      const moved = `Moved from place ${Number(oldName) + 1} to place ${Number(name) + 1}`;
      return [key, { place: place(), moved }];
    }
    if (isItem && !isWhole(found)) names.push(String(child(found, "outcome") ?? Number(name) + 1));
    else if (!isItem && !UNSAID.has(name) && !isJunction(name, found)) names.push(name);
  }
  return [key, replacement(place(), before, after)];
}

function replacement(place: string, ...values: [unknown, unknown]): WordedChange {
  const said = (say: (value: unknown) => string) =>
    values.map((value) => (value === undefined ? undefined : say(value)));
  const words = said(inWords);
  // Two values may read alike, as a path and a formula do.
  const [before, after] = words[0] === words[1] ? said(JSON.stringify) : words;
  return { place, before, after };
}

/** Names the place of each change. One inside a comparison or a formula is shown as the whole of that. */
export function changesInWords(changes: FieldChange[], older: unknown, newer: unknown): WordedChange[] {
  const worded = changes.map((change): [string, WordedChange] =>
    (change.rule_id ?? change.column)
      ? [change.pointer, tableChangeInWords(change)]
      : changeInWords(change, older, newer),
  );
  return [...new Map(worded).values()];
}

/** Where two values differ, for those of which the server gives no diff. */
export function differences(older: unknown, newer: unknown, pointer = ""): Schemas["FieldChange"][] {
  if (JSON.stringify(older) === JSON.stringify(newer)) return [];
  if (!isFields(older) || !isFields(newer)) return [{ pointer, change: "modified" }];
  return Object.keys({ ...older, ...newer }).flatMap((name) =>
    differences(older[name], newer[name], pointerTo(pointer, name)),
  );
}
