/** Reading the schema of a node type's settings. */

import type { JsonSchema } from "@/ui";
import { simplify, type Fields } from "@/ui/schema-form/schema";
import { freeName } from "../values";
import { BLANK_CONDITION } from "./ConditionField";

/** A part of `root` that can stand alone. */
export function partOf(schema: JsonSchema | undefined, root: JsonSchema): JsonSchema {
  const part = simplify(schema ?? {}, root);
  // An option may be written as just its name, but is edited in full.
  const full = part.anyOf?.length === 2 && part.anyOf[0]?.type === "string" ? part.anyOf[1] : undefined;
  return { ...(full?.properties ? full : part), $defs: root.$defs };
}

/** The server's hint, else what the shape tells. */
export function editorOf(schema: JsonSchema): string | undefined {
  if (schema["x-editor"]) return String(schema["x-editor"]);
  if (schema.anyOf?.some((each) => each.properties?.template)) return "expression";
  if (schema.anyOf?.some((each) => each.properties?.left)) return "condition";
  if (Object.keys(schema.properties ?? {}).join() === "path") return "path";
  return undefined;
}

/** The required settings that can be started for the person. New outcomes get names that are not `taken`. */
export function starterOf(schema: JsonSchema, taken: string[] = []): Fields {
  function start(field: JsonSchema): unknown {
    const editor = editorOf(field);
    if (editor === "condition") return BLANK_CONDITION;
    if (editor === "expression" || editor === "path") return { path: "" };
    if (editor === "outcome") return freeName("case", taken, " ");
    const item = partOf(field.items, schema);
    return item.properties ? [starterOf(item, taken)] : (field.examples as unknown[] | undefined)?.[0];
  }
  const entries = (schema.required ?? []).map((name) => [
    name,
    start(partOf(schema.properties?.[name], schema)),
  ]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

export const namesOutcomes = (item: JsonSchema) => editorOf(item.properties?.outcome ?? {}) === "outcome";
