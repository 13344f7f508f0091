/** What other parts of the console add to the editor. */

import { MessageCircleQuestion, Sparkles } from "lucide-react";
import type { ComponentType } from "react";
import { useWorkflow } from "@/app/WorkflowLayout";
import { AskPanel } from "@/ask/AskPanel";
import { mainLineOnly } from "@/branches/MainLineOnly";
import { AssistantPanel } from "@/chat/AssistantPanel";
import { EdgeHistory } from "@/history/EdgeHistory";
import { PublishButton } from "@/history/publish/PublishButton";
import { RunButton } from "@/runs/RunButton";
import type { EditorHandle, EditorPanel } from "./handle";

function RunAction({ version, settled }: EditorHandle) {
  return <RunButton workflow={useWorkflow()} version={version} settled={settled} />;
}

/** Each has a button in the toolbar, and opens beside the canvas. */
export const panels: EditorPanel[] = [
  { id: "ask", title: "Ask", icon: MessageCircleQuestion, Panel: mainLineOnly(AskPanel) },
  { id: "assistant", title: "Assistant", icon: Sparkles, Panel: mainLineOnly(AssistantPanel) },
];

/** In the workflow's header. */
export const actions: ComponentType<EditorHandle>[] = [RunAction, PublishButton];

/** At the foot of an edge's inspector. */
export const edgeSections: ComponentType<EditorHandle & { edgeId: string }>[] = [EdgeHistory];
