/** What can be read and written where the form is. It all comes from the server. */

import { useQuery, type UseQueryResult } from "@tanstack/react-query";
import { createContext, use, type ReactNode } from "react";
import { api, data, messageOf, type Schemas } from "@/api";
import { Button, Notice } from "@/ui";
import { useEditor } from "../context";

export type PathEntry = Schemas["PathEntry"];
export type SourceList = "readable_sources" | "round_sources" | "step_output_sources" | "state_targets";

const Inventory = createContext<UseQueryResult<Schemas["AuthoringInventory"]> | null>(null);

/** The lists that the pickers inside choose from. */
export const SourceLists = createContext<SourceList[]>(["readable_sources"]);

export function WithInventory({ nodeId, children }: { nodeId?: string; children: ReactNode }) {
  const { workflow_id, version, canvas } = useEditor().saved;
  const query = useQuery({
    queryKey: ["inventory", workflow_id, version, nodeId],
    queryFn: () =>
      data(
        api.GET("/workflows/{workflow_id}/contract", {
          params: { path: { workflow_id }, query: { version, node_id: nodeId } },
        }),
      ),
    enabled: nodeId === undefined || !!canvas.nodes?.some((node) => node.id === nodeId),
    placeholderData: (last) => last,
  });
  return (
    <Inventory value={query}>
      {query.error && (
        <Notice
          tone="warning"
          title="Choices are unavailable"
          action={
            <Button size="small" onClick={() => void query.refetch()}>
              Retry
            </Button>
          }
        >
          {messageOf(query.error)} You can still mend a binding by typing its path.
        </Notice>
      )}
      {children}
    </Inventory>
  );
}

export function useInventory() {
  return use(Inventory)?.data;
}

/** No `entries` while they load, or if they could not be had. */
export function useSources(): { entries?: PathEntry[]; hasFailed: boolean } {
  const [query, lists] = [use(Inventory), use(SourceLists)];
  const inventory = query?.error ? undefined : query?.data;
  return { entries: inventory && lists.flatMap((list) => inventory[list]), hasFailed: !!query?.error };
}
