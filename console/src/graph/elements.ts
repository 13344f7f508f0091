/** Turns a layout into React Flow's nodes and edges. */

import { Position, type Edge, type Node, type NodeHandle } from "@xyflow/react";
import { laneFor, type Lane } from "./lanes";
import { absolute, boundsOf, GAP, type Box, type Layout, type Rect } from "./layout";
import { wordsFor, type Mark, type Marks } from "./marks";
import { edgeKey, groupBy, own, type CanvasEdge, type ContractPart, type Selection } from "./model";
import { CARD, type Face } from "./shapes";

/** A part of the contract, drawn above the steps. */
export interface Projection {
  id: ContractPart;
  title: string;
  summary: string;
  mark?: Mark;
}

export type StepElement = Node<{ face: Face; mark?: Mark }, "step">;
export type ProjectionElement = Node<{ projection: Projection }, "projection">;
export type NodeElement = StepElement | ProjectionElement;
export type EdgeElement = Edge<
  { key: string; wording?: string; mark?: Mark; hasTools: boolean; lane?: Lane },
  "relation"
>;

const PROJECTION = { width: 208, height: 68, gap: 16 };
const HANDLE = 10;

// React Flow puts ids into CSS selectors as they are, so it gets them without quotes. No encoded id has a #.
export const elementId = encodeURIComponent;
export const WAY_OUT = "#out";
export const canvasId = decodeURIComponent;

export function selectionOf(nodeElementId: string): Selection {
  return nodeElementId.startsWith("#")
    ? { kind: "contract", id: nodeElementId.slice(1) as ContractPart }
    : { kind: "node", id: canvasId(nodeElementId) };
}

export function elementIdOf(selection: Selection): string | undefined {
  if (selection?.kind === "contract") return `#${selection.id}`;
  return selection?.kind === "node" ? elementId(selection.id) : undefined;
}

export function wayOutOf(
  nodeElementId: string,
  handleId?: string | null,
): Pick<CanvasEdge, "source" | "outcome"> {
  return {
    source: canvasId(nodeElementId),
    outcome: handleId && handleId !== WAY_OUT ? canvasId(handleId) : undefined,
  };
}

function handlesOf({ face, width }: Box): NodeHandle[] {
  const at = (x: number, y: number) => ({
    x: x - HANDLE / 2,
    y: y - HANDLE / 2,
    width: HANDLE,
    height: HANDLE,
  });
  const source = (id: string, y: number): NodeHandle => ({
    id,
    type: "source",
    position: Position.Right,
    ...at(width, y),
  });
  return [
    ...(face.hasWayIn
      ? [{ type: "target" as const, position: Position.Left, ...at(0, CARD.header / 2) }]
      : []),
    ...(face.hasWayOut ? [source(WAY_OUT, CARD.header / 2)] : []),
    ...face.rows.map(({ outcome, top }) => source(elementId(outcome), top + CARD.row / 2)),
  ];
}

function placed({ x, y, width, height }: Rect) {
  return { position: { x, y }, width, height, measured: { width, height } };
}

export function stepElements(layout: Layout, marks?: Marks): StepElement[] {
  return [...layout.values()].map((box) => {
    const { face } = box;
    const mark = own(marks?.nodes, box.id);
    const around = box.parent && `inside ${layout.get(box.parent)?.face.title}`;
    return {
      id: elementId(box.id),
      type: "step",
      parentId: box.parent && elementId(box.parent),
      ...placed(box),
      handles: handlesOf(box),
      data: { face, mark },
      ariaLabel: [face.title, face.typeName, around, mark && wordsFor(mark)].filter(Boolean).join(", "),
    };
  });
}

export function projectionElements(layout: Layout, projections: Projection[]): ProjectionElement[] {
  const steps = boundsOf([...layout.values()].filter((box) => !box.parent));
  const { width, height, gap } = PROJECTION;
  return projections.map((projection, index) => ({
    id: `#${projection.id}`,
    type: "projection",
    ...placed({ x: steps.x + index * (width + gap), y: steps.y - height - GAP.x, width, height }),
    handles: [],
    draggable: false,
    data: { projection },
    ariaLabel: `${projection.title}, ${projection.summary}`,
    domAttributes: { "aria-roledescription": "workflow contract" },
  }));
}

export function edgeElements(
  layout: Layout,
  edges: CanvasEdge[],
  marks?: Marks,
  tools?: Map<string, unknown>,
): EdgeElement[] {
  const steps = [...layout.values()].filter((box) => box.face.kind !== "note");
  const neighbours = groupBy(
    steps.map(({ id, parent }) => ({ ...absolute(layout, id), parent })),
    (rect) => rect.parent,
  );
  return edges.flatMap((edge) => {
    const [source, target] = [layout.get(edge.source), layout.get(edge.target)];
    if (!source || !target) return [];
    const key = edgeKey(edge);
    const mark = own(marks?.edges, key);
    const row = source.face.rows.find(({ outcome }) => outcome === edge.outcome);
    const [from, to] = [absolute(layout, source.id), absolute(layout, target.id)];
    const start = {
      x: from.x + from.width,
      y: from.y + (row ? row.top + CARD.row / 2 : CARD.header / 2),
    };
    const lane = laneFor(start, { x: to.x, y: to.y + CARD.header / 2 }, neighbours.get(source.parent) ?? []);
    const route = `${source.face.title} to ${target.face.title}`;
    return {
      id: elementId(key),
      type: "relation",
      source: elementId(edge.source),
      sourceHandle: row ? elementId(row.outcome) : WAY_OUT,
      target: elementId(edge.target),
      data: { key, wording: edge.relation_label ?? undefined, mark, hasTools: !!tools?.has(key), lane },
      ariaLabel: [route, row && `on ${row.outcome}`, mark && wordsFor(mark)].filter(Boolean).join(", "),
    };
  });
}
