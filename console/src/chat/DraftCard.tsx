import { queryOptions, useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Link } from "react-router";
import { api, data, messageOf, queryClient, refreshWorkflow, workflowQuery, type Schemas } from "@/api";
import { WorkflowGraph } from "@/graph";
import { inWords, titlesOf } from "@/history/wording";
import { Button, count, Dialog, Input, Notice, toast, type Tone } from "@/ui";
import { Picture } from "./Picture";

const draftsQuery = queryOptions({
  queryKey: ["drafts"],
  queryFn: async () => (await data(api.GET("/assistant/drafts"))).items,
});
const refreshDrafts = () => queryClient.invalidateQueries(draftsQuery);

interface Acceptance {
  /** The open workflow, whose canvas a draft may replace. */
  workflowId: string | undefined;
  onAccepted: (workflowId: string) => void;
}

/** What the assistant read in a picture, if it did. */
export function DraftCard({ fileId, ...acceptance }: Acceptance & { fileId: string }) {
  const draft = useQuery(draftsQuery).data?.find(({ file_id }) => file_id === fileId);
  const [isOpen, setOpen] = useState(false);
  if (!draft) return null;
  return (
    <div className="row chat-card">
      <span className="grow">
        A draft with {count(draft.canvas.nodes?.length ?? 0, "node")}
        {draft.doubts.length > 0 && ` and ${count(draft.doubts.length, "doubt")}`}
      </span>
      {draft.workflow_id ? (
        <Link to={`/workflows/${draft.workflow_id}`}>Saved</Link>
      ) : (
        <Button size="small" variant="primary" onClick={() => setOpen(true)}>
          Review
        </Button>
      )}
      {isOpen && <DraftReview draft={draft} {...acceptance} onClose={() => setOpen(false)} />}
    </div>
  );
}

function DraftReview({
  draft,
  workflowId,
  onAccepted,
  onClose,
}: Acceptance & { draft: Schemas["Draft"]; onClose: () => void }) {
  const params = { path: { draft_id: draft.id } };
  const open = useQuery({ ...workflowQuery(workflowId ?? ""), enabled: !!workflowId }).data;
  const [feedback, setFeedback] = useState("");
  const revise = useMutation({
    mutationFn: () =>
      api.POST("/assistant/drafts/{draft_id}/feedback", { params, body: { feedback } }).then(refreshDrafts),
    onSuccess: () => setFeedback(""),
  });
  const accept = useMutation({
    mutationFn: (body: Schemas["DraftAcceptance"]) =>
      data(api.POST("/assistant/drafts/{draft_id}/accept", { params, body })),
    onSuccess(saved) {
      onClose();
      toast.success(`Saved as version ${saved.version} of ${saved.canvas.name || saved.workflow_id}`);
      onAccepted(saved.workflow_id);
      return refreshDrafts();
    },
    onError: () => workflowId && refreshWorkflow(workflowId),
  });
  const error = revise.error ?? accept.error;
  const errors = draft.diagnostics.filter(({ severity }) => severity === "error");

  const saving = { disabled: revise.isPending || !draft.canvas.nodes?.length, busy: accept.isPending };
  const footer = (
    <>
      <Button {...saving} variant={open ? "secondary" : "primary"} onClick={() => accept.mutate({})}>
        Save as a new workflow
      </Button>
      {open && (
        <Button
          {...saving}
          variant="primary"
          onClick={() => accept.mutate({ workflow_id: open.id, base_version: open.version })}
        >
          Replace this canvas
        </Button>
      )}
    </>
  );
  return (
    <Dialog wide title="Review the draft" footer={footer} onClose={onClose}>
      <div className="chat-draft">
        <div>
          <Picture fileId={draft.file_id} />
        </div>
        <div className="fill">
          <WorkflowGraph key={draft.revision} label="The draft" canvas={draft.canvas} />
        </div>
      </div>
      <Remarks tone="neutral" title="How it decides" items={decisionsOf(draft.canvas)} />
      <Remarks tone="warning" title="The model was unsure of this" items={draft.doubts} />
      <Remarks tone="danger" title="It cannot run yet" items={errors.map(({ message }) => message)} />
      {error && <Notice tone="danger">{messageOf(error)}</Notice>}
      <form
        className="row"
        onSubmit={(event) => {
          event.preventDefault();
          if (!revise.isPending) revise.mutate();
        }}
      >
        <Input
          required
          aria-label="Correction"
          placeholder="Say what it got wrong"
          value={feedback}
          onChange={({ target }) => setFeedback(target.value)}
        />
        <Button type="submit" busy={revise.isPending}>
          Revise
        </Button>
      </form>
    </Dialog>
  );
}

function Remarks({ tone, title, items }: { tone: Tone; title: string; items: string[] }) {
  if (!items.length) return null;
  return (
    <Notice tone={tone} title={title}>
      <ul>
        {items.map((item, index) => (
          <li key={index}>{item}</li>
        ))}
      </ul>
    </Notice>
  );
}

/** A misread limit is the likeliest mistake, and the drawing does not show it. */
function decisionsOf(canvas: Schemas["Canvas"]): string[] {
  const title = titlesOf(canvas);
  return (canvas.nodes ?? []).flatMap(({ id, config }) => {
    const branches: { outcome?: string; when?: unknown }[] = Array.isArray(config?.branches)
      ? config.branches
      : [];
    return branches.map(({ outcome, when }) => `${title(id)}: “${outcome}” if ${inWords(when)}`);
  });
}
