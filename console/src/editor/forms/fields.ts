/** An object's schema as rows that a person can edit. */

import type { JsonSchema } from "@/ui";
import { isFields } from "@/ui/schema-form/schema";

export interface Keyed {
  /** Stays through a rename. */
  key: string;
  name: string;
}

export interface Row extends Keyed {
  schema: JsonSchema;
  required: boolean;
}

let lastKey = 0;

/** No name is such a key, as none has a control character. */
export const newKey = () => `\n${++lastKey}`;

export function rowsOf(schema?: JsonSchema | null): Row[] {
  const required = Array.isArray(schema?.required) ? schema.required : [];
  return Object.entries(schema?.properties ?? {}).map(([name, field]) => ({
    key: name,
    name,
    schema: isFields(field) ? field : {},
    required: required.includes(name),
  }));
}

export function withRows(schema: JsonSchema | undefined, rows: Row[]): JsonSchema {
  const required = rows.filter((row) => row.required).map((row) => row.name);
  return {
    type: "object",
    ...schema,
    properties: rows.length ? Object.fromEntries(rows.map((row) => [row.name, row.schema])) : undefined,
    required: required.length ? required : undefined,
  };
}

/** The renames from `before` to `after`, by way of spare names where one takes another's. */
export function renames(before: Keyed[], after: Keyed[]): [from: string, to: string][] {
  const pairs = before.flatMap(({ key, name }) =>
    after
      .filter((row) => row.key === key && row.name !== name)
      .map((row) => [name, row.name] as [string, string]),
  );
  if (!pairs.some(([, to]) => pairs.some(([from]) => from === to))) return pairs;
  const spare = (name: string) => `${name} (being renamed)`;
  return [
    ...pairs.map(([from]): [string, string] => [from, spare(from)]),
    ...pairs.map(([from, to]): [string, string] => [spare(from), to]),
  ];
}
