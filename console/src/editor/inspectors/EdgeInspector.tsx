import { Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { edgeKey, type CanvasEdge } from "@/graph/model";
import { Badge, Field, IconButton, TextArea } from "@/ui";
import { RepairList } from "../advice/Repairs";
import { useBoardActions } from "../board/useBoardActions";
import { useEditor, useTitleOf } from "../context";
import { useDraft } from "../saving/useDraft";
import { differences } from "../values";
import { OutcomeChoice } from "./Connections";
import { Form, Frame, type InspectorProps } from "./Frame";

export function EdgeInspector({
  edge,
  children,
  ...frame
}: InspectorProps & { edge: CanvasEdge; children: ReactNode }) {
  const { canEdit } = useEditor();
  const board = useBoardActions();
  const titleOf = useTitleOf();
  const id = edgeKey(edge);
  const title = `${titleOf(edge.source)} → ${titleOf(edge.target)}`;
  const saved = { outcome: edge.outcome ?? undefined, relation_label: edge.relation_label ?? undefined };
  const [form, set] = useDraft({ kind: "edge", id }, saved, (base, value) => {
    const fields = Object.fromEntries(differences(base, value).map(([name, next]) => [name, next ?? null]));
    // A handle from another editor would fill the old outcome in again.
    const handle = "outcome" in fields ? { sourceHandle: null } : {};
    return {
      label: `Edited ${title}`,
      operations: () => [{ op: "update_edge", id, set: { ...fields, ...handle } }],
    };
  });
  const fault = frame.findings.find((finding) => finding.fault)?.fault;
  const { source_output: from, target_input: to, confidence } = edge.relation_wording ?? {};

  return (
    <Frame
      title={title}
      actions={
        canEdit && (
          <IconButton icon={Trash2} label="Remove the edge" onClick={() => board.onRemove([], [id])} />
        )
      }
      {...frame}
    >
      {fault && canEdit && <RepairList edgeId={id} fault={fault} />}
      <p className="row wrap">
        {edge.relation_type && <Badge tone="accent">{edge.relation_type}</Badge>}
        {confidence != null && <Badge>{Math.round(confidence * 100)}% confidence</Badge>}
      </p>
      {from && to && (
        <p className="muted small">
          {from} → {to}
        </p>
      )}
      <Form>
        <Field label="Wording" hint="Empty it to have it worked out again.">
          <TextArea
            rows={1}
            value={form.relation_label ?? ""}
            onChange={({ target }) => set({ relation_label: target.value || undefined })}
          />
        </Field>
        <OutcomeChoice
          label="Taken on"
          nodeId={edge.source}
          value={form.outcome}
          onChange={(outcome) => set({ outcome })}
        />
      </Form>
      {children}
    </Frame>
  );
}
