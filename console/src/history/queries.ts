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

/** Version 0 is the empty canvas. */
export function diffQuery(workflow_id: string, from_version: number, to_version: number) {
  const params = { path: { workflow_id }, query: { from_version, to_version } };
  return queryOptions({
    queryKey: ["diff", workflow_id, from_version, to_version],
    staleTime: Infinity,
    queryFn: async () => {
      const diff = await data(api.GET("/workflows/{workflow_id}/diff", { params }));
      if (typeof diff === "string") throw new Error("The diff came as a drawing, which was not asked for.");
      return diff;
    },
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
