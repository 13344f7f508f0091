import { useCallback, useMemo, useState } from "react";
import type { Marks } from "@/graph/marks";
import { edgeKey, type Canvas, type Selection } from "@/graph/model";
import type { Reveal } from "@/graph/useCamera";
import { useEditor } from "./context";
import type { EditorHandle } from "./handle";

function endsOf({ edges = [] }: Canvas, edgeIds: string[]): string[] {
  return edges
    .filter((edge) => edgeIds.includes(edgeKey(edge)))
    .flatMap((edge) => [edge.source, edge.target]);
}

/** What the canvas brings into view: the last selection, or what a panel highlights through the handle. */
export function useAttention(choice: { selection: Selection }) {
  const { session, saved, selection } = useEditor();
  const [highlight, setHighlight] = useState<Marks>();
  const [reveal, setReveal] = useState<Reveal>();
  const [followed, setFollowed] = useState<typeof choice>();
  if (followed !== choice) {
    setFollowed(choice);
    setReveal(selection?.kind === "edge" ? endsOf(saved.canvas, [selection.id]) : [selection]);
  }

  const latest = useCallback(() => session.state.get().saved.canvas, [session]);
  const commands = useMemo(
    () => ({
      settled: () => session.settled(),
      reload: () => session.reload(),
      highlight(marks: Marks | null) {
        setHighlight(marks ?? undefined);
        const parts = Object.keys(marks?.contract ?? {}).map((id) => ({ kind: "contract", id }) as Selection);
        setReveal([
          ...parts,
          ...Object.keys(marks?.nodes ?? {}),
          ...endsOf(latest(), Object.keys(marks?.edges ?? {})),
        ]);
      },
    }),
    [session, latest],
  );
  const { workflow_id: workflowId, version, canvas } = saved;
  const handle: EditorHandle = { workflowId, version, canvas, ...commands };
  return { handle, highlight, reveal, revealAll: () => setReveal(latest().nodes?.map((node) => node.id)) };
}
