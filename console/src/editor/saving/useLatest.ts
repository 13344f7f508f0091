import { useEffect } from "react";
import { api, readEvents, refreshWorkflow, whileVisible } from "@/api";
import type { Session, Version } from "./session";

const RECONNECT_MS = 3000;

/** Follows other people's versions. With unsaved work it holds back, so that nothing shifts under it. */
export function useLatest(session: Session, workflow: Version): void {
  const isBusy = session.state.useValue().queue.length > 0;
  const hasDrafts = session.drafts.useValue().size > 0;
  useEffect(() => {
    if (!isBusy && !hasDrafts) session.adopt(workflow);
  }, [session, workflow, isBusy, hasDrafts]);

  useEffect(() => {
    const stop = whileVisible((signal, isResumed) => {
      // The stream catches up on versions, but not on a publication or an archiving.
      if (isResumed) void refreshWorkflow(session.state.get().saved.workflow_id);
      return listen(session, signal);
    });
    return () => {
      stop();
      session.saveDrafts();
    };
  }, [session]);
}

async function listen(session: Session, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    const { workflow_id, version } = session.state.get().saved;
    const params = { path: { workflow_id }, query: { after_version: version } };
    try {
      for await (const { event, id } of readEvents(
        api.GET("/workflows/{workflow_id}/events", { params, parseAs: "stream", signal }),
      )) {
        const isKnown = event === "version" && Number(id) <= session.state.get().saved.version;
        if (!isKnown) void refreshWorkflow(workflow_id);
      }
    } catch {
      // Editing goes on without it: a save from an old version is merged.
    }
    await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
  }
}
