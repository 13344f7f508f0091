import { CircleAlert, CircleCheck, LoaderCircle, PencilLine } from "lucide-react";
import { Button, count, JsonView, Popover, Time } from "@/ui";
import { useEditor } from "../context";
import type { Evidence } from "./session";

/** Whether all is saved, and what each write did. */
export function SaveStatus() {
  const { session, saved, select } = useEditor();
  const { queue, obstacle, log } = session.state.useValue();
  const [draft] = session.drafts.useValue().values();
  const [last] = log;
  const [icon, words] = obstacle
    ? [CircleAlert, "Not saved"]
    : queue.length
      ? [LoaderCircle, "Saving…"]
      : draft
        ? [PencilLine, "Unsaved edits"]
        : last?.refusal
          ? [CircleAlert, `Not saved: ${last.label}`]
          : [CircleCheck, savedInWords(saved.version, last)];

  const trigger = (
    <Button variant="ghost" size="small" icon={icon} className="editor-status" title="What was saved">
      <span className="truncate" role="status">
        {words}
      </span>
    </Button>
  );
  return (
    <Popover label="What was saved" trigger={trigger}>
      <div className="stack">
        {draft && (
          <div className="row">
            <Button onClick={() => select(draft.of, "")}>Show unsaved edits</Button>
            <Button variant="ghost" onClick={() => session.setDraft(draft.of)}>
              Discard them
            </Button>
          </div>
        )}
        {!log.length && <p className="muted">What each of your changes did is listed here.</p>}
        {log.map((evidence, index) => (
          <Write key={log.length - index} {...evidence} />
        ))}
      </div>
    </Popover>
  );
}

function savedInWords(latest: number, last?: Evidence): string {
  if (!last || (last.reply && last.reply.version !== latest)) return "Saved";
  if (!last.reply) return `Layout saved: ${last.label}`;
  return last.reply.changed ? `Saved as v${latest}: ${last.label}` : "Nothing changed";
}

function Write({ label, operations, reply, refusal }: Evidence) {
  const errors = reply?.diagnostics.filter((found) => found.severity === "error") ?? [];
  const edges = Object.entries(reply?.relation_updates ?? {}).filter(([, list]) => list.length);
  return (
    <article className="small">
      <h3>{label}</h3>
      {refusal && <p className="field-error">Not saved. {refusal}</p>}
      {reply && (
        <p className="muted">
          {reply.changed ? `Version ${reply.version}` : "Nothing changed"},{" "}
          <Time value={reply.version_info.created_at} />.{" "}
          {edges.map(([how, list]) => `${count(list.length, "edge")} ${how}. `)}
          {errors.length ? `${count(errors.length, "error")} left.` : "It can run."}
        </p>
      )}
      {reply?.diagnostics.map(
        (found, index) => found.code === "rebound" && <p key={index}>{found.message}</p>,
      )}
      {operations && (
        <details>
          <summary className="muted">{count(operations.length, "operation")}</summary>
          <JsonView label="operations" value={operations} />
        </details>
      )}
    </article>
  );
}
