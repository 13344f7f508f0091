/** An edge names its branch's outcome. While a form is open each branch has a key, so its edges can follow it. */

import { groupBy, type CanvasEdge } from "@/graph/model";
import type { JsonSchema } from "@/ui";
import { isFields, ITEM_KEY, withField, type Fields } from "@/ui/schema-form/schema";
import { renames, type Keyed } from "../forms/fields";
import { editorOf, namesOutcomes, partOf } from "../forms/settings";
import type { Operation } from "../saving/change";

/** The settings that list branches, with their items. */
function listsIn(schema: JsonSchema, config: Fields): [string, unknown[]][] {
  return Object.entries(schema.properties ?? {}).flatMap(([name, field]) => {
    const items = config[name];
    return Array.isArray(items) && namesOutcomes(partOf(field.items, schema)) ? [[name, items]] : [];
  });
}

function withBranches(schema: JsonSchema, config: Fields, change: (item: unknown, at: string) => unknown) {
  return listsIn(schema, config).reduce(
    (all, [name, items]) => ({
      ...all,
      [name]: items.map((item, index) => change(item, `${name}/${index}`)),
    }),
    config,
  );
}

/** Starts the key of an option that is written as just its outcome. */
const BARE = "bare ";

export function withKeys(schema: JsonSchema, config: Fields): Fields {
  return withBranches(schema, config, (item, at) =>
    typeof item === "string"
      ? { outcome: item, [ITEM_KEY]: BARE + at }
      : isFields(item)
        ? { ...item, [ITEM_KEY]: at }
        : item,
  );
}

export function withoutKeys(schema: JsonSchema, config: Fields): Fields {
  return withBranches(schema, config, (item) => {
    if (!isFields(item)) return item;
    const fields = withField(item, ITEM_KEY, undefined);
    const isBare = String(item[ITEM_KEY]).startsWith(BARE) && Object.keys(fields).join() === "outcome";
    return isBare ? fields.outcome : fields;
  });
}

/** With the one for "otherwise". A branch whose outcome is not written yet is named "". */
export function branchesIn(schema: JsonSchema, config: Fields): Keyed[] {
  const listed = listsIn(schema, config).flatMap(([, items]) =>
    items.filter(isFields).map((item) => ({ key: String(item[ITEM_KEY]), name: String(item.outcome ?? "") })),
  );
  const single = Object.entries(schema.properties ?? {}).flatMap(([key, field]) => {
    const name = config[key] ?? field.default;
    return editorOf(field) === "outcome" && name ? [{ key, name: String(name) }] : [];
  });
  return [...listed, ...single];
}

/**
 * For each outcome that there was, those that get its edges. Branches that share an outcome share its edges, so one
 * that takes the name of another with edges gives up its own.
 */
function heirsOf(before: Keyed[], after: Keyed[], edges: CanvasEdge[]): Map<string, string[]> {
  const former = new Map(before.map(({ key, name }) => [key, name]));
  const heirs = new Map(before.map(({ name }) => [name, [] as string[]]));
  for (const [name, branches] of groupBy(after, (each) => each.name)) {
    const rank = (old: string) =>
      2 * Number(edges.some(({ outcome }) => outcome === old)) + Number(old === name);
    const [old] = branches.flatMap(({ key }) => former.get(key) ?? []).toSorted((a, b) => rank(b) - rank(a));
    if (old !== undefined) heirs.get(old)?.[old === name ? "unshift" : "push"](name);
  }
  heirs.delete("");
  return heirs;
}

/** Of the node's `edges`, those whose branch is gone. */
export function orphans(before: Keyed[], after: Keyed[], edges: CanvasEdge[]): CanvasEdge[] {
  const heirs = heirsOf(before, after, edges);
  return edges.filter(({ outcome }) => heirs.get(outcome ?? "")?.length === 0);
}

/** What keeps each of the node's `edges` with its branch. They come before the new settings. */
export function branchOperations(
  node_id: string,
  before: Keyed[],
  after: Keyed[],
  edges: CanvasEdge[],
): Operation[] {
  if (!edges.length) return [];
  const heirs = [...heirsOf(before, after, edges)];
  if (heirs.some(([, names]) => names.some((name) => !name.trim())))
    throw new Error("A branch has no outcome. Name it, or remove it.");
  const inherited = new Set(heirs.flatMap(([, names]) => names));
  const moves = renames(
    heirs.map(([name]) => ({ key: name, name })),
    // An outcome that is gone makes way for the one that takes its name.
    heirs.map(([old, [name]]) => ({
      key: old,
      name: name ?? (inherited.has(old) ? `${old} (removed)` : old),
    })),
  );
  const copies = heirs.flatMap(([old, [, ...others]]) =>
    edges
      .filter(({ outcome }) => outcome === old)
      .flatMap(({ source, target }) => others.map((outcome) => ({ source, outcome, target }))),
  );
  return [
    ...orphans(before, after, edges).map(({ id }): Operation => ({ op: "remove_edge", id: id ?? "" })),
    ...moves.map(([outcome, new_outcome]): Operation => ({
      op: "rename_outcome",
      node_id,
      outcome,
      new_outcome,
    })),
    ...copies.map((edge): Operation => ({ op: "add_edge", edge })),
  ];
}
