import type { Tone as Colour } from "@/ui";

export const TONES = {
  added: { word: "Added", colour: "success" },
  removed: { word: "Removed", colour: "danger" },
  changed: { word: "Changed", colour: "warning" },
  active: { word: "Running", colour: "accent" },
  waiting: { word: "Waiting", colour: "warning" },
  done: { word: "Done", colour: "success" },
  failed: { word: "Failed", colour: "danger" },
  skipped: { word: "Skipped", colour: "neutral" },
  highlighted: { word: "Highlighted", colour: "accent" },
  suggested: { word: "Suggested", colour: "success" },
  incompatible: { word: "Incompatible", colour: "danger" },
  disconnected: { word: "Not connected", colour: "warning" },
  invalid: { word: "Needs attention", colour: "danger" },
} satisfies Record<string, { word: string; colour: Colour }>;

export type Tone = keyof typeof TONES;

export interface Mark {
  tone: Tone;
  /** A short badge, in place of the tone's word. */
  note?: string;
  /** In place of the tone's. */
  colour?: Colour;
}

/** By id. */
export interface Marks {
  nodes?: Record<string, Mark>;
  edges?: Record<string, Mark>;
  /** By part. Only the editor draws these. */
  contract?: Record<string, Mark>;
}

export function wordsFor(mark: Mark): string {
  return [TONES[mark.tone].word, mark.note].filter(Boolean).join(", ");
}
