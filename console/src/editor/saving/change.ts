import type { Schemas } from "@/api";
import { edgeKey, type Canvas, own, type CanvasNode, type Point } from "@/graph/model";

export type Operation = Schemas["EditRequest"]["operations"][number];

export interface Change {
  /** What it does, in the past tense. It becomes the version's reason. One that only moves nodes makes no version. */
  label: string;
  /** Asked again for each attempt, as someone else may have changed the canvas meanwhile. */
  operations: (canvas: Canvas) => Operation[];
}

export type Positions = Record<string, Point>;

type Move = Extract<Operation, { op: "update_node" }> & { set: { position: Point } };

export function isMove(operation: Operation): operation is Move {
  return operation.op === "update_node" && Object.keys(operation.set).join() === "position";
}

/** For those of the canvas's nodes that are not there yet. */
export function movesTo({ nodes = [] }: Canvas, positions: Positions): Move[] {
  return nodes.flatMap(({ id, position: now }) => {
    const to = own(positions, id);
    const isThere = !to || (to.x === now?.x && to.y === now.y);
    return isThere ? [] : [{ op: "update_node" as const, id, set: { position: { x: to.x, y: to.y } } }];
  });
}

/** The drawing as it will be once the server has applied the operations. The rest waits for its reply. */
export function preview(canvas: Canvas, operations: Operation[]): Canvas {
  if (!operations.length) return canvas;
  const nodes = new Map(canvas.nodes?.map((node) => [node.id, node]));
  const edges = new Map(canvas.edges?.map((edge) => [edgeKey(edge), edge]));

  function remove(id: string) {
    nodes.delete(id);
    for (const node of nodes.values()) if (node.parent === id) remove(node.id);
  }

  for (const each of operations) {
    if (each.op === "add_node" && each.node.id) nodes.set(each.node.id, each.node as CanvasNode);
    if (each.op === "add_copies") {
      const idOf = (id: string) => own(each.new_ids, id) ?? id;
      for (const node of each.nodes)
        nodes.set(idOf(node.id), {
          ...node,
          id: idOf(node.id),
          parent: node.parent ? idOf(node.parent) : each.parent,
        });
    }
    if (each.op === "update_node" && nodes.has(each.id))
      nodes.set(each.id, { ...nodes.get(each.id), ...each.set } as CanvasNode);
    if (each.op === "remove_node") remove(each.id);
    if (each.op === "add_edge") edges.set(edgeKey(each.edge), each.edge);
    if (each.op === "remove_edge") edges.delete(each.id);
  }
  return {
    ...canvas,
    nodes: [...nodes.values()],
    edges: [...edges.values()].filter((edge) => nodes.has(edge.source) && nodes.has(edge.target)),
  };
}
