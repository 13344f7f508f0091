import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { api, data, type Schemas } from "@/api";

export type NodeType = Schemas["CatalogEntry"] & {
  /** Its category's number, which picks a colour. */
  hue: number;
};
export type Catalog = Map<string, NodeType>;
export type Outline = Schemas["Outline"];

function byType({ items }: { items: Schemas["CatalogEntry"][] }): Catalog {
  const categories = [...new Set(items.map((entry) => entry.category))];
  return new Map(items.map((entry) => [entry.type, { ...entry, hue: categories.indexOf(entry.category) }]));
}

export function useCatalog() {
  return useQuery({
    queryKey: ["catalog"],
    queryFn: () => data(api.GET("/catalog")),
    select: byType,
    staleTime: 60_000,
  });
}

export function useVocabulary() {
  return useQuery({
    queryKey: ["vocabulary"],
    queryFn: () => data(api.GET("/catalog/vocabulary")),
    staleTime: Infinity,
  }).data;
}

/** While another version's loads, the last one stays, so that the drawing does not flicker. */
export function useOutline(workflowId?: string, version?: number) {
  return useQuery({
    queryKey: ["outline", workflowId, version],
    queryFn: () =>
      data(
        api.GET("/workflows/{workflow_id}/outline", {
          params: { path: { workflow_id: workflowId ?? "" }, query: { version } },
        }),
      ),
    enabled: workflowId !== undefined,
    placeholderData: keepPreviousData,
  });
}
