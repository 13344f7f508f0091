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
  /** How many edges changed in what the server words for them, or in how they are drawn. */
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
      const [diff, newer, older] = await Promise.all([
        queryClient.ensureQueryData(diffQuery(workflowId, from, to)),
        canvasAt(to),
        from ? canvasAt(from) : undefined,
      ]);
      const reworded = diff.reworded?.length ?? 0;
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
        marks: { nodes: marksOf(diff.nodes, diff.nodes.renamed), edges: marksOf(diff.edges) },
      };
    },
  });
}

function marksOf(
  { added, removed, modified }: Schemas["NodeChanges" | "EdgeChanges"],
  renamed: Schemas["Renamed"][] = [],
): Record<string, Mark> {
  const marked = (parts: { id?: string | null }[], tone: Mark["tone"]) =>
    parts.map(({ id }) => [id, { tone }]);
  return Object.fromEntries([
    ...marked(added, "added"),
    ...marked(removed, "removed"),
    ...marked([...modified, ...renamed], "changed"),
  ]);
}

/** The nodes that a diff touches, by themselves or by an edge. */
export function touchedNodes({ union, marks }: Comparison): string[] {
  const edges = (union.edges ?? []).filter(({ id }) => Object.hasOwn(marks.edges ?? {}, id ?? ""));
  return [...Object.keys(marks.nodes ?? {}), ...edges.flatMap(({ source, target }) => [source, target])];
}
