import { queryOptions, useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { api, ApiError, data, queryClient, readEvents, whileVisible, type Schemas } from "@/api";
import { advanced, NO_PROGRESS } from "./progress";

type RunEvent = Schemas["RunEvent"];

const BATCH_MILLISECONDS = 50;
const RECONNECT_MILLISECONDS = 1000;

export function runQuery(run_id: string) {
  return queryOptions({
    queryKey: ["run", run_id],
    queryFn: () => data(api.GET("/runs/{run_id}", { params: { path: { run_id } } })),
  });
}

export function useRun(runId: string) {
  return useQuery({
    ...runQuery(runId),
    // No event says that a run has left the queue or has come to rest.
    refetchInterval: ({ state }) => ["queued", "running"].includes(state.data?.status ?? "") && 1000,
  });
}

/** How far a run's events have been read. */
interface Bookmark {
  lastId?: string;
  isAtEnd?: boolean;
}

/** Every event of a run, once and in order, across broken connections. */
async function follow(
  run_id: string,
  bookmark: Bookmark,
  signal: AbortSignal,
  take: (event: RunEvent) => void,
  report: (error?: Error) => void,
) {
  while (!signal.aborted && !bookmark.isAtEnd) {
    try {
      const headers = { "Last-Event-ID": bookmark.lastId };
      const call = api.GET("/runs/{run_id}/events", {
        params: { path: { run_id }, query: { unmasked: true } },
        headers,
        parseAs: "stream",
        signal,
      });
      await call;
      report();
      for await (const { id, data: event } of readEvents<RunEvent>(call)) {
        if (signal.aborted) return; // the next connection reads it
        bookmark.lastId = id ?? bookmark.lastId;
        bookmark.isAtEnd = event.type === "run_finished";
        take(event);
        if (bookmark.isAtEnd) return;
      }
    } catch (error) {
      if (signal.aborted) return;
      report(error as Error);
      if (error instanceof ApiError && [403, 404].includes(error.status)) return;
    }
    await new Promise((resolve) => setTimeout(resolve, RECONNECT_MILLISECONDS));
  }
}

export function useProgress(runId: string) {
  const [progress, setProgress] = useState(NO_PROGRESS);
  const [error, setError] = useState<Error>();

  useEffect(() => {
    const bookmark: Bookmark = {};
    const { queryKey } = runQuery(runId);
    let batch: RunEvent[] = [];
    let timer: number | undefined;

    function flush() {
      const events = batch;
      [batch, timer] = [[], undefined];
      setProgress((before) => advanced(before, events));
      const ended = events.at(-1)?.run;
      if (ended)
        void queryClient.cancelQueries({ queryKey }).then(() => queryClient.setQueryData(queryKey, ended));
      else if (events.some(changesRun)) void queryClient.invalidateQueries({ queryKey });
    }
    function take(event: RunEvent) {
      batch.push(event);
      timer ??= window.setTimeout(flush, BATCH_MILLISECONDS);
    }
    function changesRun({ wait, by, step }: RunEvent) {
      const open = queryClient.getQueryData(queryKey)?.waiting ?? [];
      return wait || by || open.some(({ node_id }) => node_id === step?.node_id);
    }

    const stop = whileVisible((signal) => follow(runId, bookmark, signal, take, setError));
    return () => {
      stop();
      clearTimeout(timer);
    };
  }, [runId]);

  return { progress, error };
}
