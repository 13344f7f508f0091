import { queryOptions } from "@tanstack/react-query";
import { allPages, api, queryClient } from "@/api";

const after = (cursor?: string) => ({ params: { query: { cursor, limit: 1000 } } });

function listing<Item>(name: string, page: Parameters<typeof allPages<Item>>[0]) {
  return queryOptions({ queryKey: ["admin", name], queryFn: () => allPages(page) });
}

export const usersQuery = listing("users", (cursor) => api.GET("/users", after(cursor)));
export const keysQuery = listing("keys", (cursor) => api.GET("/keys", after(cursor)));
export const secretsQuery = listing("secrets", (cursor) => api.GET("/secrets", after(cursor)));
export const scrubsQuery = listing("scrubs", (cursor) => api.GET("/scrubs", after(cursor)));
export const modelsQuery = listing("models", (cursor) => api.GET("/models", after(cursor)));

/** Makes a change, then reloads the lists, and the identity, as admins can change their own rights. */
export async function change<Reply>(call: Promise<Reply>): Promise<Reply> {
  const reply = await call;
  await queryClient.invalidateQueries();
  return reply;
}
