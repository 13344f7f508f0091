import { NO_NUMBER, typeOf } from "@/api/json";

/** The part of JSON Schema that shapes a form. The server checks all of it. */
export interface JsonSchema {
  type?: string | string[];
  title?: string;
  description?: string;
  default?: unknown;
  const?: unknown;
  enum?: unknown[];
  format?: string;
  minimum?: number;
  maximum?: number;
  maxLength?: number;
  pattern?: string;
  properties?: Record<string, JsonSchema>;
  required?: string[];
  additionalProperties?: JsonSchema | boolean;
  items?: JsonSchema;
  anyOf?: JsonSchema[];
  oneOf?: JsonSchema[];
  $ref?: string;
  $defs?: Record<string, JsonSchema>;
  [keyword: string]: unknown;
}

export type Fields = Record<string, unknown>;

export function isFields(value: unknown): value is Fields {
  return typeOf(value) === "object" && value !== null && !Array.isArray(value);
}

/** A field by which a caller may follow an item of a list through its edits. No form shows it. */
export const ITEM_KEY = "\nkey";

const DEEPEST_REFERENCE = 16;

/** Follows references, and reads "this or null" as "this". */
export function simplify(schema: JsonSchema, root: JsonSchema, depth = 0): JsonSchema {
  if (!isFields(schema) || depth > DEEPEST_REFERENCE) return {};
  const { $ref, anyOf, oneOf, ...own } = schema;
  if ($ref) {
    const path = $ref.split("/").slice(1);
    const target = path.reduce<unknown>((at, name) => (isFields(at) ? at[name] : undefined), root);
    return { ...simplify(target as JsonSchema, root, depth + 1), title: undefined, ...own };
  }
  const choices = (anyOf ?? oneOf)
    ?.map((each) => simplify(each, root, depth + 1))
    .filter((each) => each.type !== "null");
  if (choices?.length === 1) return { ...choices[0], ...own };
  if (choices?.length && choices.every((each) => each.enum)) {
    return { ...own, enum: choices.flatMap((each) => each.enum) };
  }
  if (choices?.length) return { ...own, anyOf: choices };
  if (Array.isArray(own.type)) {
    const types = own.type.filter((type) => type !== "null");
    return types.length === 1
      ? { ...own, type: types[0] }
      : { ...own, type: undefined, anyOf: types.map((type) => ({ type })) };
  }
  return "const" in own ? { ...own, enum: [own.const] } : own;
}

/** The values that an object's form starts with. */
export function defaultsOf(schema: JsonSchema): Fields {
  const { properties = {}, required = [] } = simplify(schema, schema);
  const entries = Object.entries(properties).map(([name, property]) => {
    const field = simplify(property, schema);
    return [name, field.default ?? (field.type === "boolean" && required.includes(name) ? false : undefined)];
  });
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

/** What a new item of a list or a map starts as. */
export function blank(schema: JsonSchema): unknown {
  const byType: Fields = { object: {}, array: [], boolean: false, number: NO_NUMBER, integer: NO_NUMBER };
  return schema.default ?? schema.enum?.[0] ?? byType[String(schema.type)] ?? "";
}

/** What an item holds once its control is cleared, as it cannot be left out. */
export function cleared(schema: JsonSchema): unknown {
  return ({ string: "", number: NO_NUMBER, integer: NO_NUMBER } as Fields)[String(schema.type)];
}

/** Whether the schema says too little for a control of its own. */
export function isFreeForm({ type, anyOf, properties, items, additionalProperties, ...rest }: JsonSchema) {
  if (type === "object") return !properties && !isFields(additionalProperties);
  return type === "array" ? !isFields(items) : !type && !anyOf && !properties && !rest.enum;
}

export function withField(fields: unknown, name: string, value: unknown): Fields {
  const changed = Object.entries({ ...(isFields(fields) ? fields : {}), [name]: value });
  return Object.fromEntries(changed.filter(([, each]) => each !== undefined));
}

export function pointerTo(parent: string, name: string | number): string {
  return `${parent}/${String(name).replaceAll("~", "~0").replaceAll("/", "~1")}`;
}
