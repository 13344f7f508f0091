import { useQuery } from "@tanstack/react-query";
import { ReactFlowProvider } from "@xyflow/react";
import { useCallback, useMemo, useState } from "react";
import { useSearchParams } from "react-router";
import { useCan, useIdentity } from "@/api";
import { useWorkflow } from "@/app/WorkflowLayout";
import { layOut } from "@/graph/layout";
import { isOn, type Selection } from "@/graph/model";
import { useCatalog, useOutline, type Catalog, type Outline } from "@/graph/queries";
import { shapesOf } from "@/graph/shapes";
import { Loaded, Loading } from "@/ui";
import { EditorContext, type Editor } from "./context";
import "./editor.css";
import { movesTo, preview } from "./saving/change";
import { sessionFor, type Session } from "./saving/session";
import { useLatest } from "./saving/useLatest";
import { Workbench, type Choice } from "./Workbench";

export default function EditorPage() {
  const workflow = useWorkflow();
  const session = sessionFor(workflow, useIdentity().user);
  const canEdit = useCan("editor") && !workflow.archived_at;
  useLatest(session, workflow);
  const catalog = useCatalog();
  const outline = useOutline(workflow.workflow_id, session.state.useValue().saved.version);
  const layout = useQuery({
    queryKey: ["workflow", workflow.workflow_id, "layout"],
    queryFn: () => session.loadLayout(),
  });
  if (layout.isLoading && !layout.errorUpdateCount) return <Loading />;
  if (outline.isLoading && !outline.errorUpdateCount && !session.state.get().log.length) return <Loading />;
  return (
    <Loaded query={catalog}>
      {(types) => (
        <ReactFlowProvider>
          <Editing session={session} catalog={types} outline={outline.data} canEdit={canEdit} />
        </ReactFlowProvider>
      )}
    </Loaded>
  );
}

function Editing({
  session,
  catalog,
  outline,
  canEdit,
}: {
  session: Session;
  catalog: Catalog;
  outline?: Outline;
  canEdit: boolean;
}) {
  const { saved, positions, queue } = session.state.useValue();
  const waiting = queue.some((job) => job.change) ? queue : undefined;
  const canvas = useMemo(
    () =>
      (waiting ?? []).reduce(
        (now, { change }) => (change ? preview(now, change.operations(now)) : now),
        preview(saved.canvas, movesTo(saved.canvas, positions)),
      ),
    [saved, positions, waiting],
  );
  const layout = useMemo(
    () => layOut(shapesOf(canvas, catalog, outline), canvas.edges ?? []),
    [canvas, catalog, outline],
  );

  const [link] = useSearchParams();
  const [choice, setChoice] = useState<Choice>(() => {
    const kind = (["node", "edge"] as const).find((each) => link.has(each));
    return { selection: kind ? { kind, id: link.get(kind) ?? "" } : null };
  });
  const select = useCallback(
    (selection: Selection, field?: string) => {
      session.saveDrafts();
      setChoice({ selection, focus: field === undefined ? undefined : { field } });
    },
    [session],
  );
  const selection = isOn(canvas, choice.selection) ? choice.selection : null;

  const editor = useMemo<Editor>(
    () => ({ session, saved, canvas, layout, catalog, outline, canEdit, selection, select }),
    [session, saved, canvas, layout, catalog, outline, canEdit, selection, select],
  );
  return (
    <EditorContext value={editor}>
      <Workbench choice={choice} />
    </EditorContext>
  );
}
