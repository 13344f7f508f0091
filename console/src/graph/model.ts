import type { Schemas } from "@/api";

export type Canvas = Schemas["Canvas"];
export type CanvasNode = Schemas["Node"];
export type CanvasEdge = Schemas["Edge"];
export type Point = Schemas["Position"];

export type ContractPart = "input" | "state" | "output" | "outcomes";
export type Selection = { kind: "node" | "edge"; id: string } | { kind: "contract"; id: ContractPart } | null;

/** The outcome with which any node may fail. */
export const ERROR = "error";

export function titleOf(node: Pick<CanvasNode, "id" | "label">): string {
  return node.label || node.id;
}

/** An edge that is not saved yet has no id, and goes by its route. */
export function edgeKey(edge: Pick<CanvasEdge, "id" | "source" | "outcome" | "target">): string {
  return edge.id ?? JSON.stringify([edge.source, edge.outcome ?? null, edge.target]);
}

export function isOn({ nodes, edges }: Canvas, selection: Selection): boolean {
  if (selection?.kind === "node") return !!nodes?.some((node) => node.id === selection.id);
  return selection?.kind !== "edge" || !!edges?.some((edge) => edgeKey(edge) === selection.id);
}

/** Looks up a name that a person chose, which may well be `constructor`. */
export function own<Value>(
  record: Record<string, Value> | null | undefined,
  name: string,
): Value | undefined {
  return record && Object.hasOwn(record, name) ? record[name] : undefined;
}

export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return groups;
}
