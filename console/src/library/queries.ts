import { keepPreviousData, queryOptions } from "@tanstack/react-query";
import { allPages, api, ApiError, data, queryClient, type Schemas } from "@/api";

export type Summary = Schemas["WorkflowSummary"];

/** The last changed first. */
export function libraryQuery(archived: boolean) {
  return queryOptions({
    queryKey: ["library", "list", archived],
    queryFn: () =>
      allPages((cursor) => api.GET("/workflows", { params: { query: { archived, cursor, limit: 1000 } } })),
    select: (workflows) => workflows.toSorted((a, b) => b.updated_at.localeCompare(a.updated_at)),
  });
}

export function meaningQuery(query: string) {
  return queryOptions({
    queryKey: ["library", "search", query],
    queryFn: ({ signal }) =>
      data(api.POST("/query", { body: { query, search_type: "workflows", top_k: 24 }, signal })),
    placeholderData: keepPreviousData,
    // What was saved a moment ago turns up once it has been indexed.
    refetchInterval: ({ state: { data: answer, error } }) =>
      ((error instanceof ApiError && error.code === "index_behind") ||
        answer?.warnings?.some(({ code }) => code === "index_behind")) &&
      2000,
  });
}

export function refreshLibrary(): Promise<void> {
  return queryClient.invalidateQueries({ queryKey: ["library"] });
}
