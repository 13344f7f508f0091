import { queryOptions } from "@tanstack/react-query";
import { api, data } from "@/api";

export function statisticsQuery(workflow_id: string) {
  return queryOptions({
    queryKey: ["runs", workflow_id, "statistics"],
    queryFn: () =>
      data(api.GET("/workflows/{workflow_id}/statistics", { params: { path: { workflow_id } } })),
  });
}
