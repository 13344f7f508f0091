import { useMutation } from "@tanstack/react-query";
import { MessageSquare } from "lucide-react";
import { useState } from "react";
import { api, messageOf, refreshWorkflow, type Schemas } from "@/api";
import { Card } from "@/history/publish/Findings";
import { useSubject } from "@/history/publish/subject";
import { Badge, Button, Field, Select, TextArea, Time } from "@/ui";
import { pointerTo } from "@/ui/schema-form/schema";

interface CommentsProps {
  id: string;
  request: Schemas["ChangeRequest"];
  canComment: boolean;
}

export function Comments({ id, request: { number, comments, revision, diff }, canComment }: CommentsProps) {
  const { title } = useSubject();
  const [text, setText] = useState("");
  const [pointer, setPointer] = useState("");
  const { added, modified, removed } = diff.nodes;
  const places = new Map(
    [...modified, ...added, ...removed].map((node) => [pointerTo("/nodes", node.id), title(node.id)]),
  );
  const send = useMutation({
    mutationFn: () =>
      api.POST("/workflows/{workflow_id}/change-requests/{number}/comments", {
        params: { path: { workflow_id: id, number } },
        body: { text: text.trim(), pointer: pointer || undefined },
      }),
    onSuccess() {
      setText("");
      return refreshWorkflow(id);
    },
  });
  return (
    <Card
      icon={MessageSquare}
      title="Comments"
      about={comments.length ? "The oldest first." : "There are none yet."}
    >
      {comments.length > 0 && (
        <ol className="change-list">
          {comments.map((comment) => (
            <li key={comment.number}>
              <p className="row wrap small">
                <span className="strong">{comment.created_by}</span>{" "}
                <span className="muted">
                  <Time exact value={comment.created_at} />
                </span>{" "}
                {comment.pointer && <Badge>About {places.get(comment.pointer) ?? comment.pointer}</Badge>}{" "}
                {comment.revision !== revision && <Badge tone="warning">Before the last edit</Badge>}
              </p>
              <p className="prose">{comment.text}</p>
            </li>
          ))}
        </ol>
      )}
      {canComment && (
        <form
          className="stack tight"
          onSubmit={(event) => {
            event.preventDefault();
            if (text.trim()) send.mutate();
          }}
        >
          <Field label="Your comment" error={send.error ? messageOf(send.error) : undefined}>
            <TextArea required value={text} onChange={({ target }) => setText(target.value)} />
          </Field>
          <div className="row">
            <Select
              className="grow"
              aria-label="What it is about"
              value={pointer}
              onChange={({ target }) => setPointer(target.value)}
            >
              <option value="">About the whole change</option>
              {[...places].map(([value, name]) => (
                <option key={value} value={value}>
                  About {name}
                </option>
              ))}
            </Select>
            <Button type="submit" busy={send.isPending}>
              Comment
            </Button>
          </div>
        </form>
      )}
    </Card>
  );
}
