import type { Schemas } from "@/api";
import { firedInWords } from "@/tables/FiredRules";
import type { Step } from "./progress";

const LONGEST_VALUE = 120;
const SIGNS: Partial<Record<string, string>> = { ">=": "≥", "<=": "≤", "!=": "≠" };
const EFFECTS: Partial<Record<string, string>> = {
  append: "was extended by",
  add: "was increased by",
  merge_object: "was merged with",
  set_union: "was united with",
  max: "became at least",
};

/** Quoted text is the user's, and keeps its signs. */
const withSigns = (text: string) => text.replace(/"(?:[^"\\]|\\.)*"?|[<>!]=/g, (part) => SIGNS[part] ?? part);

function writeInWords({ target, reducer, value }: Schemas["StateWrite"], omitted: string[] = []): string {
  const text = omitted.includes(`writes.${target}`) ? "a long value" : JSON.stringify(value);
  const shown = text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}…` : text;
  return `${target} ${EFFECTS[reducer] ?? "was set to"} ${shown}`;
}

/** Why a step went as it did, and what it changed. */
export function reasonsOf(step: Step): string[] {
  const { compared = [], tables = [], writes = [] } = step;
  const hasBranches = new Set(compared.map(({ outcome }) => outcome)).size > 1;
  return [
    ...compared.map(({ outcome, text = "" }) => `${hasBranches ? `For ${outcome}, ` : ""}${withSigns(text)}`),
    ...tables.map(firedInWords),
    ...writes.map((write) => writeInWords(write, step.omitted)),
  ];
}

export function Reasons({ step, title }: { step: Step; title: string }) {
  const reasons = reasonsOf(step);
  if (!reasons.length) return null;
  return (
    <ul className="run-reasons small prose" aria-label={`What ${title} did`}>
      {reasons.map((reason, index) => (
        <li key={index}>{reason}</li>
      ))}
    </ul>
  );
}
