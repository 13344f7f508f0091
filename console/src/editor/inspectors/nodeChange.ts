/** A node as its inspector edits it, and the operations that save the difference. */

import type { CanvasNode } from "@/graph/model";
import { titleOf } from "@/graph/model";
import { isGrid, renamedOutputs, TABLE_TYPE } from "@/tables/grid";
import type { JsonSchema } from "@/ui";
import { editorOf } from "../forms/settings";
import type { Change, Operation } from "../saving/change";
import { differences, same, withEntries, withRenamed } from "../values";
import { branchesIn, branchOperations, withKeys, withoutKeys } from "./branches";

export function formOf(
  { label, description, join, retry, timeout_seconds, config = {}, inputs = {}, writes = {} }: CanvasNode,
  schema: JsonSchema,
) {
  return {
    details: { label, description, join, retry, timeout_seconds },
    config: withKeys(schema, config),
    inputs,
    writes,
  };
}

export type NodeForm = ReturnType<typeof formOf>;

/** Only what the person changed is sent, so that another's change to the rest of the node is kept. */
export function nodeChange(id: string, schema: JsonSchema, base: NodeForm, form: NodeForm): Change {
  const settings = differences(withoutKeys(schema, base.config), withoutKeys(schema, form.config));
  const details = differences<unknown>(base.details, form.details).map(([name, value]) => [
    name,
    typeof value === "string" ? value.trim() || null : (value ?? null),
  ]);
  const [before, after] = [branchesIn(schema, base.config), branchesIn(schema, form.config)];
  const named = settings.flatMap(([name, value]) =>
    editorOf(schema.properties?.[name] ?? {}) === "workflow_outcome" && value ? [String(value)] : [],
  );
  return {
    label: `Edited ${titleOf({ id, label: form.details.label })}`,
    operations({ nodes, edges = [], contract }) {
      const node = nodes?.find((each) => each.id === id);
      const config = withEntries(node?.config, settings);
      const outputs = node?.type === "compute" ? renamedInputs(base, form) : [];
      const inputs = outputs.reduce((all, [from, to]) => withRenamed(all, from, to), base.inputs);
      const branching = branchOperations(
        id,
        before,
        after,
        edges.filter(({ source }) => source === id),
      );
      const set = Object.fromEntries([
        ...details,
        ...(settings.length || branching.length ? [["config", config]] : []),
      ]);
      const declared = contract?.outcomes ?? [];
      const outcomes = [...new Set([...declared, ...named])];
      const operations: (Operation | false)[] = [
        ...branching,
        ...outputsRenamed(node, config),
        Object.keys(set).length > 0 && { op: "update_node", id, set },
        outcomes.length > declared.length && { op: "set_outcomes", outcomes },
        ...outputs.map(([name, new_name]): Operation => ({
          op: "rename_output",
          node_id: id,
          name,
          new_name,
        })),
        ...differences(inputs, form.inputs).map(([name, expression = null]): Operation => ({
          op: "set_input",
          node_id: id,
          name,
          expression,
        })),
        ...differences(base.writes, form.writes).map(([target, expression = null]): Operation => ({
          op: "set_write",
          node_id: id,
          target,
          expression,
        })),
      ];
      return operations.filter((each) => each !== false);
    },
  };
}

/** What reads a table's output follows it to its new name. */
function outputsRenamed(node: CanvasNode | undefined, config: unknown): Operation[] {
  if (node?.type !== TABLE_TYPE || !isGrid(node.config) || !isGrid(config)) return [];
  return renamedOutputs(node.config, config).map(([column, name]) => ({
    op: "update_column",
    node_id: node.id,
    side: "outputs",
    column,
    set: { name },
  }));
}

/** The same value in the same place under a new name, which its readers should follow. */
function renamedInputs({ inputs: before }: NodeForm, { inputs: after }: NodeForm): [string, string][] {
  const names = Object.keys(after);
  return Object.keys(before)
    .map((name, index): [string, string] => [name, names[index] ?? name])
    .filter(([from, to]) => !Object.hasOwn(after, from) && !Object.hasOwn(before, to))
    .filter(([from, to]) => same(before[from], after[to]));
}
