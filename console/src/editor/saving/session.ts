/** One person's work on one workflow: the changes that are being saved, one after another, and those that can be undone. */

import {
  messageOf,
  queryClient,
  refreshWorkflow,
  restoreVersion,
  workflowQuery,
  type ApiError,
  type Schemas,
} from "@/api";
import type { Selection } from "@/graph/model";
import { toast } from "@/ui";
import { createStore } from "@/ui/store";
import { same } from "../values";
import type { Change, Operation } from "./change";
import { isSoleWriter, isSurmountable, MOST_OPERATIONS, sendEdits } from "./requests";

export type Version = Pick<
  Schemas["Workflow"],
  "workflow_id" | "version" | "canvas" | "diagnostics" | "version_info"
>;

/** What an inspector's form holds that is not saved. */
export interface Draft<Value = unknown> {
  of: Selection;
  base: Value;
  value: Value;
  describe(base: Value, value: Value): Change;
  refusal?: string;
}

/** What one write did. */
export interface Evidence {
  label: string;
  operations?: Operation[];
  reply?: Omit<Schemas["Saved"], "canvas">;
  refusal?: string;
}

interface Job {
  /** What the canvas shows meanwhile. */
  change?: Change;
  run: (force: boolean) => Promise<void>;
  onRefusal?: (message: string) => void;
  settle: (isSaved: boolean) => void;
}

interface Step {
  label: string;
  /** The version to go back, or forward, to. */
  version: number;
}

interface State {
  saved: Version;
  queue: Job[];
  /** Why the queue stands still. */
  obstacle?: ApiError;
  undo: Step[];
  redo: Step[];
  /** The latest first. */
  log: Evidence[];
}

const MOST_EVIDENCE = 30;

export const draftKey = (of: Selection) => JSON.stringify([of?.kind, of?.id]);

export class Session {
  readonly state;
  readonly drafts = createStore(new Map<string, Draft>());
  private isSending = false;

  constructor(
    saved: Version,
    private readonly user: string,
  ) {
    this.state = createStore<State>({ saved, queue: [], undo: [], redo: [], log: [] });
  }

  get hasUnsavedWork(): boolean {
    return this.state.get().queue.length > 0 || this.drafts.get().size > 0;
  }

  /** Resolves to whether it was saved in the end. */
  edit(change: Change): Promise<boolean> {
    this.saveDrafts();
    return this.enqueue({ change, run: (force) => this.write(change, force) });
  }

  travel(direction: "undo" | "redo"): void {
    this.saveDrafts();
    void this.enqueue({
      run: async () => {
        const { saved, [direction]: steps } = this.state.get();
        const step = steps.at(-1);
        if (!step) return;
        const label = `${direction === "undo" ? "Undid" : "Redid"}: ${step.label}`;
        const reply = await restoreVersion(saved.workflow_id, {
          version: step.version,
          base_version: saved.version,
          change_reason: label,
        });
        const back = direction === "undo" ? "redo" : "undo";
        const wayBack = [...this.state.get()[back], { ...step, version: saved.version }];
        this.update({ saved: reply, [direction]: steps.slice(0, -1), [back]: wayBack });
        this.note({ label, reply });
      },
    });
  }

  setDraft(of: Selection, draft?: Draft): void {
    const drafts = new Map(this.drafts.get());
    if (draft && !same(draft.base, draft.value)) drafts.set(draftKey(of), draft);
    else drafts.delete(draftKey(of));
    this.drafts.set(drafts);
  }

  /** One that was refused waits until it is edited, or saved by name. */
  saveDrafts(): void {
    for (const draft of this.drafts.get().values()) if (!draft.refusal) this.saveDraft(draft.of);
  }

  saveDraft(of: Selection): void {
    const current = () => this.drafts.get().get(draftKey(of));
    const amend = (fields: Partial<Draft>, draft = current()) =>
      this.setDraft(of, draft && { ...draft, ...fields });
    void this.enqueue({
      run: async (force) => {
        const draft = current();
        if (!draft) return;
        await this.write(draft.describe(draft.base, draft.value), force);
        amend({ base: draft.value }); // what was typed meanwhile is still to be saved
      },
      onRefusal: (refusal) => amend({ refusal }),
    });
  }

  /** Saves the drafts and waits for every change. Undefined if they were given up, or a draft is left. */
  async settled(): Promise<number | undefined> {
    this.saveDrafts();
    const isThrough = await this.enqueue({ run: () => Promise.resolve() }); // it comes last in the queue
    if (!isThrough) return undefined;
    if (!this.drafts.get().size) return this.state.get().saved.version;
    toast.error("Some edits are not saved. Save or discard them first.");
    return undefined;
  }

