import { queryOptions } from "@tanstack/react-query";
import { allPages, api, lineOf, mainOf, refreshWorkflow } from "@/api";

export function branchesQuery(line: string) {
  const workflow_id = mainOf(line);
  return queryOptions({
    queryKey: ["workflow", workflow_id, "branches"],
    queryFn: () =>
      allPages((cursor) =>
        api.GET("/workflows/{workflow_id}/branches", {
          params: { path: { workflow_id }, query: { cursor } },
        }),
      ),
  });
}

export const pathOf = (workflowId: string, branch?: string | null) =>
  `/workflows/${lineOf(workflowId, branch)}`;

export const refreshBoth = (workflowId: string, branch: string) =>
  Promise.all([refreshWorkflow(mainOf(workflowId)), refreshWorkflow(lineOf(workflowId, branch))]);
