/** What can be read and written where the form is. It all comes from the server. */

import { useQuery, type UseQueryResult } from "@tanstack/react-query";
import { createContext, use, useEffect, type ReactNode } from "react";
import { api, data, messageOf, type Schemas } from "@/api";
import { Button, Notice } from "@/ui";
import { loadCodeEditor } from "@/ui/code/CodeEditor";
import { useEditor } from "../context";

export type PathEntry = Schemas["PathEntry"];
export type SourceList =
  "readable_sources" | "round_sources" | "step_output_sources" | "state_targets" | "rule_sources";
export type Moment = Schemas["FormulaRequest"]["moment"];

/** Where the expressions of a form are read. */
interface Place {
  workflowId: string;
  /** By default, the latest. */
  version?: number;
  nodeId?: string;
  isRule?: boolean;
  /** Its formulas have names that only a save can check, as those of an imported decision model do. */
  hasOwnNames?: boolean;
  /** Those of the saved version. */
  diagnostics?: Schemas["Diagnostic"][];
}

const Inventory = createContext<{
  place: Place;
  query: UseQueryResult<Schemas["AuthoringInventory"]>;
} | null>(null);
const Lists = createContext<{ lists?: SourceList[]; moment?: Moment }>({});

/** The lists that the pickers inside choose from, and when the formulas inside are read. */
export function Reading({
  lists,
  moment,
  children,
}: {
  lists?: SourceList[];
  moment?: Moment;
  children: ReactNode;
}) {
  const around = use(Lists);
  return <Lists value={{ lists: lists ?? around.lists, moment: moment ?? around.moment }}>{children}</Lists>;
}

/** At a node of the workflow that is being edited, or else in its output bindings. */
export function WithInventory({ nodeId, children }: { nodeId?: string; children: ReactNode }) {
  const { workflow_id: workflowId, version, canvas, diagnostics } = useEditor().saved;
  const node = canvas.nodes?.find(({ id }) => id === nodeId);
  return (
    <AtPlace
      place={{ workflowId, version, nodeId, diagnostics, hasOwnNames: !!node?.config?.dmn }}
      isThere={nodeId === undefined || !!node}
    >
      {children}
    </AtPlace>
  );
}

export function AtPlace({
  place,
  isThere = true,
  children,
}: {
  place: Place;
  isThere?: boolean;
  children: ReactNode;
}) {
  const { workflowId: workflow_id, version, nodeId } = place;
  useEffect(() => void loadCodeEditor(), []);
  const query = useQuery({
    queryKey: ["inventory", workflow_id, version, nodeId],
    queryFn: () =>
      data(
        api.GET("/workflows/{workflow_id}/contract", {
          params: { path: { workflow_id }, query: { version, node_id: nodeId } },
        }),
      ),
    enabled: isThere,
    placeholderData: (last) => last,
  });
  return (
    <Inventory value={{ place, query }}>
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
  return use(Inventory)?.query.data;
}

export function usePlace(): (Place & { moment?: Moment }) | undefined {
  const [place, { moment }] = [use(Inventory)?.place, use(Lists)];
  return place && { ...place, moment };
}

/** No `entries` while they load, or if they could not be had. */
export function useSources(): { entries?: PathEntry[]; hasFailed: boolean } {
  const { place, query } = use(Inventory) ?? {};
  const { lists = [place?.isRule ? "rule_sources" : "readable_sources"] } = use(Lists);
  const inventory = query?.error ? undefined : query?.data;
  return { entries: inventory && lists.flatMap((list) => inventory[list]), hasFailed: !!query?.error };
}
