/** The operations that save an edited part of the contract. A rename is sent as one, so that every binding follows. */

import type { Schemas } from "@/api";
import { renames, type Keyed, type Row } from "../forms/fields";
import type { Operation } from "../saving/change";
import { same } from "../values";

type Scope = NonNullable<Schemas["AddVariable"]["scope"]>;

export function removedRows<Item extends Keyed>(before: Item[], after: Item[]): Item[] {
  return before.filter(({ key }) => !after.some((row) => row.key === key));
}

export function fieldOperations(scope: Scope, before: Row[], after: Row[]): Operation[] {
  return [
    ...removedRows(before, after).map(({ name }): Operation => ({ op: "remove_variable", scope, name })),
    ...renames(before, after).map(([name, new_name]): Operation => ({
      op: "rename_variable",
      scope,
      name,
      new_name,
    })),
    ...after.flatMap(({ key, name, schema, required }): Operation[] => {
      const old = before.find((row) => row.key === key);
      if (!old) return [{ op: "add_variable", scope, name, schema, required }];
      return same(old.schema, schema) && old.required === required
        ? []
        : [{ op: "update_variable", scope, name, schema, required }];
    }),
  ];
}

/** Without an end, no node names an outcome, and there is nothing for a rename to follow. */
export function outcomeOperations(before: Keyed[], after: Keyed[], hasEnds: boolean): Operation[] {
  const kept = before.filter((row) => !removedRows(before, after).includes(row));
  const set = (rows: Keyed[]): Operation => ({ op: "set_outcomes", outcomes: rows.map(({ name }) => name) });
  const renaming = (hasEnds ? renames(before, after) : []).map(([outcome, new_outcome]): Operation => ({
    op: "rename_outcome",
    outcome,
    new_outcome,
  }));
  return renaming.length ? [set(kept), ...renaming, set(after)] : [set(after)];
}
