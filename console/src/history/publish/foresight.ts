import { queryOptions, skipToken, useQuery } from "@tanstack/react-query";
import { allPages, api, data, queryClient, type Schemas } from "@/api";
import { publicationsQuery } from "../queries";

// These are costly, and hold only for the moment: each review asks anew, and nothing else makes it ask.
const ONCE = { gcTime: 0, staleTime: Infinity, retry: false } as const;
const POLL_MILLISECONDS = 1000;

export const BACKTEST_RUNS = 1000;

export function checksQuery(workflow_id: string) {
  return queryOptions({
    ...ONCE,
    queryKey: ["checks", workflow_id],
    queryFn: () => data(api.GET("/workflows/{workflow_id}/checks", { params: { path: { workflow_id } } })),
  });
}

/** Oldest first. */
export function checkChangesQuery(workflow_id: string) {
  return queryOptions({
    ...ONCE,
    queryKey: ["checks", workflow_id, "history"],
    queryFn: () =>
      allPages((cursor) =>
        api.GET("/workflows/{workflow_id}/checks/history", {
          params: { path: { workflow_id }, query: { cursor } },
        }),
      ),
  });
}

/** The publications as they were when the report was asked for, whatever a colleague publishes later. */
export function reviewedPublicationsQuery(workflow_id: string) {
  return queryOptions({
    ...ONCE,
    queryKey: ["checks", workflow_id, "publications"],
    queryFn: () => queryClient.fetchQuery({ ...publicationsQuery(workflow_id), staleTime: 0 }),
  });
}

export function reportQuery(workflow_id: string, version: number) {
  return queryOptions({
    ...ONCE,
    queryKey: ["checks", workflow_id, "report", version],
    queryFn: ({ signal }) =>
      data(
        api.POST("/workflows/{workflow_id}/check", {
          params: { path: { workflow_id } },
          body: { version },
          signal,
        }),
      ),
  });
}

export function proofQuery(workflow_id: string, version: number, compare_to: number | null) {
  const body = { version, compare_to };
  return queryOptions({
    ...ONCE,
    queryKey: ["checks", workflow_id, "proof", version, compare_to],
    queryFn: ({ signal }) =>
      data(api.POST("/workflows/{workflow_id}/proofs", { params: { path: { workflow_id } }, body, signal })),
  });
}

/** Starts a backtest, and follows it to its end. */
export function useBacktest(workflow_id: string, version: number) {
  const body = { version, last: BACKTEST_RUNS, wait: false };
  const started = useQuery({
    ...ONCE,
    queryKey: ["checks", workflow_id, "backtest", version],
    queryFn: () =>
      data(api.POST("/workflows/{workflow_id}/backtests", { params: { path: { workflow_id } }, body })),
  });
  const backtest_id = started.data?.id;
  const followed = useQuery(backtestQuery(backtest_id));
  return backtest_id ? followed : started;
}

/** Asks again for as long as it is running. */
export function backtestQuery(backtest_id: string | undefined) {
  return queryOptions({
    ...ONCE,
    queryKey: ["backtest", backtest_id],
    queryFn: backtest_id
      ? () => data(api.GET("/backtests/{backtest_id}", { params: { path: { backtest_id } } }))
      : skipToken,
    refetchInterval: ({ state }) =>
      state.data?.status === "running" && Math.min(POLL_MILLISECONDS, 100 * state.dataUpdateCount),
  });
}

/** All that a review has found. */
export function refreshChecks(workflowId: string): Promise<void> {
  return queryClient.resetQueries({ queryKey: checksQuery(workflowId).queryKey });
}

/** Names may repeat, and the report may be of a list that a colleague has changed since. */
export function resultOf<Item extends Named, Result extends Named>(
  item: Item,
  items: Item[],
  results: Result[] = [],
): Result | undefined {
  const isNamesake = ({ name }: Named) => name === item.name;
  return results.filter(isNamesake)[items.filter(isNamesake).indexOf(item)];
}

type Named = { name: string };
type Lists = Pick<Schemas["KeptChecks"], "rules" | "cases">;

/** The checks are saved whole, so the change is made to the newest, which a colleague may have added to. */
export async function changeChecks(
  workflow_id: string,
  change: (kept: Lists) => Partial<Lists>,
): Promise<Lists> {
  const params = { path: { workflow_id } };
  const { rules, cases, version } = await data(api.GET("/workflows/{workflow_id}/checks", { params }));
  const body = { rules, cases, ...change({ rules, cases }) };
  const based = { ...params, query: { base_version: version } };
  const kept = await data(api.PUT("/workflows/{workflow_id}/checks", { params: based, body }));
  queryClient.setQueryData(checksQuery(workflow_id).queryKey, kept);
  void queryClient.resetQueries({ queryKey: ["checks", workflow_id, "report"] });
  void queryClient.invalidateQueries({ queryKey: checkChangesQuery(workflow_id).queryKey });
  return kept;
}

/** Adds a case if it passes on this version, and else says why not. The server judges only cases that it keeps. */
export async function addCaseIfItPasses(
  workflow_id: string,
  version: number,
  added: Schemas["Case"],
): Promise<{ shortfall?: string }> {
  const { cases } = await changeChecks(workflow_id, (kept) => ({ cases: [...kept.cases, added] }));
  const stored = cases.at(-1) ?? added;
  let result: Schemas["CaseResult"] | undefined;
  try {
    const params = { path: { workflow_id } };
    const report = await data(api.POST("/workflows/{workflow_id}/check", { params, body: { version } }));
    result = resultOf(stored, cases, report.cases);
    return result?.passed ? {} : { shortfall: result?.reason ?? "The version has errors." };
  } finally {
    if (!result?.passed)
      await changeChecks(workflow_id, (kept) => ({ cases: replaced(kept.cases, stored, undefined) }));
  }
}

/** The list with `next` in place of `old`. Either may be missing, which adds or removes. */
export function replaced<Item>(items: Item[], old: Item | undefined, next: Item | undefined): Item[] {
  const index = items.findIndex((item) => JSON.stringify(item) === JSON.stringify(old));
  const added = next ? [next] : [];
  return index < 0 ? [...items, ...added] : items.toSpliced(index, 1, ...added);
}
