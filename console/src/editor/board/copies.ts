/** Copies of nodes: for the clipboard, so that they can go to another workflow or tab, and for duplicating. */

import { parseJson } from "@/api/json";
import { absolute, boundsOf, freeSpot, lineage, type Rect } from "@/graph/layout";
import { own, titleOf, type Canvas, type CanvasEdge, type CanvasNode } from "@/graph/model";
import { count } from "@/ui";
import { isFields } from "@/ui/schema-form/schema";
import type { Editor } from "../context";
import { rowsOf } from "../forms/fields";
import type { Change, Operation } from "../saving/change";
import { freeName } from "../values";
import type { Place } from "./changes";

type Field = Extract<Operation, { op: "add_variable" }>;

export interface Clip {
  edgewise: "nodes";
  /** The outermost have no parent, and their positions are within `size`. */
  nodes: CanvasNode[];
  edges: CanvasEdge[];
  size: Pick<Rect, "width" | "height">;
  /** The inputs and state that they use. */
  fields: Field[];
  /** The workflow's outcomes that they end with. */
  outcomes: string[];
  /** The nodes that they read, but that were not copied. */
  sources: Pick<CanvasNode, "id" | "type" | "label">[];
}

/** A container takes the nodes inside it along. */
export function clipOf({ layout, outline }: Editor, canvas: Canvas, ids: string[]): Clip {
  const isTaken = (id?: string) => lineage(layout, id).some((box) => ids.includes(box.id));
  const taken = (canvas.nodes ?? []).filter(({ id }) => isTaken(id));
  const isOutermost = (id: string) => !isTaken(layout.get(id)?.parent);
  const { x, y, ...size } = boundsOf(
    taken.filter(({ id }) => isOutermost(id)).map(({ id }) => absolute(layout, id)),
  );
  const nodes = taken.map((node): CanvasNode => {
    const { parent, parentId, sorts_as, ...free } = node;
    const [at, box] = [absolute(layout, node.id), layout.get(node.id)];
    return isOutermost(node.id)
      ? { ...free, position: { x: at.x - x, y: at.y - y } }
      : { ...node, position: box && { x: box.x, y: box.y } };
  });

  const paths = taken.flatMap(({ id, writes = {} }) => [
    ...(own(outline?.nodes, id)?.reads ?? []),
    ...Object.keys(writes),
  ]);
  const isUsed = (root: string, name: string) =>
    [`${root}.${name}`, `${root}[${JSON.stringify(name)}]`].some((start) =>
      paths.some((path) => path.startsWith(start) && /^($|[.[])/.test(path.slice(start.length))),
    );
  return {
    edgewise: "nodes",
    nodes,
    edges: (canvas.edges ?? []).filter(({ source, target }) => isTaken(source) && isTaken(target)),
    size,
    fields: (["input", "state"] as const).flatMap((scope) =>
      rowsOf(canvas.contract?.[scope])
        .filter(({ name }) => isUsed(scope, name))
        .map(({ name, schema, required }): Field => ({ op: "add_variable", scope, name, schema, required })),
    ),
    outcomes: taken.flatMap(
      ({ id }) => (layout.get(id)?.face.kind === "end" && own(outline?.nodes, id)?.outcomes) || [],
    ),
    sources: (canvas.nodes ?? [])
      .filter(({ id }) => !isTaken(id) && isUsed("nodes", id))
      .map(({ id, type, label }) => ({ id, type, label })),
  };
}

/** Undefined for any other text. The server judges the nodes themselves. */
export function readClip(text: string): Clip | undefined {
  try {
    const clip = parseJson(text) as Clip;
    const lists = [clip.nodes, clip.edges, clip.fields, clip.sources];
    const isWhole =
      lists.every((list) => list.every(isFields)) && Array.isArray(clip.outcomes) && isFields(clip.size);
    const areNodes = clip.nodes.every((node) =>
      [node.id, node.type, titleOf(node)].every((each) => typeof each === "string"),
    );
    return clip.edgewise === "nodes" && isWhole && areNodes ? clip : undefined;
  } catch {
    return undefined;
  }
}

export function lackingFields({ fields }: Clip, { contract }: Canvas): Field[] {
  return fields.filter(
    ({ scope = "input", name }) => !rowsOf(contract?.[scope]).some((row) => row.name === name),
  );
}

/** At or below `wish`. `latest` gives the clip again once the edits before this one are saved. */
export function pasting(
  { canvas: shown, layout }: Editor,
  verb: string,
  latest: (canvas: Canvas) => Clip,
  wish: Place,
) {
  const first = latest(shown);
  const { parent } = wish;
  const at = freeSpot(
    { ...wish, ...first.size },
    [...layout.values()].filter((box) => box.parent === parent),
  );

  const used = new Set([...layout.keys(), ...first.sources.map(({ id }) => id)]);
  function take(stem: string) {
    const id = freeName(stem, used);
    used.add(id);
    return id;
  }
  const newIds = new Map(first.nodes.map(({ id }) => [id, take(id)]));
  // Here its id may be an unrelated node's. The copy must then report an error, and not read that.
  for (const { id, type, label } of first.sources) {
    const namesake = shown.nodes?.find((node) => node.id === id);
    if (namesake && (namesake.type !== type || namesake.label !== label))
      newIds.set(id, take(`${id}_not_copied`));
  }

  const outermost = first.nodes.filter((node) => !node.parent);
  const [only] = outermost.length === 1 ? outermost : [];
  const change: Change = {
    label: `${verb} ${only ? titleOf(only) : count(outermost.length, "node")}`,
    operations(canvas) {
      const clip = latest(canvas);
      const titles = new Set(canvas.nodes?.map(titleOf));
      const nodes = clip.nodes.map((node) => {
        const label = node.label && freeName(node.label, titles, " ");
        if (label) titles.add(label);
        const { x = 0, y = 0 } = node.position ?? {};
        return { ...node, label, position: node.parent ? node.position : { x: at.x + x, y: at.y + y } };
      });
      const declared = canvas.contract?.outcomes ?? [];
      const outcomes = [...new Set([...declared, ...clip.outcomes])];
      return [
        ...lackingFields(clip, canvas).map((field): Field => ({ ...field, op: "add_variable" })),
        ...(outcomes.length > declared.length ? [{ op: "set_outcomes" as const, outcomes }] : []),
        { op: "add_copies", nodes, edges: clip.edges, new_ids: Object.fromEntries(newIds), parent },
      ];
    },
  };
  return { change, firstId: outermost[0] && newIds.get(outermost[0].id) };
}
