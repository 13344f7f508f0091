/** JSON types in plain words, and the mismatches that are certain. The server judges the rest. */

import { own } from "@/graph/model";
import type { JsonSchema } from "@/ui";

export const TYPE_WORDS = {
  string: "Text",
  number: "Number",
  integer: "Whole number",
  boolean: "Yes or no",
  array: "List",
  object: "Object",
};

/** None means any. */
export function typesOf(schema?: JsonSchema): string[] {
  return [schema?.type ?? []].flat().filter((type) => type !== "null");
}

export function typeInWords(schema?: JsonSchema): string {
  const words = typesOf(schema).map((type) => own(TYPE_WORDS, type) ?? type);
  return String(schema?.["x-nominal"] ?? (words.join(" or ") || "Any"));
}

export function mayFit(offered?: JsonSchema, wanted?: JsonSchema): boolean {
  const [has = [], needs = []] = [offered, wanted].map((schema) =>
    typesOf(schema).map((type) => (type === "integer" ? "number" : type)),
  );
  return !has.length || !needs.length || has.some((type) => needs.includes(type));
}

/** A port's type is a schema, or a name. */
export function schemaOfPort(type: unknown): JsonSchema {
  if (typeof type !== "string") return (type ?? {}) as JsonSchema;
  return type === "any" ? {} : own(TYPE_WORDS, type) ? { type } : { "x-nominal": type };
}
