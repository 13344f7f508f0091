import { Sparkles, SquarePen, Trash2 } from "lucide-react";
import { useLayoutEffect, useRef, useState } from "react";
import { api, messageOf, queryClient } from "@/api";
import { Confirm, Empty, IconButton, Loading, Notice, Select } from "@/ui";
import { Composer } from "./Composer";
import { TurnView } from "./TurnView";
import { chatsQuery, useConversation } from "./useConversation";

/** Closer than this to the end, in pixels, the log follows what is added. */
const NEAR_THE_END = 60;

export interface ConversationProps {
  /** The open workflow. */
  workflowId: string | undefined;
  chatId: string | undefined;
  /** The conversations to offer besides. */
  chats: { id: string; title: string | null }[];
  onChat: (chatId: string | undefined) => void;
  onSend?: () => void;
  onEdited: (workflowId: string) => void;
}

export function Conversation({ workflowId, chatId, chats, onChat, onSend, onEdited }: ConversationProps) {
  const { turns, doing, isLoading, isBusy, error, send, stop } = useConversation({
    chatId,
    workflowId,
    onStarted: onChat,
    onEdited,
  });
  const [isDeleting, setDeleting] = useState(false);
  const log = useRef<HTMLDivElement>(null);
  const follows = useRef(true);
  useLayoutEffect(() => {
    if (follows.current) log.current?.scrollTo({ top: log.current.scrollHeight });
  });

  async function remove(chat_id: string) {
    await api.DELETE("/assistant/conversations/{chat_id}", { params: { path: { chat_id } } });
    await queryClient.invalidateQueries(chatsQuery);
    onChat(undefined);
  }

  return (
    <>
      {chats.length > 0 && (
        <div className="row">
          <Select
            aria-label="Conversation"
            disabled={send.isPending}
            value={chatId ?? ""}
            onChange={({ target }) => onChat(target.value || undefined)}
          >
            <option value="">New conversation</option>
            {chats.map(({ id, title }) => (
              <option key={id} value={id}>
                {title ?? "Untitled"}
              </option>
            ))}
          </Select>
          {chatId && (
            <>
              <IconButton
                icon={SquarePen}
                label="Start a new conversation"
                disabled={send.isPending}
                onClick={() => onChat(undefined)}
              />
              <IconButton
                icon={Trash2}
                label="Delete this conversation"
                disabled={send.isPending}
                onClick={() => setDeleting(true)}
              />
            </>
          )}
        </div>
      )}
      <div
        ref={log}
        className="stack chat-log"
        role="log"
        aria-label="Messages"
        tabIndex={0}
        onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
          follows.current = scrollHeight - scrollTop - clientHeight < NEAR_THE_END;
        }}
      >
        {isLoading && <Loading />}
        {!isLoading && !turns.length && (
          <Empty icon={Sparkles} title={workflowId ? "What should change?" : "What shall we build?"}>
            The assistant edits the canvas as it talks. Each edit is a version that you can undo, and it never
            publishes.
          </Empty>
        )}
        {turns.map((turn) => (
          <TurnView
            key={`${chatId} ${turn.number}`}
            turn={turn}
            doing={doing}
            workflowId={workflowId}
            onEdited={onEdited}
          />
        ))}
      </div>
      {error && <Notice tone="danger">{messageOf(error)}</Notice>}
      <Composer
        isBusy={isBusy}
        onStop={() => chatId && stop.mutate()}
        onSend={(message, onTaken) => {
          follows.current = true;
          onSend?.();
          send.mutate({ message, onTaken });
        }}
      />
      {isDeleting && chatId && (
        <Confirm
          title="Delete this conversation?"
          action="Delete"
          onSubmit={() => remove(chatId)}
          onClose={() => setDeleting(false)}
        >
          The versions that it made stay.
        </Confirm>
      )}
    </>
  );
}
