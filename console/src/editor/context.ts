import { createContext, use } from "react";
import type { Layout } from "@/graph/layout";
import type { Canvas, Selection } from "@/graph/model";
import type { Catalog, Outline } from "@/graph/queries";
import type { Session, Version } from "./saving/session";

export interface Editor {
  session: Session;
  saved: Version;
  /** The saved canvas, with the changes that are on their way. */
  canvas: Canvas;
  layout: Layout;
  catalog: Catalog;
  outline?: Outline;
  canEdit: boolean;
  selection: Selection;
  /** With a `field`, as a diagnostic names it, the inspector takes the focus there; with "", at its top. */
  select: (selection: Selection, field?: string) => void;
}

export const EditorContext = createContext<Editor | null>(null);

export function useEditor(): Editor {
  const editor = use(EditorContext);
  if (!editor) throw new Error("Only the parts of the editor can use it.");
  return editor;
}

export function useTitleOf(): (nodeId: string) => string {
  const { layout } = useEditor();
  return (nodeId) => layout.get(nodeId)?.face.title ?? nodeId;
}
