import { queryOptions } from "@tanstack/react-query";
import { api, data, queryClient } from "@/api";

export const apisQuery = queryOptions({
  queryKey: ["catalog", "apis"],
  queryFn: async () => (await data(api.GET("/catalog/openapi"))).items,
});

/** Any workflow's findings may have changed with the catalog. */
export const refreshCatalog = () => queryClient.invalidateQueries();
