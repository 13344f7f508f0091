import { useMutation } from "@tanstack/react-query";
import { Check, LoaderCircle, Undo2, X } from "lucide-react";
import { lazy, Suspense } from "react";
import { Link } from "react-router";
import { ApiError, messageOf, restoreVersion, useCan, type Schemas } from "@/api";
import { Badge, Button, count, humanize, Notice } from "@/ui";
import { DraftCard } from "./DraftCard";
import { Picture } from "./Picture";
import type { Turn } from "./useConversation";

const Markdown = lazy(() => import("./Markdown"));

/** Up to this many uses of tools are listed without being asked for. */
const FEW_TOOLS = 4;

interface TurnViewProps {
  turn: Turn;
  doing: string | undefined;
  workflowId: string | undefined;
  onEdited: (workflowId: string) => void;
}

export function TurnView({ turn, doing, workflowId, onEdited }: TurnViewProps) {
  const { tools = [], edits = [], status, error } = turn;
  const failures = tools.filter(({ succeeded }) => !succeeded).length;
  const isRunning = status === "running";
  return (
    <div className="stack tight" aria-busy={isRunning}>
      <div className="stack tight chat-message">
        {turn.file_id && <Picture fileId={turn.file_id} />}
        <p className="prose">
          <span className="visually-hidden">You: </span>
          {turn.message}
        </p>
      </div>
      {tools.length > 0 && (
        <details className="chat-tools small" open={isRunning || tools.length <= FEW_TOOLS}>
          <summary className="muted">
            Used {count(tools.length, "tool")}
            {failures > 0 && `, of which ${failures} failed`}
          </summary>
          <ul aria-label="Tools used">
            {tools.map(({ tool, succeeded, summary }, index) => (
              <li key={index} data-tone={succeeded ? "success" : "danger"}>
                {succeeded ? <Check /> : <X />}
                <p className="grow">
                  <span className="strong">
                    {humanize(tool)}
                    {!succeeded && " failed"}
                  </span>{" "}
                  <span className="muted">{summary}</span>
                </p>
              </li>
            ))}
          </ul>
        </details>
      )}
      {turn.reply && (
        <div className="stack tight chat-reply">
          <span className="visually-hidden">Assistant: </span>
          <Suspense fallback={<p>{turn.reply}</p>}>
            <Markdown text={turn.reply} />
          </Suspense>
        </div>
      )}
      {isRunning && (
        <p className="row muted small">
          <LoaderCircle className="spin" />
          {humanize(doing ?? "Working")}…
        </p>
      )}
      {status === "cancelled" && <p className="muted small">Stopped.</p>}
      {error && <Notice tone="danger">{error.message}</Notice>}
      {!isRunning && turn.file_id && (
        <DraftCard fileId={turn.file_id} workflowId={workflowId} onAccepted={onEdited} />
      )}
      {!isRunning && edits.map((edit, index) => <EditCard key={index} edit={edit} onUndone={onEdited} />)}
    </div>
  );
}

function EditCard({ edit, onUndone }: { edit: Schemas["TurnEdit"]; onUndone: (workflowId: string) => void }) {
  const { workflow_id, from_version, to_version, valid } = edit;
  const canEdit = useCan("editor");
  const undo = useMutation({
    mutationFn: (version: number) =>
      restoreVersion(workflow_id, {
        version,
        base_version: to_version,
        change_reason: "Undo the assistant's edits",
      }),
    onSuccess: () => onUndone(workflow_id),
  });
  const isOvertaken = undo.error instanceof ApiError && undo.error.code === "version_conflict";
  const history = `/workflows/${workflow_id}/history?version=${to_version}&from=${from_version}`;
  return (
    <>
      <div className="row chat-card">
        <Link to={from_version ? history : `/workflows/${workflow_id}`}>
          {from_version ? `Changes in version ${to_version}` : "Open the new workflow"}
        </Link>
        {!valid && <Badge tone="warning">Has errors</Badge>}
        <span className="grow" />
        {undo.isSuccess && <Badge role="status">Undone</Badge>}
        {canEdit && from_version && !undo.isSuccess && !isOvertaken && (
          <Button
            size="small"
            icon={Undo2}
            aria-label="Undo these edits"
            busy={undo.isPending}
            onClick={() => undo.mutate(from_version)}
          >
            Undo
          </Button>
        )}
      </div>
      {undo.error && (
        <Notice tone="warning">
          {isOvertaken
            ? `It has been edited since. To go back even so, restore version ${from_version} in the history.`
            : messageOf(undo.error)}
        </Notice>
      )}
    </>
  );
}
