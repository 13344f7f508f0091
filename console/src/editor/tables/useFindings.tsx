import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useMemo, useState } from "react";
import { api, data, messageOf } from "@/api";
import { isGrid, type Grid } from "@/tables/grid";
import { statisticsQuery } from "@/tables/queries";
import { Button, useSettled } from "@/ui";
import { useEditor } from "../context";
import { faultsIn, mistakesIn } from "./marks";

/** A larger table takes the server seconds, so it is checked when it is saved, and proved on request. */
const MOST_RULES_UNASKED = 2000;
const PAUSE_MILLISECONDS = 400;

const numbers = new WeakMap<Grid, number>();
let lastNumber = 0;

/** Stands for a table in a query's key, which would otherwise be made of all its cells. */
const numberOf = (grid: Grid) => numbers.get(grid) ?? numbers.set(grid, ++lastNumber).get(grid);

/** A table's mistakes as it is typed, its gaps and overlaps as it was saved, and how often its rules have fired. */
export function useFindings(nodeId: string, grid: Grid) {
  const { saved, canEdit } = useEditor();
  const { workflow_id, version, canvas, diagnostics } = saved;
  const params = { path: { workflow_id } };
  const config = canvas.nodes?.find(({ id }) => id === nodeId)?.config;
  const stored = isGrid(config) ? config : grid;
  const isSmall = grid.rules.length <= MOST_RULES_UNASKED;

  const paused = useSettled(grid, PAUSE_MILLISECONDS);
  const check = useQuery({
    queryKey: ["table", workflow_id, nodeId, version, numberOf(paused)],
    enabled: isSmall && paused !== stored,
    gcTime: 0,
    placeholderData: keepPreviousData,
    structuralSharing: false,
    async queryFn({ signal }) {
      const nodes = canvas.nodes?.map((node) => (node.id === nodeId ? { ...node, config: paused } : node));
      const body = { version, nodes };
      const found = await data(api.POST("/workflows/{workflow_id}/validate", { params, body, signal }));
      return { of: paused, diagnostics: found.diagnostics };
    },
  });
  const live = isSmall && grid !== stored ? check.data : undefined;
  const mistakes = useMemo(() => {
    const own = (live?.diagnostics ?? diagnostics).filter(({ node_id }) => node_id === nodeId);
    return mistakesIn(grid, live?.of ?? stored, own);
  }, [grid, live, stored, diagnostics, nodeId]);

  const [asked, setAsked] = useState<number>();
  const hasErrors = diagnostics.some(({ severity }) => severity === "error");
  const proof = useQuery({
    queryKey: ["table", workflow_id, "proof", version],
    enabled: !hasErrors && (stored.rules.length <= MOST_RULES_UNASKED || asked === version),
    staleTime: Infinity,
    retry: false,
    queryFn: ({ signal }) =>
      data(api.POST("/workflows/{workflow_id}/proofs", { params, body: { version }, signal })),
  });
  const analysis = proof.data?.tables?.find(({ node_id }) => node_id === nodeId);
  const faults = useMemo(
    () => analysis && faultsIn(grid, stored, analysis, grid.rules.length + Number(canEdit)),
    [analysis, grid, stored, canEdit],
  );
  const marks = useMemo(() => [...mistakes.marks, ...(faults?.marks ?? [])], [mistakes, faults]);

  const counts = useQuery(statisticsQuery(workflow_id)).data?.rules;
  const hits = useMemo(() => {
    const own = (counts ?? []).filter(({ node_id, calls }) => node_id === nodeId && !calls?.length);
    return counts && new Map(own.map(({ rule_id, fired }) => [rule_id ?? "", fired]));
  }, [counts, nodeId]);

  function inWords(): string {
    if (grid !== stored) return "Save to look for gaps and overlaps again.";
    if (hasErrors) return "Gaps and overlaps are looked for once the workflow has no errors.";
    if (proof.isFetching) return "Looking for gaps and overlaps…";
    if (proof.error) return `Gaps and overlaps are not known. ${messageOf(proof.error)}`;
    if (analysis?.unsettled?.length)
      return `There may be more than is marked. ${analysis.unsettled[0]?.reason}`;
    return analysis && !faults?.marks.length ? "No gap, no overlap, and every rule can fire." : "";
  }
  const verdict = (
    <>
      <p role="status" className={mistakes.general.length ? "field-error" : "muted"}>
        {mistakes.general.join(" ") || inWords()}
      </p>
      {!proof.isEnabled && !analysis && !hasErrors && grid === stored && (
        <Button size="small" onClick={() => setAsked(version)}>
          Look for gaps and overlaps
        </Button>
      )}
    </>
  );
  return { marks, gaps: faults?.gaps, hits, verdict };
}
