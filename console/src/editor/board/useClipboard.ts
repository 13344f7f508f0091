import { useReactFlow } from "@xyflow/react";
import { useEffect, useEffectEvent } from "react";
import { canvasId } from "@/graph/elements";
import { count, toast } from "@/ui";
import { useEditor } from "../context";
import { clipOf, readClip } from "./copies";
import { useBoardActions } from "./useBoardActions";

const KINDS = ["copy", "cut", "paste"] as const;
const HAS_ITS_OWN = "input, textarea, select, .code-editor, [role=grid], dialog";

/** Copies, cuts and pastes nodes, wherever the keys would do nothing else. */
export function useClipboard(): void {
  const editor = useEditor();
  const board = useBoardActions();
  const flow = useReactFlow();

  const onEvent = useEffectEvent((event: ClipboardEvent) => {
    const { type, clipboardData } = event;
    const isElsewhere = document.activeElement?.closest(HAS_ITS_OWN) ?? document.activeElement?.shadowRoot;
    if (isElsewhere || event.defaultPrevented || !clipboardData) return;
    if (type === "paste") {
      const clip = readClip(clipboardData.getData("text/plain"));
      if (clip && editor.canEdit) board.paste(clip);
      return;
    }
    const ids = flow
      .getNodes()
      .flatMap((node) => (node.selected && node.type === "step" ? [canvasId(node.id)] : []));
    if (!ids.length || getSelection()?.toString()) return;
    event.preventDefault();
    const clip = clipOf(editor, editor.canvas, ids);
    clipboardData.setData("text/plain", JSON.stringify(clip));
    if (type === "cut" && editor.canEdit) void board.onRemove(ids, []);
    else toast.success(`Copied ${count(clip.nodes.length, "node")}`);
  });
  useEffect(() => {
    const listener = (event: ClipboardEvent) => onEvent(event);
    for (const kind of KINDS) document.addEventListener(kind, listener);
    return () => KINDS.forEach((kind) => document.removeEventListener(kind, listener));
  }, []);
}
