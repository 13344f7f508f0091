import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import type { EditorHandle } from "@/editor/handle";
import { Assistant } from "./Assistant";
import { chatsQuery } from "./useConversation";

export function AssistantPanel({ workflowId, reload }: EditorHandle) {
  const [choice, setChoice] = useState<{ chatId: string | undefined }>();
  const chats = (useQuery(chatsQuery).data ?? []).filter(
    ({ id, workflow_id }) => workflow_id === workflowId || id === choice?.chatId,
  );
  const chatId = choice ? choice.chatId : chats[0]?.id;
  return (
    <Assistant
      workflowId={workflowId}
      chats={chats}
      chatId={chatId}
      onChat={(chosen) => setChoice({ chatId: chosen })}
      // A turn that edits another workflow would otherwise take the conversation off this one's list.
      onSend={() => setChoice({ chatId })}
      onEdited={(edited) => edited === workflowId && void reload()}
    />
  );
}
