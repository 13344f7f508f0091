import { keepPreviousData, queryOptions } from "@tanstack/react-query";
import { lineOf, mainOf, queryClient, workflowQuery, type Schemas } from "@/api";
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
  return queryOptions({
    queryKey: ["comparison", workflowId, from, to],
    staleTime: Infinity,
    placeholderData: keepPreviousData, // the drawing stays up while the next one loads
    queryFn: async () =>
      compared(workflowId, await queryClient.ensureQueryData(diffQuery(workflowId, from, to))),
  });
}

/** Fetches the two canvases of a diff, of which either may be a branch's. */
export async function compared(workflowId: string, diff: Schemas["Diff"]): Promise<Comparison> {
  const { from_version: from, to_version: to } = diff;
  const line = lineOf(workflowId, diff.branch);
  const canvasAt = async (id: string, version: number) =>
    (await queryClient.ensureQueryData(workflowQuery(id, version))).canvas;
  const [newer, older] = await Promise.all([
    canvasAt(line, to),
    from ? canvasAt(diff.from_branch ? mainOf(line) : line, from) : undefined,
  ]);
  const union = {
    ...newer,
    nodes: [...(newer.nodes ?? []), ...diff.nodes.removed],
    edges: [...(newer.edges ?? []), ...diff.edges.removed],
  };
  const marks = { nodes: marksOf(diff.nodes, diff.nodes.renamed), edges: marksOf(diff.edges) };
  return { from, to, older, newer, diff, reworded: diff.reworded?.length ?? 0, union, marks };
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
