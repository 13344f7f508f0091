import { queryOptions, useMutation, useQuery } from "@tanstack/react-query";
import { useEffect, useRef, useState } from "react";
import { allPages, api, data, queryClient, readEvents, type Schemas } from "@/api";

export type Turn = Schemas["Turn"];

export const chatsQuery = queryOptions({
  queryKey: ["chats"],
  queryFn: async () => (await data(api.GET("/assistant/conversations"))).items,
});

function turnsQuery(chat_id: string) {
  return queryOptions({
    queryKey: ["chat", chat_id],
    queryFn: () =>
      allPages((cursor) =>
        api.GET("/assistant/conversations/{chat_id}/turns", {
          params: { path: { chat_id }, query: { cursor } },
        }),
      ),
  });
}

function after(turn: Turn, event: Schemas["TurnEvent"]): Turn {
  if (event.type === "text") return { ...turn, reply: `${turn.reply ?? ""}${event.text}` };
  return event.tool ? { ...turn, tools: [...(turn.tools ?? []), event.tool] } : turn;
}

function refresh(chatId: string) {
  const keys = [turnsQuery(chatId).queryKey, ["drafts"], chatsQuery.queryKey];
  return Promise.all(keys.map((queryKey) => queryClient.invalidateQueries({ queryKey })));
}

const withTurn = (turns: Turn[], turn: Turn) => [
  ...turns.filter(({ number }) => number !== turn.number),
  turn,
];

interface Options {
  chatId: string | undefined;
  /** The open workflow, which each message is about. */
  workflowId: string | undefined;
  onStarted: (chatId: string) => void;
  onEdited: (workflowId: string) => void;
}

export function useConversation(options: Options) {
  const { chatId, workflowId } = options;
  const [live, setLive] = useState<{ turn: Turn; doing?: string }>();
  const [lastHeard, setLastHeard] = useState<{ chatId: string; turn: Turn }>();
  const [failure, setFailure] = useState<{ chatId: string | undefined; error: Error }>();
  const stored = useQuery({
    ...turnsQuery(chatId ?? ""),
    enabled: !!chatId,
    // A turn goes on when its page is closed or its stream breaks, and is then followed by asking.
    refetchInterval: ({ state }) => !live && state.data?.at(-1)?.status === "running" && 1000,
  });

  const latest = useRef(options);
  useEffect(() => {
    latest.current = options;
  });
  const hangUp = useRef<AbortController>(null);
  useEffect(() => () => hangUp.current?.abort(), []);

  const unwatched = stored.data?.at(-1)?.status === "running" && !live;
  const lastEdit = stored.data?.at(-1)?.edits?.at(-1);
  const polledChat = useRef<string>(undefined);
  useEffect(() => {
    if (chatId && polledChat.current === chatId) {
      if (lastEdit) latest.current.onEdited(lastEdit.workflow_id);
      if (!unwatched) void refresh(chatId);
    }
    polledChat.current = unwatched ? chatId : undefined;
  }, [chatId, unwatched, lastEdit]);

  async function start(): Promise<string> {
    const chat = await data(api.POST("/assistant/conversations", { body: { workflow_id: workflowId } }));
    queryClient.setQueryData(turnsQuery(chat.id).queryKey, []);
    latest.current.onStarted(chat.id);
    return chat.id;
  }

  // A failure is shown only in the conversation where it happened, and until the next attempt.
  const reporting = {
    onMutate: () => setFailure(undefined),
    onError: (error: Error) => setFailure({ chatId: latest.current.chatId, error }),
  };

  const send = useMutation({
    ...reporting,
    async mutationFn({ message, onTaken }: { message: Schemas["MessageRequest"]; onTaken: () => void }) {
      const chat_id = chatId ?? (await start());
      const { signal } = (hangUp.current = new AbortController());
      const params = { path: { chat_id } };
      const call = api.POST("/assistant/conversations/{chat_id}/messages", {
        params,
        body: { ...message, workflow_id: workflowId },
        parseAs: "stream",
        signal,
      });
      let turn: Turn | undefined;
      try {
        for await (const { data: event } of readEvents<Schemas["TurnEvent"]>(call)) {
          if (event.type === "turn_started") {
            onTaken();
            void queryClient.invalidateQueries(chatsQuery); // a first message gives the conversation its title
          }
          if (event.workflow_id) latest.current.onEdited(event.workflow_id);
          turn = event.turn ?? (turn && after(turn, event));
          const doing = event.type === "progress" ? (event.text ?? undefined) : undefined;
          setLive(turn && { turn, doing });
        }
      } catch (error) {
        if (!turn) throw error; // once it has begun, a turn goes on without its stream
      } finally {
        // Kept even if the server cannot be reached, as a running turn is what starts the asking.
        const heard = turn;
        if (heard) {
          queryClient.setQueryData(turnsQuery(chat_id).queryKey, (turns = []) => withTurn(turns, heard));
          setLastHeard({ chatId: chat_id, turn: heard });
        }
        setLive(undefined);
        await refresh(chat_id);
      }
    },
  });

  const stop = useMutation({
    ...reporting,
    mutationFn: () =>
      api.POST("/assistant/conversations/{chat_id}/cancel", { params: { path: { chat_id: chatId ?? "" } } }),
  });

  // The server stores a reply when it ends, so until then the text that was heard stays.
  const heard = lastHeard?.chatId === chatId ? lastHeard?.turn : undefined;
  const turns = (stored.data ?? []).map((turn) =>
    turn.status === "running" && !turn.reply && turn.number === heard?.number
      ? { ...turn, reply: heard.reply }
      : turn,
  );
  return {
    turns: live ? withTurn(turns, live.turn) : turns,
    doing: live?.doing,
    isLoading: stored.isLoading,
    isBusy: send.isPending || unwatched,
    error: failure && failure.chatId === chatId ? failure.error : stored.error,
    send,
    stop,
  };
}
