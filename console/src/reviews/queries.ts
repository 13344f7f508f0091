import { queryOptions } from "@tanstack/react-query";
import { allPages, api, data, mainOf, refreshWorkflow } from "@/api";

export const requestPath = (line: string, number: number) =>
  `/workflows/${mainOf(line)}/reviews?request=${number}`;

export function policyQuery(line: string) {
  const workflow_id = mainOf(line);
  return queryOptions({
    queryKey: ["workflow", workflow_id, "review-policy"],
    queryFn: () =>
      data(api.GET("/workflows/{workflow_id}/review-policy", { params: { path: { workflow_id } } })),
  });
}

/** Newest first. */
export function requestsQuery(line: string) {
  const workflow_id = mainOf(line);
  return queryOptions({
    queryKey: ["workflow", workflow_id, "change-requests"],
    queryFn: () =>
      allPages((cursor) =>
        api.GET("/workflows/{workflow_id}/change-requests", {
          params: { path: { workflow_id }, query: { cursor } },
        }),
      ),
  });
}

function fetchRequest(workflow_id: string, number: number, evidence: boolean) {
  const params = { path: { workflow_id, number }, query: { evidence } };
  return data(api.GET("/workflows/{workflow_id}/change-requests/{number}", { params }));
}

/** Without its evidence, which takes seconds. */
export function requestQuery(workflow_id: string, number: number) {
  return queryOptions({
    queryKey: ["workflow", workflow_id, "change-requests", number],
    gcTime: 0,
    queryFn: () => fetchRequest(workflow_id, number, false),
  });
}

export function evidenceQuery(workflow_id: string, number: number, revision: string, live: number) {
  return queryOptions({
    queryKey: ["evidence", workflow_id, number, revision, live],
    gcTime: 0,
    queryFn: async () => {
      const request = await fetchRequest(workflow_id, number, true);
      if (request.revision === revision && request.evidence) return request.evidence;
      void refreshWorkflow(workflow_id);
      throw new Error("It has just been edited.");
    },
  });
}
