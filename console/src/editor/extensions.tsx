/** What other parts of the console add to the editor. */

import type { ComponentType } from "react";
import type { EditorHandle, EditorPanel } from "./handle";

/** Each has a button in the toolbar, and opens beside the canvas. */
export const panels: EditorPanel[] = [];

/** In the workflow's header. */
export const actions: ComponentType<EditorHandle>[] = [];

/** At the foot of an edge's inspector. */
export const edgeSections: ComponentType<EditorHandle & { edgeId: string }>[] = [];
