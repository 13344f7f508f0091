import type { LucideIcon } from "lucide-react";
import type { ComponentType } from "react";
import type { Canvas, Marks } from "@/graph";

/** What the editor lends to the panels and buttons that other parts of the console add to it. */
export interface EditorHandle {
  workflowId: string;
  /** The latest saved version, and its canvas. */
  version: number;
  canvas: Canvas;
  /** Saves what is on the screen, and gives the version that holds it. Undefined if some of it is not saved. */
  settled: () => Promise<number | undefined>;
  /** Marks these, fades the rest and brings them into view. Null clears. */
  highlight: (marks: Marks | null) => void;
  /** After a change made on the person's behalf. */
  reload: () => Promise<void>;
}

export interface EditorPanel {
  id: string;
  title: string;
  icon: LucideIcon;
  /** Once opened, it stays mounted. */
  Panel: ComponentType<EditorHandle>;
}
