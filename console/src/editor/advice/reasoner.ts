import { api, data, type Schemas } from "@/api";

export function reason(workflowId: string, body: Schemas["StoredReasonRequest"]) {
  return data(
    api.POST("/workflows/{workflow_id}/reason", { params: { path: { workflow_id: workflowId } }, body }),
  );
}

export function sendFeedback(
  workflowId: string,
  verdict: "accepted" | "rejected",
  edges: Schemas["JudgedEdge"][],
) {
  const body = { [verdict]: edges.map(({ source, target }) => ({ source, target })) };
  return api.POST("/workflows/{workflow_id}/feedback", {
    params: { path: { workflow_id: workflowId } },
    body,
  });
}
