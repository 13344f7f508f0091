import "./chat.css";
import { useQuery } from "@tanstack/react-query";
import { Sparkles } from "lucide-react";
import { useState } from "react";
import { api, data, useCan } from "@/api";
import { ButtonLink, Empty, Loaded, Segmented } from "@/ui";
import { Conversation, type ConversationProps } from "./Conversation";
import { ToolInspector } from "./ToolInspector";

export function Assistant(props: ConversationProps) {
  const [view, setView] = useState<"chat" | "tools">("chat");
  const status = useQuery({ queryKey: ["assistant"], queryFn: () => data(api.GET("/assistant/status")) });
  return (
    <div className="chat">
      <div className="row">
        <Segmented
          label="Show"
          value={view}
          onChange={setView}
          options={[
            { value: "chat", label: "Chat" },
            { value: "tools", label: "Tools" },
          ]}
        />
        <span className="grow" />
        <span className="muted small truncate">{status.data?.model}</span>
      </div>
      {/* Hidden and not removed, so that a reply goes on streaming and a message stays typed. */}
      <div className="chat" hidden={view !== "chat"}>
        <Loaded query={status}>{({ model }) => (model ? <Conversation {...props} /> : <NoModel />)}</Loaded>
      </div>
      {view === "tools" && <ToolInspector workflowId={props.workflowId} onEdited={props.onEdited} />}
    </div>
  );
}

function NoModel() {
  const isAdmin = useCan("admin");
  const action = isAdmin && (
    <ButtonLink variant="primary" to="/admin/models">
      Add a model
    </ButtonLink>
  );
  return (
    <Empty icon={Sparkles} title="The assistant needs a language model" action={action}>
      {isAdmin ? "Add" : "Ask an admin to add"} one named “default” on the Models page. Any server that speaks
      the OpenAI protocol will do. Questions and the tools work without one.
    </Empty>
  );
}
