/** The changes that are made on the drawing. */

import { absolute, layOut, lineage, overlap, type Layout, type Rect } from "@/graph/layout";
import { edgeKey, titleOf, type Canvas, type CanvasEdge, type CanvasNode, type Point } from "@/graph/model";
import { count } from "@/ui";
import type { Editor } from "../context";
import { movesTo, type Change, type Operation } from "../saving/change";

/** A position within a container, or at the top level. */
export interface Place extends Point {
  parent?: string;
}

const titleIn = (layout: Layout, id: string) => layout.get(id)?.face.title ?? id;

function nameAll(layout: Layout, ids: string[]): string {
  return ids.length === 1 && ids[0] ? titleIn(layout, ids[0]) : count(ids.length, "node");
}

function positioning(canvas: Canvas, places: (node: CanvasNode) => Point | undefined): Operation[] {
  const wanted = (canvas.nodes ?? []).map((node) => [node.id, places(node)]);
  return movesTo(canvas, Object.fromEntries(wanted));
}

/** Stores the positions that were only worked out, as they would otherwise shift with the change. */
export function keepingPlaces({ layout, canvas: shown }: Editor, change: Change): Change {
  const unstored = new Set(
    positioning(shown, (node) => layout.get(node.id)).map((each) => "id" in each && each.id),
  );
  return {
    label: change.label,
    operations(canvas) {
      const operations = change.operations(canvas);
      const moved = new Set(
        operations.map((each) => each.op === "update_node" && "position" in each.set && each.id),
      );
      const pins = positioning(canvas, ({ id }) =>
        unstored.has(id) && !moved.has(id) ? layout.get(id) : undefined,
      );
      return operations.length ? [...pins, ...operations] : [];
    },
  };
}

/** An edge that waits for a new node to end at. */
export interface LooseEnd {
  from: Pick<CanvasEdge, "source" | "outcome">;
  at?: Point;
}

export function adding(node: CanvasNode, from?: LooseEnd["from"]): Change {
  const edges: Operation[] = from ? [{ op: "add_edge", edge: { ...from, target: node.id } }] : [];
  return { label: `Added ${titleOf(node)}`, operations: () => [{ op: "add_node", node }, ...edges] };
}

export function connecting({ layout }: Editor, edge: CanvasEdge): Change {
  const isTwin = (other: CanvasEdge) => edgeKey({ ...other, id: null }) === edgeKey(edge);
  return {
    label: `Connected ${titleIn(layout, edge.source)} to ${titleIn(layout, edge.target)}`,
    operations: (canvas) => (canvas.edges?.some(isTwin) ? [] : [{ op: "add_edge", edge }]),
  };
}

export function removing({ layout }: Editor, nodeIds: string[], edgeIds: string[]): Change {
  // A container takes the nodes inside it along.
  const outermost = nodeIds.filter(
    (id) => !lineage(layout, layout.get(id)?.parent).some((box) => nodeIds.includes(box.id)),
  );
  return {
    label: nodeIds.length ? `Removed ${nameAll(layout, outermost)}` : "Removed an edge",
    operations: ({ nodes = [], edges = [] }) => [
      ...edges
        .map(edgeKey)
        .filter((id) => edgeIds.includes(id))
        .map((id) => ({ op: "remove_edge" as const, id })),
      ...nodes
        .filter(({ id }) => outermost.includes(id))
        .map(({ id }) => ({ op: "remove_node" as const, id })),
    ],
  };
}

export function tidying({ layout, canvas }: Editor): Change {
  const tidy = layOut([...layout.values()], canvas.edges ?? [], true);
  return { label: "Tidied the layout", operations: (now) => positioning(now, (node) => tidy.get(node.id)) };
}

/** A node that enters or leaves a container loses the edges that would cross its border. */
export function moving({ layout }: Editor, places: Map<string, Place>): Change {
  const crossing = [...places].filter(([id, { parent }]) => parent !== layout.get(id)?.parent);
  const parentOf = (id: string) => (places.get(id) ?? layout.get(id))?.parent;
  const isCut = ({ source, target }: CanvasEdge) =>
    parentOf(source) !== parentOf(target) && crossing.some(([id]) => id === source || id === target);
  const into = crossing[0]?.[1].parent;
  const where = !crossing.length ? "" : into ? ` into ${titleIn(layout, into)}` : " to the top level";
  return {
    label: `Moved ${nameAll(layout, [...places.keys()])}${where}`,
    operations: (canvas) => [
      ...positioning(canvas, (node) => places.get(node.id)),
      ...crossing.map(([id, { parent = null }]) => ({
        op: "update_node" as const,
        id,
        set: { parent, parentId: null },
      })),
      ...(canvas.edges ?? [])
        .filter(isCut)
        .map((edge) => ({ op: "remove_edge" as const, id: edgeKey(edge) })),
    ],
  };
}

/** Where something that is let go at `rect` of the whole canvas belongs: in the innermost container under it. */
export function placeAt(layout: Layout, rect: Rect, moved: string[] = [], from?: string): Place {
  const middle = { x: rect.x + rect.width / 2, y: rect.y + rect.height / 2, width: 0, height: 0 };
  const container = [...layout.values()].findLast(
    ({ id, face }) =>
      face.kind === "container" &&
      !lineage(layout, id).some((box) => moved.includes(box.id)) &&
      overlap(absolute(layout, id), id === from ? rect : middle), // a node on its container's border makes it grow
  );
  const origin = absolute(layout, container?.id);
  return { parent: container?.id, x: Math.round(rect.x - origin.x), y: Math.round(rect.y - origin.y) };
}
