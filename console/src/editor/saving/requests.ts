import { api, ApiError, data, messageOf, type Schemas } from "@/api";

export const MOST_OPERATIONS = 1000;

const of = (workflow_id: string) => ({ path: { workflow_id } });

export function sendEdits(workflowId: string, body: Schemas["EditRequest"]) {
  return data(api.POST("/workflows/{workflow_id}/edits", { params: of(workflowId), body }));
}

export function fetchLayout(workflowId: string) {
  return data(api.GET("/workflows/{workflow_id}/layout", { params: of(workflowId) }));
}

export function sendLayout(workflowId: string, body: Schemas["LayoutChange"]) {
  return data(api.PATCH("/workflows/{workflow_id}/layout", { params: of(workflowId), body }));
}

/** Whether the change may yet be saved as it is, once the person has said how. */
export function isSurmountable(error: unknown): error is ApiError {
  if (!(error instanceof ApiError)) return false;
  const isPassing = [0, 401, 408, 429].includes(error.status) || error.status >= 500;
  return (
    isPassing || ["merge_conflict", "merge_breaks", "in_use", "csrf_token_required"].includes(error.code)
  );
}

/** Without the numbers of operations, which the person never sees. */
export function refusalInWords(error: unknown): string {
  const faults = error instanceof ApiError ? error.problem.errors : undefined;
  return faults?.length ? faults.map(({ detail }) => detail).join(" ") : messageOf(error);
}
