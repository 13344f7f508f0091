/** What each node looks like. Sizes are worked out here and never measured, so nothing waits for the browser. */

import { groupBy, own, titleOf, type Canvas, type CanvasEdge, type CanvasNode, type Point } from "./model";
import type { Catalog, Outline } from "./queries";

export const CARD = { width: 224, header: 56, row: 26, line: 15 };
const NOTE_HEIGHT = 120;
const ROWS_PADDING = 6;
const LETTERS_IN_A_LINE = 29;
const MOST_LINES = 3;

export const linesFor = (rule = "") => Math.min(MOST_LINES, Math.ceil(rule.length / LETTERS_IN_A_LINE));

export interface Face {
  title: string;
  typeName: string;
  summary: string;
  kind: string;
  icon?: string;
  hue?: number;
  /** The outcomes that have a row and a handle of their own. */
  rows: { outcome: string; reason?: string; rule?: string; top: number; height: number }[];
  hasWayIn: boolean;
  /** For edges that any success takes. */
  hasWayOut: boolean;
}

export interface Shape {
  id: string;
  parent?: string;
  position?: Point;
  /** A container's, without the room for its nodes. */
  height: number;
  face: Face;
}

export function shapesOf(canvas: Canvas, catalog?: Catalog, outline?: Outline): Shape[] {
  const { nodes = [], edges = [] } = canvas;
  const leaving = groupBy(edges, (edge) => edge.source);
  const targets = new Set(edges.map((edge) => edge.target));
  const parents = soundParents(nodes);
  const holders = new Set(parents.values());

  return nodes.map((node) => {
    const [type, known] = [catalog?.get(node.type), own(outline?.nodes, node.id)];
    const kind = holders.has(node.id) ? "container" : (type?.kind ?? "unknown");
    const outcomes = known?.outcomes ?? type?.outcomes ?? [];
    const waysOut = leaving.get(node.id) ?? [];
    const rows = rowsOf(outcomes, waysOut);
    const leadsOn = !["end", "exit", "note"].includes(kind) && outcomes.length < 2;
    let bottom = CARD.header;
    const face: Face = {
      title: kind === "note" && type ? node.label || type.name : titleOf(node),
      typeName: type?.name ?? node.type,
      summary:
        node.description || known?.caption || (kind === "end" && outcomes[0] ? `Ends as ${outcomes[0]}` : ""),
      kind,
      icon: type?.icon,
      hue: type?.hue,
      rows: rows.map((outcome) => {
        const rule = own(known?.outcome_captions, outcome);
        const [top, height] = [bottom, CARD.row + linesFor(rule) * CARD.line];
        bottom += height;
        return { outcome, reason: own(known?.outcome_reasons, outcome), rule, top, height };
      }),
      hasWayIn: !["entry", "note"].includes(kind) || targets.has(node.id),
      hasWayOut: leadsOn || waysOut.some((edge) => !edge.outcome || !rows.includes(edge.outcome)),
    };
    const height = kind === "note" ? NOTE_HEIGHT : bottom + (rows.length && ROWS_PADDING);
    return { id: node.id, parent: parents.get(node.id), position: node.position ?? undefined, height, face };
  });
}

function rowsOf(outcomes: string[], waysOut: CanvasEdge[]): string[] {
  const others = waysOut.flatMap(({ outcome }) => (outcome && !outcomes.includes(outcome) ? [outcome] : []));
  return [...new Set([...(outcomes.length > 1 ? outcomes : []), ...others])];
}

/** A draft may name a parent that is missing, or one that it is itself around. Such a node is drawn outside. */
function soundParents(nodes: CanvasNode[]): Map<string, string> {
  const ids = new Set(nodes.map((node) => node.id));
  const parents = new Map<string, string>();
  for (const { id, parent } of nodes) {
    let above = parent ?? undefined;
    while (above !== undefined && above !== id) above = parents.get(above);
    if (parent && ids.has(parent) && above !== id) parents.set(id, parent);
  }
  return parents;
}
