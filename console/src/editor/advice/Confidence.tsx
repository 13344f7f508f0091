import { Badge, type Tone } from "@/ui";

/** Green only for what is likely. The bounds are those of a suggestion's `band`. */
export function toneOf(confidence: number): Tone {
  return confidence >= 0.7 ? "success" : confidence >= 0.5 ? "warning" : "neutral";
}

export const percent = (confidence: number) => `${Math.round(confidence * 100)}%`;

export function Confidence({ value }: { value: number }) {
  return <Badge tone={toneOf(value)}>{percent(value)}</Badge>;
}
