import type { Schemas } from "@/api";
import type { Mark, Marks } from "@/graph";

export type Result = Schemas["Answer"]["results"][number];

const LIT: Mark = { tone: "highlighted" };

/** The nodes and edges that results and routes speak of, as far as this canvas has them. */
export function highlightsOf(
  canvas: Schemas["Canvas"],
  results: Result[],
  routes: Schemas["Route"][] = [],
): Marks {
  const hop = (source?: string, target?: string) => JSON.stringify([source, target]);
  const hops = new Set(
    routes.flatMap(({ node_ids: ids }) => ids.slice(1).map((id, index) => hop(ids[index], id))),
  );
  const idsOf = (kind: Result["kind"]) =>
    new Set(results.filter((each) => each.kind === kind).map(({ id }) => id));
  const edgeIds = idsOf("edge");
  const edges = (canvas.edges ?? []).filter(
    ({ id, source, target }) => edgeIds.has(id ?? "") || hops.has(hop(source, target)),
  );
  const nodeIds = new Set([...idsOf("node"), ...edges.flatMap(({ source, target }) => [source, target])]);
  const nodes = (canvas.nodes ?? []).filter(({ id }) => nodeIds.has(id));
  const lit = (parts: { id?: string | null }[]) => Object.fromEntries(parts.map(({ id }) => [id, LIT]));
  return { nodes: lit(nodes), edges: lit(edges) };
}

export const nodesIn = (marks: Marks) => Object.keys(marks.nodes ?? {});

export const routesOf = (answer: Schemas["Answer"]) =>
  (answer.paths ?? []).flatMap(({ paths_found }) => paths_found);
