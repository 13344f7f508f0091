import "@/ui/styles/index.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { RouterProvider } from "react-router/dom";
import { queryClient } from "@/api";
import { router } from "@/app/routes";
import { Toasts } from "@/ui";
import { actOnce } from "@/ui/once";

const root = document.getElementById("root");
if (!root) throw new Error("The page has no #root.");

actOnce();
createRoot(root).render(
  <StrictMode>
    <QueryClientProvider client={queryClient}>
      <RouterProvider router={router} />
      <Toasts />
    </QueryClientProvider>
  </StrictMode>,
);
