import { queryOptions } from "@tanstack/react-query";
import { createContext, use } from "react";
import { IDENTITY_KEY, queryClient } from "./cache";
import { api, data } from "./client";
import { ApiError } from "./problems";
import type { Schemas } from "./types";

export type Identity = Schemas["Identity"];
export type Role = Identity["role"];

/** What each role adds to those before it. The type holds it to the contract. */
export const RIGHTS: Record<Role, string> = {
  viewer: "Read, search and ask for suggestions",
  runner: "Run published versions; answer and control runs",
  editor: "Edit, import, publish and archive workflows, and run any version",
  admin: "Manage users, keys, secrets and models",
};
export const ROLES = Object.keys(RIGHTS) as Role[];

/** Null while nobody is signed in. */
export const identityQuery = queryOptions({
  queryKey: IDENTITY_KEY,
  staleTime: Infinity,
  queryFn: () =>
    data(api.GET("/me")).catch((error: unknown) => {
      if (error instanceof ApiError && error.status === 401) return null;
      throw error;
    }),
});

export async function signIn(body: Schemas["LoginRequest"]): Promise<void> {
  await api.POST("/login", { body });
  await queryClient.cancelQueries(identityQuery); // one on its way was asked without the cookie
  await queryClient.fetchQuery({ ...identityQuery, staleTime: 0 });
  void queryClient.refetchQueries({ type: "active", predicate: (query) => query.state.status === "error" });
}

export async function signOut(): Promise<void> {
  await api.POST("/logout");
  location.assign(import.meta.env.BASE_URL); // a new page holds nothing of the last person's
}

export const IdentityContext = createContext<Identity | null>(null);

export function useIdentity(): Identity {
  const identity = use(IdentityContext);
  if (!identity) throw new Error("Only pages behind the sign-in have an identity.");
  return identity;
}

/** Whether the person has this role or a higher one. */
export function useCan(role: Role): boolean {
  return ROLES.indexOf(useIdentity().role) >= ROLES.indexOf(role);
}