  /** Takes up a version that was made elsewhere. Undo never reaches across another person's work. */
  adopt(latest: Version, isAllOwn = false): void {
    const { saved, undo } = this.state.get();
    if (latest.version <= saved.version) return;
    const { written_by: author, change_reason: reason } = latest.version_info;
    const isOwn = author === this.user && (isAllOwn || latest.version === saved.version + 1);
    const label = reason || `Version ${latest.version}`;
    this.update({ saved: latest, undo: isOwn ? [...undo, { label, version: saved.version }] : [], redo: [] });
  }

  /** Versions made on the person's request become one step to undo, unless a colleague's is among them. */
  async reload(isOnRequest = false): Promise<void> {
    const { workflow_id, version } = this.state.get().saved;
    const latest = await queryClient.fetchQuery(workflowQuery(workflow_id));
    const skipsVersions = latest.version > version + 1;
    this.adopt(latest, isOnRequest && skipsVersions && (await isSoleWriter(this.user, workflow_id, version)));
  }

  /** Goes on despite the obstacle: on top of the newer version, with force, or simply once more. */
  async persist(): Promise<void> {
    const code = this.state.get().obstacle?.code;
    if (code === "version_conflict") await this.reload();
    this.update({ obstacle: undefined });
    await this.work(code === "in_use");
  }

  /** Drops the changes that wait. What was typed into a form stays there. */
  giveUp(): void {
    const { queue, obstacle } = this.state.get();
    this.update({ queue: [], obstacle: undefined });
    for (const job of queue) {
      job.onRefusal?.(obstacle?.message ?? "");
      job.settle(false);
    }
  }

  private update(fields: Partial<State>): void {
    this.state.set({ ...this.state.get(), ...fields });
  }

  private note(evidence: Evidence): void {
    this.update({ log: [evidence, ...this.state.get().log].slice(0, MOST_EVIDENCE) });
  }

  private enqueue(job: Omit<Job, "settle">): Promise<boolean> {
    return new Promise((settle) => {
      this.update({ queue: [...this.state.get().queue, { ...job, settle }] });
      void this.work();
    });
  }

  private async work(force = false): Promise<void> {
    const { queue, obstacle, saved } = this.state.get();
    const [job] = queue;
    if (!job || obstacle || this.isSending) return;
    this.isSending = true;
    try {
      await job.run(force);
      job.settle(true);
    } catch (error) {
      if (isSurmountable(error)) return this.update({ obstacle: error });
      toast.error(error);
      this.note({ label: job.change?.label ?? "A change", refusal: messageOf(error) });
      job.onRefusal?.(messageOf(error));
      job.settle(false);
    } finally {
      this.isSending = false;
    }
    this.update({ queue: this.state.get().queue.filter((each) => each !== job) });
    if (this.state.get().saved !== saved) void refreshWorkflow(saved.workflow_id);
    await this.work();
  }

  private async write(change: Change, force: boolean): Promise<void> {
    const { saved, undo } = this.state.get();
    const all = change.operations(saved.canvas);
    if (!all.length) return;
    const { label } = change;
    const operations = all.slice(0, MOST_OPERATIONS);
    const reply = await sendEdits(saved.workflow_id, {
      operations,
      force,
      base_version: saved.version,
      change_reason: label,
    });
    this.note({ label, operations, reply });
    if (!reply.changed) return;
    // Its preview goes in the same breath, or the canvas would for a moment show the change twice.
    const queue = this.state
      .get()
      .queue.filter((job) => job.change !== change || all.length > MOST_OPERATIONS);
    this.update({ saved: reply, queue, undo: [...undo, { label, version: saved.version }], redo: [] });
    if (all.length > MOST_OPERATIONS) await this.write(change, force); // only a huge canvas's positions are so many
  }
}

const sessions = new Map<string, Session>();

/** A session outlives the editor, so that a look at another page loses neither edits nor undo. */
export function sessionFor(workflow: Version, user: string): Session {
  const key = JSON.stringify([user, workflow.workflow_id]);
  const session = sessions.get(key) ?? new Session(workflow, user);
  sessions.set(key, session);
  return session;
}

addEventListener("beforeunload", (event) => {
  if ([...sessions.values()].some((session) => session.hasUnsavedWork)) event.preventDefault();
});
