import { allPages, api, ApiError, data, type Schemas } from "@/api";

export const MOST_OPERATIONS = 1000;

/** Whether this user wrote every version after that one. */
export async function isSoleWriter(
  user: string,
  workflow_id: string,
  after_version: number,
): Promise<boolean> {
  const changes = await allPages(async (cursor) => {
    const params = { path: { workflow_id }, query: { after_version, cursor } };
    const page = await data(api.GET("/workflows/{workflow_id}/changelog", { params }));
    return { data: { ...page, items: page.changes } };
  });
  return changes.every(({ written_by }) => written_by === user);
}

export function sendEdits(workflow_id: string, body: Schemas["EditRequest"]) {
  return data(api.POST("/workflows/{workflow_id}/edits", { params: { path: { workflow_id } }, body }));
}

/** Whether the change may yet be saved as it is, once the person has said how. */
export function isSurmountable(error: unknown): error is ApiError {
  if (!(error instanceof ApiError)) return false;
  const isPassing = [0, 401, 408, 429].includes(error.status) || error.status >= 500;
  return isPassing || ["version_conflict", "in_use", "csrf_token_required"].includes(error.code);
}
