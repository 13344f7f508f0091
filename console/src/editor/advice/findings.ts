/** All that is wrong with a version, each with the place to mend it. */

import type { Schemas } from "@/api";
import type { Mark, Marks } from "@/graph/marks";
import { edgeKey, groupBy, type ContractPart, type Selection } from "@/graph/model";
import type { Outline } from "@/graph/queries";
import { count } from "@/ui";
import type { Version } from "../saving/session";
import { toneOf } from "./Confidence";

export interface Finding {
  at: Selection;
  field?: string;
  isError: boolean;
  message: string;
  remedy: string;
  fault?: Schemas["IncompatibleEdge"];
  isDisconnection?: boolean;
}

function placeOf({ node_id, edge_id, field }: Schemas["Diagnostic"]): Selection {
  if (edge_id) return { kind: "edge", id: edge_id };
  if (node_id) return { kind: "node", id: node_id };
  const part = /^contract\.(input|state|output|outcomes|entry)/.exec(field ?? "")?.[1];
  return part ? { kind: "contract", id: part === "entry" ? "input" : (part as ContractPart) } : null;
}

export function findingsOf({ canvas, diagnostics }: Version, outline?: Outline): Finding[] {
  const faults = (outline?.incompatible_edges ?? []).flatMap((fault) =>
    (canvas.edges ?? [])
      .filter(({ source, target }) => source === fault.source && target === fault.target)
      .map((edge): Finding => ({
        at: { kind: "edge", id: edgeKey(edge) },
        isError: fault.blocks_run,
        message: `${fault.reason}.`,
        remedy: `${fault.suggestion}.`,
        fault,
      })),
  );
  const diagnosed = diagnostics
    .filter(
      ({ code, edge_id }) => code !== "incompatible_edge" || !faults.some(({ at }) => at?.id === edge_id),
    )
    .map((found): Finding => ({
      ...found,
      at: placeOf(found),
      field: found.field ?? undefined,
      isError: found.severity === "error",
    }));
  const loose = (outline?.disconnected_nodes ?? []).map((id): Finding => ({
    at: { kind: "node", id },
    isError: false,
    message: "It has no connections.",
    remedy: "Connect it, or remove it.",
    isDisconnection: true,
  }));
  return [...faults, ...diagnosed, ...loose].toSorted((a, b) => Number(b.isError) - Number(a.isError));
}

export function isAt({ at }: Finding, selection: Selection): boolean {
  return at?.kind === selection?.kind && at?.id === selection?.id;
}

function markFor(findings: Finding[]): Mark | undefined {
  const errors = findings.filter((finding) => finding.isError);
  if (findings.some((finding) => finding.fault)) return { tone: "incompatible" };
  if (findings.some((finding) => finding.isDisconnection)) return { tone: "disconnected" };
  return errors.length ? { tone: "invalid", note: count(errors.length, "error") } : undefined;
}

export function marksOf(findings: Finding[], offers: Schemas["Suggestion"][]): Marks {
  function marks(kind: string): Record<string, Mark> {
    const byId = groupBy(
      findings.filter(({ at }) => at?.kind === kind),
      ({ at }) => at?.id,
    );
    return Object.fromEntries(
      [...byId].map(([id, group]) => [id, markFor(group)]).filter(([, mark]) => mark),
    );
  }
  const suggested = Object.fromEntries(
    offers.map((offer) => [edgeKey(offer), { tone: "suggested" as const, colour: toneOf(offer.confidence) }]),
  );
  return { nodes: marks("node"), edges: { ...marks("edge"), ...suggested }, contract: marks("contract") };
}
