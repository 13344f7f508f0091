import { useQuery } from "@tanstack/react-query";
import { workflowQuery, type Schemas } from "@/api";
import type { Site, Step } from "./progress";

/** One call of one workflow in a run: the run's own, or a sub-workflow's. */
export interface Frame extends Site {
  workflowId: string;
  version: number | undefined;
  pins: Schemas["Pins"];
  outer?: Frame;
}

export function frameOf(run: Schemas["Run"]): Frame {
  return { workflowId: run.workflow_id, version: run.version, pins: run.pins, calls: [], rounds: [] };
}

export function frameCalledBy(step: Step, node: Schemas["Node"], outer: Frame): Frame {
  const workflowId = String(node.config?.workflow_id);
  return {
    workflowId,
    version: outer.pins.workflows?.[workflowId],
    pins: outer.pins.within?.[workflowId] ?? outer.pins,
    calls: [...step.calls, step.node_id],
    rounds: step.rounds,
    outer,
  };
}

export function useFrameWorkflow({ workflowId, version }: Frame) {
  return useQuery({ ...workflowQuery(workflowId, version), staleTime: Infinity });
}

export function isIn(step: Step, { calls, rounds }: Frame): boolean {
  return (
    step.calls.length === calls.length &&
    calls.every((call, index) => step.calls[index] === call) &&
    rounds.every((round, index) => step.rounds[index] === round)
  );
}
