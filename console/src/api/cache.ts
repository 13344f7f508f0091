import { QueryClient } from "@tanstack/react-query";
import { ApiError } from "./problems";

export const IDENTITY_KEY = ["identity"];

const mayPass = (error: Error) => error instanceof ApiError && [0, 429, 503].includes(error.status);

export const queryClient = new QueryClient({
  defaultOptions: {
    // Edgewise often runs on this very machine, where it matters not whether the browser is online.
    queries: {
      networkMode: "always",
      refetchOnWindowFocus: false,
      retry: (failures, error) => failures < 1 && mayPass(error),
    },
    mutations: { networkMode: "always" },
  },
});
