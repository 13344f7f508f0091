import { queryOptions } from "@tanstack/react-query";
import { queryClient } from "./cache";
import { api, data } from "./client";
import type { Schemas } from "./types";

/** The latest version, or the given one. The key of every query about a workflow starts `["workflow", id]`. */
export function workflowQuery(id: string, version?: number) {
  return queryOptions({
    queryKey: ["workflow", id, "version", version ?? "latest"],
    queryFn: () =>
      data(
        api.GET("/workflows/{workflow_id}", {
          params: { path: { workflow_id: id }, query: { at_version: version } },
        }),
      ),
  });
}

/** Call after a write, so that every view of the workflow follows. */
export function refreshWorkflow(id: string): Promise<void> {
  return queryClient.invalidateQueries({ queryKey: ["workflow", id] });
}

export function restoreVersion(workflow_id: string, body: Schemas["RestoreRequest"]) {
  return data(api.POST("/workflows/{workflow_id}/restore", { params: { path: { workflow_id } }, body }));
}
