import type { Schemas } from "@/api";
import { humanize } from "@/ui";
import { isFields, pointerTo, type Fields } from "@/ui/schema-form/schema";

export type Drawing = Pick<Schemas["Canvas"], "nodes" | "edges">;

/** What to call each node of a canvas. One that it lacks goes by its id. */
export function titlesOf(canvas: Drawing | undefined): (nodeId: string) => string {
  const labels = new Map(canvas?.nodes?.map((node) => [node.id, node.label]));
  return (nodeId) => labels.get(nodeId) || nodeId;
}

const SIGNS: Partial<Record<string, string>> = { eq: "=", neq: "≠", lt: "<", lte: "≤", gt: ">", gte: "≥" };

export const operatorInWords = (op: string) => SIGNS[op] ?? op.replaceAll("_", " ");

export const isComparison = (value: unknown): value is Fields =>
  isFields(value) && typeof value.op === "string" && "left" in value;

const isFormula = (value: unknown): value is { formula: string } =>
  isFields(value) && typeof value.formula === "string" && Object.keys(value).length === 1;

const isWhole = (value: unknown) => isComparison(value) || isFormula(value);

/** Any part of a canvas on one line. Conditions and expressions read as a person would write them. */
export function inWords(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inWords).join(", ")}]`;
  if (!isFields(value)) return JSON.stringify(value ?? null);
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

/** Beside other operators, a formula needs brackets to be read rightly. */
const asPart = (value: unknown): string => (isFormula(value) ? `(${value.formula})` : inWords(value));

export interface WordedChange {
  place: string;
  before?: string;
  after?: string;
}

const child = (value: unknown, name: string): unknown =>
  typeof value === "object" && value !== null ? (value as Fields)[name] : undefined;

const partsOf = (pointer: string): string[] =>
  pointer
    .split("/")
    .slice(1)
    .map((part) => part.replaceAll("~1", "/").replaceAll("~0", "~"));

const UNSAID = new Set(["config", "properties", "when"]);

/** Its pointer goes by rule and column, so the values come from the change itself. */
function tableChangeInWords({
  pointer,
  change,
  rule_id,
  column,
  ...values
}: Schemas["FieldChange"]): WordedChange {
  const last = pointer.split("/").at(-1) ?? "";
  const isWhole = isFields(values.old ?? values.new);
  const setting = isWhole || (rule_id && column) ? undefined : last === "after" ? "comes after" : last;
  const said = (value: unknown): string =>
    isFields(value)
      ? Object.entries(value)
          .filter(([name, each]) => each !== null && name !== "id")
          .map(([name, each]) => `${name} ${said(each)}`)
          .join(", ")
      : String(value ?? "none");
  return {
    place: [rule_id ? `Rule ${rule_id}` : "Column", column, setting].filter(Boolean).join(" › "),
    before: change === "added" ? undefined : said(values.old),
    after: change === "removed" ? undefined : said(values.new),
  };
}

/** Names the place of each change. One inside a comparison or a formula is shown as the whole of that. */
export function changesInWords(
  changes: Schemas["FieldChange"][],
  older: unknown,
  newer: unknown,
): WordedChange[] {
  const worded = new Map<string, WordedChange>();
  for (const change of changes) {
    if (change.rule_id ?? change.column) {
      worded.set(change.pointer, tableChangeInWords(change));
      continue;
    }
    const walked: string[] = [];
    const names: string[] = [];
    let [before, after] = [older, newer];
    const parts = partsOf(change.pointer);
    const oldParts = partsOf(change.old_pointer ?? change.pointer);
    for (const [depth, name] of parts.entries()) {
      if (isWhole(before) && isWhole(after)) break;
      if (name !== oldParts[depth] && depth === parts.length - 1 && !Array.isArray(after)) break; // any and all
      const isItem = Array.isArray(after ?? before);
      [before, after] = [child(before, oldParts[depth] ?? name), child(after, name)];
      if (isItem && depth === parts.length - 1) {
        if (change.change === "added") [before, after] = [undefined, change.new];
        if (change.change === "removed") [before, after] = [change.old, undefined];
      }
      walked.push(name);
      if (isComparison(after) || (Array.isArray(after) && ["all", "any"].includes(name))) continue; // it speaks for itself
      if (isItem) names.push(String(child(after ?? before, "outcome") ?? Number(name) + 1));
      else if (!UNSAID.has(name)) names.push(name);
    }
    const [first = walked.join(" "), ...rest] = names;
    const place = [humanize(first), ...rest].join(" › ");
    if (change.change === "moved" && walked.length === parts.length) {
      const [from, to] = [oldParts, parts].map((each) => `place ${Number(each.at(-1)) + 1}`);
      worded.set(`moved ${change.pointer}`, { place, before: from, after: to });
      continue;
    }
    const isLost = change.change === "removed" && walked.length === parts.length;
    worded.set(`${isLost ? "removed " : ""}${walked.join("/")}`, {
      place,
      before: before === undefined ? undefined : inWords(before),
      after: after === undefined ? undefined : inWords(after),
    });
  }
  return [...worded.values()];
}

/** Where two values differ, for those of which the server gives no diff. */
export function differences(older: unknown, newer: unknown, pointer = ""): Schemas["FieldChange"][] {
  if (JSON.stringify(older) === JSON.stringify(newer)) return [];
  if (!isFields(older) || !isFields(newer)) return [{ pointer, change: "modified" }];
  return Object.keys({ ...older, ...newer }).flatMap((name) =>
    differences(older[name], newer[name], pointerTo(pointer, name)),
  );
}
