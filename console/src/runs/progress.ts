import type { Schemas } from "@/api";

export type Step = Schemas["Step"];
type Place = Pick<Step, "node_id" | "calls" | "rounds">;

/** A canvas's own level, or one round of a container in it. */
export type Site = Pick<Step, "calls" | "rounds">;

export const siteKey = ({ calls, rounds }: Site) => JSON.stringify([calls, rounds]);
export const stepKey = ({ node_id, calls, rounds }: Place) => JSON.stringify([calls, rounds, node_id]);

/** What a run's events have told so far. */
export interface Progress {
  /** By `stepKey`, in the order in which they began. */
  steps: Map<string, Step>;
  /** By `stepKey`, what a model has streamed. */
  tokens: Map<string, string>;
  /** By `stepKey`, the text of each `answer` node. */
  answers: Map<string, string>;
  /** The run has ended, and all its steps are here. */
  isWhole?: boolean;
}

export const NO_PROGRESS: Progress = { steps: new Map(), tokens: new Map(), answers: new Map() };

export function advanced(progress: Progress, events: Schemas["RunEvent"][]): Progress {
  const [steps, tokens, answers] = [
    new Map(progress.steps),
    new Map(progress.tokens),
    new Map(progress.answers),
  ];
  for (const { type, step, wait, node_id, calls, rounds, offset, text } of events) {
    if (step) steps.set(stepKey(step), step);
    const waiting = wait && steps.get(stepKey(wait));
    if (waiting) steps.set(stepKey(waiting), { ...waiting, status: "waiting" });
    if (node_id && (type === "token" || type === "answer")) {
      const texts = type === "token" ? tokens : answers;
      const key = stepKey({ node_id, calls: calls ?? [], rounds: rounds ?? [] });
      texts.set(key, firstCharacters(texts.get(key) ?? "", offset ?? 0) + (text ?? ""));
    }
  }
  return { steps, tokens, answers, isWhole: progress.isWhole || events.at(-1)?.type === "run_finished" };
}

/** The server counts code points, where a string's own length counts an emoji twice. */
function firstCharacters(text: string, number: number): string {
  return text.length <= number ? text : [...text].slice(0, number).join("");
}

export function bySite(steps: Iterable<Step>): Map<string, Step[]> {
  const sites = new Map<string, Step[]>();
  for (const step of steps) {
    const key = siteKey(step);
    const site = sites.get(key);
    if (site) site.push(step);
    else sites.set(key, [step]);
  }
  return sites;
}
