/** Where each node is drawn: where its author put it, else where the flow suggests. */

import { Graph, layout as dagre } from "@dagrejs/dagre";
import { groupBy, type CanvasEdge, type Point } from "./model";
import { CARD, type Shape } from "./shapes";

export interface Rect extends Point {
  width: number;
  height: number;
}

/** Its `x` and `y` are within its container, if it has one. */
export type Box = Shape & Rect;

/** By id. A container comes before the nodes inside it. */
export type Layout = Map<string, Box>;

export const GAP = { x: 64, y: 32 };
export const PADDING = 24;
const EMPTY_CONTAINER = { width: CARD.width + 2 * PADDING, height: CARD.header + PADDING };
const FEWEST_IN_A_ROW = 3;
const MOST_NODES_RANKED_EXACTLY = 150;

/** With `afresh`, every stored position is ignored. */
export function layOut(shapes: Shape[], edges: CanvasEdge[], afresh = false): Layout {
  const inside = groupBy(shapes, (shape) => shape.parent);

  function level(parent?: Shape): Box[] {
    const families = (inside.get(parent?.id) ?? []).map(family);
    const boxes = families.map(([box]) => box);
    const ids = new Set(boxes.map((box) => box.id));
    const links = edges.filter(
      ({ source, target }) => source !== target && ids.has(source) && ids.has(target),
    );
    const placed = boxes.filter((box) => box.position);
    if (afresh || !placed.length || isCrowded(placed)) arrange(boxes, links);
    else for (const box of boxes) if (!box.position) placed.push(placeNear(box, placed, links));
    if (parent) keepInside(boxes, parent);
    return families.flat();
  }

  function family(shape: Shape): [Box, ...Box[]] {
    const box = { ...shape, x: shape.position?.x ?? 0, y: shape.position?.y ?? 0, width: CARD.width };
    if (shape.face.kind !== "container") return [box];
    const within = level(shape);
    const children = within.filter((each) => each.parent === shape.id);
    box.width = Math.max(EMPTY_CONTAINER.width, ...children.map((each) => each.x + each.width + PADDING));
    box.height = Math.max(
      shape.height + EMPTY_CONTAINER.height,
      ...children.map((each) => each.y + each.height + PADDING),
    );
    return [box, ...within];
  }

  return new Map(level().map((box) => [box.id, box]));
}

function arrange(boxes: Box[], links: CanvasEdge[]): void {
  if (!links.length) return arrangeInRows(boxes);
  const ranker = boxes.length > MOST_NODES_RANKED_EXACTLY ? "tight-tree" : "network-simplex";
  const graph = new Graph().setGraph({ rankdir: "LR", ranksep: GAP.x, nodesep: GAP.y, ranker });
  // Dagre keeps names as keys of plain objects, so it is given numbers and not the author's ids.
  const names = new Map(boxes.map((box, index) => [box.id, `n${index}`]));
  const nameOf = (id: string) => names.get(id) ?? "";
  const leaving = groupBy(links, (link) => link.source);
  for (const { id, width, height } of boxes) graph.setNode(nameOf(id), { width, height });
  const branchings: string[][] = [];
  for (const { id, face } of boxes) {
    // Dagre starts from the order of the edges, so a branch's targets line up with its rows.
    const row = (link: CanvasEdge) => face.rows.findIndex(({ outcome }) => outcome === link.outcome);
    const targets = (leaving.get(id) ?? []).toSorted((a, b) => row(a) - row(b)).map((link) => link.target);
    for (const target of targets) graph.setEdge(nameOf(id), nameOf(target), {});
    if (face.rows.length) branchings.push(targets);
  }
  dagre(graph, { useDynamic: false, disableOptimalOrderHeuristic: links.length < boxes.length }); // a tree has no crossings to undo
  const centreOf = (id: string) => graph.node(nameOf(id)) as Point;
  // Dagre knows nothing of rows, and may have turned the drawing upside down.
  const slopes = branchings.flatMap((targets) =>
    targets.slice(1).map((id, index) => Math.sign(centreOf(id).y - centreOf(targets[index] ?? id).y)),
  );
  const direction = slopes.reduce((sum, slope) => sum + slope, 0) < 0 ? -1 : 1;
  for (const box of boxes) {
    const centre = centreOf(box.id);
    box.x = Math.round(centre.x - box.width / 2);
    box.y = Math.round(direction * centre.y - box.height / 2);
  }
}

/** With no edge to go by: in their order, and with room for edges between them. */
function arrangeInRows(boxes: Box[]): void {
  const perRow = Math.max(FEWEST_IN_A_ROW, Math.ceil(Math.sqrt(boxes.length / 2)));
  let row: Box[] = [];
  for (const box of boxes) {
    const last = row.length < perRow ? row.at(-1) : undefined;
    const { y, height } = boundsOf(row);
    Object.assign(box, last ? beside(last) : { x: 0, y: row.length ? y + height + 2 * GAP.y : 0 });
    row = last ? [...row, box] : [box];
  }
}

function placeNear(box: Box, placed: Box[], links: CanvasEdge[]): Box {
  const before = placed.find(({ id }) => links.some((link) => link.source === id && link.target === box.id));
  const all = boundsOf(placed);
  const wish = before ? beside(before) : { x: all.x, y: all.y + all.height + GAP.y };
  return Object.assign(box, freeSpot({ ...box, ...wish }, placed));
}

/** Far enough for the buttons of a suggested edge. */
export function beside(rect: Rect): Point {
  return { x: rect.x + rect.width + 2 * GAP.x, y: rect.y };
}

/** The first place at or below `wish` that is clear of the others. */
export function freeSpot(wish: Rect, others: Rect[]): Point {
  const blocker = others.find((other) => overlap(wish, other));
  return blocker
    ? freeSpot({ ...wish, y: blocker.y + blocker.height + GAP.y }, others)
    : { x: wish.x, y: wish.y };
}

function keepInside(boxes: Box[], parent: Shape): void {
  const { x, y } = boundsOf(boxes);
  for (const box of boxes) {
    box.x += Math.max(0, PADDING - x);
    box.y += Math.max(0, parent.height - y);
  }
}

/** Positions from another tool may be meant for smaller nodes than ours. */
function isCrowded(boxes: Box[]): boolean {
  const steps = boxes.filter((box) => box.face.kind !== "note");
  const covered = steps.filter((box) => steps.some((other) => other !== box && overlap(box, other)));
  return covered.length > Math.max(3, steps.length / 4);
}

export function overlap(a: Rect, b: Rect): boolean {
  return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
}

export function boundsOf(rects: Rect[]): Rect {
  if (!rects.length) return { x: 0, y: 0, width: 0, height: 0 };
  const x = Math.min(...rects.map((rect) => rect.x));
  const y = Math.min(...rects.map((rect) => rect.y));
  const width = Math.max(...rects.map((rect) => rect.x + rect.width)) - x;
  return { x, y, width, height: Math.max(...rects.map((rect) => rect.y + rect.height)) - y };
}

/** A node, then the containers around it from the innermost. */
export function lineage(layout: Layout, id?: string): Box[] {
  const box = id === undefined ? undefined : layout.get(id);
  return box ? [box, ...lineage(layout, box.parent)] : [];
}

/** Where a node is on the whole canvas. With no id, the origin. */
export function absolute(layout: Layout, id?: string): Rect {
  const boxes = lineage(layout, id);
  const sum = (axis: keyof Point) => boxes.reduce((total, box) => total + box[axis], 0);
  return { x: sum("x"), y: sum("y"), width: boxes[0]?.width ?? 0, height: boxes[0]?.height ?? 0 };
}
