import { keepPreviousData, queryOptions } from "@tanstack/react-query";
import { queryClient, workflowQuery, type Schemas } from "@/api";
import type { Mark, Marks } from "@/graph";
import { diffQuery } from "./queries";

type Canvas = Schemas["Canvas"];

/** Two versions, and one drawing that holds both. */
export interface Comparison {
  from: number;
  to: number;
  older: Canvas | undefined;
  newer: Canvas;
  diff: Schemas["Diff"];
  /** How many edges changed only in what the server words for them. The diff leaves those out. */
  reworded: number;
  union: Canvas;
  marks: Marks;
}

export function comparisonQuery(workflowId: string, from: number, to: number) {
  const canvasAt = async (version: number) =>
    (await queryClient.ensureQueryData(workflowQuery(workflowId, version))).canvas;
  return queryOptions({
    queryKey: ["comparison", workflowId, from, to],
    staleTime: Infinity,
    placeholderData: keepPreviousData, // the drawing stays up while the next one loads
    queryFn: async (): Promise<Comparison> => {
      const [whole, newer, older] = await Promise.all([
        queryClient.ensureQueryData(diffQuery(workflowId, from, to)),
        canvasAt(to),
        from ? canvasAt(from) : undefined,
      ]);
      const modified = authored(whole.edges.modified, older, newer);
      const diff = { ...whole, edges: { ...whole.edges, modified } };
      const reworded = whole.edges.modified.length - modified.length;
      const union = {
        ...newer,
        nodes: [...(newer.nodes ?? []), ...diff.nodes.removed],
        edges: [...(newer.edges ?? []), ...diff.edges.removed],
      };
      return {
        from,
        to,
        older,
        newer,
        diff,
        reworded,
        union,
        marks: { nodes: marksOf(diff.nodes), edges: marksOf(diff.edges) },
      };
    },
  });
}

function marksOf({ added, removed, modified }: Schemas["NodeChanges" | "EdgeChanges"]): Record<string, Mark> {
  const marked = (parts: { id?: string | null }[], tone: Mark["tone"]) =>
    parts.map(({ id }) => [id, { tone }]);
  return Object.fromEntries([
    ...marked(added, "added"),
    ...marked(removed, "removed"),
    ...marked(modified, "changed"),
  ]);
}

/** Without the wording that follows from the nodes, which would repeat each of their changes. */
function authored(edges: Schemas["Modified"][], ...canvases: (Canvas | undefined)[]): Schemas["Modified"][] {
  const derived = canvases.map((canvas) => new Map(canvas?.edges?.map((edge) => [edge.id, edge.derived])));
  const follows = (id: string, field = "") =>
    field !== "outcome" && derived.every((marks) => marks.get(id)?.[field]);
  return edges
    .map(({ id, changes }) => ({
      id,
      changes: changes.filter(({ pointer }) => !follows(id, pointer.split("/")[1])),
    }))
    .filter(({ changes }) => changes.length > 0);
}

/** The nodes that a diff touches, by themselves or by an edge. */
export function touchedNodes({ union, marks }: Comparison): string[] {
  const edges = (union.edges ?? []).filter(({ id }) => Object.hasOwn(marks.edges ?? {}, id ?? ""));
  return [...Object.keys(marks.nodes ?? {}), ...edges.flatMap(({ source, target }) => [source, target])];
}
