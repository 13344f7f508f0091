import { queryOptions } from "@tanstack/react-query";
import { allPages, api, data } from "@/api";

/** Oldest first. */
export function changelogQuery(workflow_id: string) {
  return queryOptions({
    queryKey: ["workflow", workflow_id, "changelog"],
    queryFn: () =>
      allPages(async (cursor) => {
        const params = { path: { workflow_id }, query: { cursor } };
        const page = await data(api.GET("/workflows/{workflow_id}/changelog", { params }));
        return { data: { ...page, items: page.changes } };
      }),
  });
}

export function publicationsQuery(workflow_id: string) {
  return queryOptions({
    queryKey: ["workflow", workflow_id, "publications"],
    queryFn: () =>
      allPages((cursor) =>
        api.GET("/workflows/{workflow_id}/publications", {
          params: { path: { workflow_id }, query: { cursor } },
        }),
      ),
  });
}

/** Oldest first. */
export function rolloutsQuery(workflow_id: string) {
  return queryOptions({
    queryKey: ["workflow", workflow_id, "rollouts"],
    queryFn: () =>
      allPages((cursor) =>
        api.GET("/workflows/{workflow_id}/rollouts", {
          params: { path: { workflow_id }, query: { cursor } },
        }),
      ),
  });
}

/** With no versions, on a branch, it is all that a merge would bring. */
export async function fetchDiff(workflow_id: string, query?: { from_version: number; to_version: number }) {
  const diff = await data(
    api.GET("/workflows/{workflow_id}/diff", { params: { path: { workflow_id }, query } }),
  );
  if (typeof diff === "string") throw new Error("The diff came as a drawing, which was not asked for.");
  return diff;
}

/** Version 0 is the empty canvas. */
export function diffQuery(workflow_id: string, from_version: number, to_version: number) {
  return queryOptions({
    queryKey: ["diff", workflow_id, from_version, to_version],
    staleTime: Infinity,
    queryFn: () => fetchDiff(workflow_id, { from_version, to_version }),
  });
}

/** Oldest first. */
export function edgeVersionsQuery(workflow_id: string, edge_id: string) {
  return queryOptions({
    queryKey: ["workflow", workflow_id, "edge-versions", edge_id],
    queryFn: () =>
      allPages(async (cursor) => {
        const params = { path: { workflow_id, edge_id }, query: { cursor } };
        const page = await data(api.GET("/workflows/{workflow_id}/relations/{edge_id}/versions", { params }));
        return { data: { ...page, items: page.versions } };
      }),
  });
}
