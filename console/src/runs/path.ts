import type { Schemas } from "@/api";
import type { Mark, Marks } from "@/graph";
import { stepKey, type Step } from "./progress";
import { duration } from "./status";

const TONES: Partial<Record<string, Mark["tone"]>> = {
  running: "active",
  waiting: "waiting",
  succeeded: "done",
  failed: "failed",
};

/** An edge that names no outcome is not taken on these. */
const REFUSALS = ["rejected", "timed_out"];

function takes(step: Step, edge: Schemas["Edge"]): boolean {
  if (edge.outcome) return step.outcome === edge.outcome;
  const isRefusal = step.outputs && "answered_by" in step.outputs && REFUSALS.includes(step.outcome ?? "");
  return step.status === "succeeded" && !isRefusal;
}

/** A node that ran in many rounds shows the step that most needs attention. */
function markOf(steps: Step[]): Mark {
  const ran = steps.filter(({ status }) => status !== "skipped");
  const [status] = ["waiting", "running", "failed", "succeeded"].filter((each) =>
    ran.some((step) => step.status === each),
  );
  const tone = TONES[status ?? ""];
  if (!tone) return { tone: "skipped", note: ran.length ? "Cancelled" : undefined };
  if (ran.length > 1) return { tone, note: `${ran.length} times` };
  const seconds = ran[0]?.seconds;
  return { tone, note: tone === "done" && seconds ? duration(seconds) : undefined };
}

/** The path that these steps took through their canvas. */
export function pathMarks(canvas: Schemas["Canvas"], steps: Step[]): Marks {
  const byKey = new Map(steps.map((step) => [stepKey(step), step]));
  const byNode = new Map<string, Step[]>(steps.map((step) => [step.node_id, []]));
  for (const step of steps) byNode.get(step.node_id)?.push(step);

  const edges = (canvas.edges ?? []).flatMap((edge) => {
    const taken = (byNode.get(edge.source) ?? []).filter(
      (step) => edge.relation_type !== "parallel" && takes(step, edge),
    );
    const isActive = taken.some(
      (step) => byKey.get(stepKey({ ...step, node_id: edge.target }))?.status === "running",
    );
    return taken.length ? [[edge.id, { tone: isActive ? "active" : "done" }]] : [];
  });
  return {
    nodes: Object.fromEntries([...byNode].map(([id, own]) => [id, markOf(own)])),
    edges: Object.fromEntries(edges),
  };
}
