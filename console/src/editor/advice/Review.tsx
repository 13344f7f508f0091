import { useMutation, useQuery } from "@tanstack/react-query";
import { Lightbulb, Wrench } from "lucide-react";
import { api, data, messageOf, type Schemas } from "@/api";
import { Button, count, toast } from "@/ui";
import { useBoardActions } from "../board/useBoardActions";
import { useEditor, useTitleOf } from "../context";

const DISMISSAL = "/workflows/{workflow_id}/reason/dismissals/{finding_id}";

/** The reasoner's review of the saved version. Unlike an error, it stops nothing. */
export function Review() {
  const { session, saved, canEdit, select } = useEditor();
  const { workflow_id, version } = saved;
  const { apply } = useBoardActions();
  const titleOf = useTitleOf();
  const isSaving = session.state.useValue().queue.length > 0;
  const hasDrafts = session.drafts.useValue().size > 0;
  const review = useQuery({
    queryKey: ["review", workflow_id, version],
    queryFn: () =>
      data(
        api.GET("/workflows/{workflow_id}/reason/review", {
          params: { path: { workflow_id }, query: { version } },
        }),
      ),
  });
  const of = (finding_id: string) => ({ params: { path: { workflow_id, finding_id } } });
  const judge = useMutation({
    mutationFn: (send: () => Promise<unknown>) => send(),
    onSuccess: () => review.refetch(),
    onError: toast.error,
  });

  function repair({ node_id }: Schemas["ReviewFinding"], { operations }: Schemas["Remedy"]) {
    if (hasDrafts)
      return toast.error("Save or discard your edits first. The repair was worked out without them.");
    void apply({ label: `Repaired ${titleOf(node_id)}`, operations: () => operations });
  }

  if (review.error)
    return <p className="muted editor-inset">There is no advice. {messageOf(review.error)}</p>;
  if (!review.data) return <p className="muted editor-inset">Looking for advice…</p>;
  const { findings, more, dismissed } = review.data;
  if (!findings.length && !dismissed.length) return null;
  return (
    <section className="editor-list editor-review" aria-label="Advice">
      <h3>Advice</h3>
      {findings.map((finding) => (
        <article key={finding.id}>
          <button
            type="button"
            className="editor-item"
            onClick={() => select({ kind: "node", id: finding.node_id })}
          >
            <span className="editor-finding" data-tone="accent">
              <Lightbulb />
              <span className="grow">
                <span className="strong">{titleOf(finding.node_id)}</span>
                <span>{finding.message}</span>
                <span className="muted">{finding.precedent?.message}</span>
                <span className="muted">{finding.repair?.description}</span>
              </span>
            </span>
          </button>
          {canEdit && (
            <div className="row">
              {finding.repair && (
                <Button
                  size="small"
                  icon={Wrench}
                  busy={isSaving}
                  onClick={() => finding.repair && repair(finding, finding.repair)}
                >
                  Repair
                </Button>
              )}
              <Button
                size="small"
                variant="ghost"
                onClick={() => judge.mutate(() => api.PUT(DISMISSAL, of(finding.id)))}
              >
                Dismiss
              </Button>
            </div>
          )}
        </article>
      ))}
      {more > 0 && <p className="muted editor-inset">There is more, which is listed as you settle these.</p>}
      {canEdit && dismissed.length > 0 && (
        <Button
          size="small"
          variant="ghost"
          onClick={() =>
            judge.mutate(() => Promise.all(dismissed.map((id) => api.DELETE(DISMISSAL, of(id)))))
          }
        >
          Bring back {count(dismissed.length, "dismissed finding")}
        </Button>
      )}
    </section>
  );
}
