import type { ComponentType } from "react";
import { createBrowserRouter } from "react-router";
import { Loading } from "@/ui";
import { Crash, NotFound } from "./Failures";
import { Layout } from "./Layout";
import { WorkflowLayout } from "./WorkflowLayout";

const page = (load: () => Promise<{ default: ComponentType }>) => ({
  lazy: async () => ({ Component: (await load()).default }),
});

const pages = [
  { index: true, ...page(() => import("@/library/LibraryPage")) },
  {
    path: "workflows/:id",
    Component: WorkflowLayout,
    children: [
      { index: true, ...page(() => import("@/editor/EditorPage")) },
      { path: "history", ...page(() => import("@/history/HistoryPage")) },
      { path: "runs", ...page(() => import("@/runs/RunsPage")) },
      { path: "reviews", ...page(() => import("@/reviews/ReviewsPage")) },
      { path: "rollout", ...page(() => import("@/rollouts/RolloutPage")) },
      { path: "data-sets", ...page(() => import("@/backtests/DataSetsPage")) },
    ],
  },
  { path: "runs/:id", ...page(() => import("@/runs/RunPage")) },
  { path: "inbox", ...page(() => import("@/runs/InboxPage")) },
  { path: "ask", ...page(() => import("@/ask/AskPage")) },
  { path: "assistant", ...page(() => import("@/chat/AssistantPage")) },
  { path: "apis", ...page(() => import("@/apis/ApisPage")) },
  { path: "admin/:section?", ...page(() => import("@/admin/AdminPage")) },
  { path: "*", Component: NotFound },
];

export const router = createBrowserRouter(
  [
    {
      Component: Layout,
      HydrateFallback: Loading,
      ErrorBoundary: Crash,
      children: [{ ErrorBoundary: Crash, children: pages }],
    },
  ],
  { basename: import.meta.env.BASE_URL },
);
