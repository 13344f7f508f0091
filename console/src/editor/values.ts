/** Comparing and changing JSON values, without touching the ones given. */

import { own } from "@/graph/model";

export function same(a: unknown, b: unknown): boolean {
  return a === b || JSON.stringify(a ?? null) === JSON.stringify(b ?? null);
}

/** The entries of `after` that differ from those of `before`. One that is gone is `undefined`. */
export function differences<Value>(
  before: Record<string, Value> = {},
  after: Record<string, Value> = {},
): [string, Value | undefined][] {
  const names = new Set([...Object.keys(before), ...Object.keys(after)]);
  return [...names]
    .filter((name) => !same(own(before, name), own(after, name)))
    .map((name) => [name, own(after, name)]);
}

/** `undefined` removes an entry. */
export function withEntries<Value>(
  record: Record<string, Value> | undefined,
  entries: [string, Value | undefined][],
): Record<string, Value> {
  const all = new Map([...Object.entries(record ?? {}), ...entries]);
  return Object.fromEntries([...all].filter((entry): entry is [string, Value] => entry[1] !== undefined));
}

export function withRenamed<Value>(
  record: Record<string, Value>,
  from: string,
  to: string,
): Record<string, Value> {
  return Object.fromEntries(
    Object.entries(record).map(([name, value]) => [name === from ? to : name, value]),
  );
}

/** `stem`, else `stem_2`, `stem_3` and so on. */
export function freeName(stem: string, taken: Iterable<string>, separator = "_"): string {
  const names = new Set(taken);
  let name = stem;
  for (let number = 2; names.has(name); number++) name = `${stem}${separator}${number}`;
  return name;
}
