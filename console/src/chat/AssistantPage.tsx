import { useQuery } from "@tanstack/react-query";
import { Workflow } from "lucide-react";
import { useMemo, useState } from "react";
import { useSearchParams } from "react-router";
import { refreshWorkflow, workflowQuery } from "@/api";
import { WorkflowGraph } from "@/graph";
import { ButtonLink, Empty, Loaded, Sheet, useTitle } from "@/ui";
import { Assistant } from "./Assistant";
import { chatsQuery } from "./useConversation";

/** A conversation beside whichever workflow it last made or edited. */
export default function AssistantPage() {
  useTitle("Assistant");
  const [params, setParams] = useSearchParams();
  const chatId = params.get("chat") ?? undefined;
  const chats = useQuery(chatsQuery).data ?? [];
  const [edited, setEdited] = useState<string>();
  const workflowId = edited ?? chats.find(({ id }) => id === chatId)?.workflow_id ?? undefined;

  return (
    <div className="split chat-page">
      <h1 className="visually-hidden">Assistant</h1>
      <Sheet title="Assistant" className="sheet-in-flow">
        <Assistant
          workflowId={workflowId}
          chats={chats}
          chatId={chatId}
          onChat={(chat) => {
            setParams(chat ? { chat } : {}, { replace: true });
            if (chats.some(({ id }) => id === chat) || !chat) setEdited(undefined); // not for one just begun
          }}
          onEdited={(id) => {
            setEdited(id);
            void refreshWorkflow(id);
          }}
        />
      </Sheet>
      {workflowId ? (
        <Built workflowId={workflowId} />
      ) : (
        <div className="fill not-on-phone">
          <Empty icon={Workflow} title="Your workflow appears here">
            Describe it in a few sentences, or attach a picture of a flowchart.
          </Empty>
        </div>
      )}
    </div>
  );
}

function Built({ workflowId }: { workflowId: string }) {
  const workflow = useQuery(workflowQuery(workflowId));
  const nodes = workflow.data?.canvas.nodes;
  const reveal = useMemo(() => nodes?.map(({ id }) => id), [nodes]);
  return (
    <div className="fill chat-built">
      <Loaded query={workflow}>
        {({ id, version, canvas }) => (
          <>
            <div className="toolbar">
              <h2 className="grow truncate">{canvas.name || id}</h2>
              <ButtonLink size="small" to={`/workflows/${id}`}>
                Open in the editor
              </ButtonLink>
            </div>
            <WorkflowGraph
              label={canvas.name || id}
              canvas={canvas}
              workflowId={id}
              version={version}
              reveal={reveal}
            />
          </>
        )}
      </Loaded>
    </div>
  );
}
