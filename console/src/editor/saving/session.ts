/** One person's work on one workflow: the changes that are being saved, one after another, and those that can be undone. */

import {
  queryClient,
  refreshWorkflow,
  restoreVersion,
  workflowQuery,
  type ApiError,
  type Schemas,
} from "@/api";
import { conflictsIn, type Resolutions } from "@/conflicts/ConflictDialog";
import { isOn, own, type Selection } from "@/graph/model";
import { toast } from "@/ui";
import { createStore } from "@/ui/store";
import { same } from "../values";
import { isMove, movesTo, preview, type Change, type Operation, type Positions } from "./change";
import {
  fetchLayout,
  isSurmountable,
  MOST_OPERATIONS,
  refusalInWords,
  sendEdits,
  sendLayout,
} from "./requests";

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
  /** The version that `base` is of, once someone else's has come after it. The server merges from there. */
  from?: Version;
}

/** What one write did. */
export interface Evidence {
  label: string;
  operations?: Operation[];
  reply?: Omit<Schemas["Saved"], "canvas">;
  refusal?: string;
}

/** What the person has said about the obstacles to one change. */
type Answers = Pick<Schemas["EditRequest"], "force" | "resolutions">;

interface Job {
  /** What the canvas shows meanwhile. */
  change?: Change;
  /** The form that it saves. */
  of?: Selection;
  run: (answers: Answers) => Promise<void>;
  answers?: Answers;
  settle: (isSaved: boolean) => void;
}

/** A change of this tab's, which can be taken back. */
interface Step {
  label: string;
  /** The version that it made, if it made one. */
  version?: number;
  /** What it replaced in the layout. */
  positions: Schemas["LayoutChange"]["positions"];
}

interface State {
  saved: Version;
  /** Of the nodes that were moved since. The next version takes them in. */
  positions: Positions;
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

  constructor(saved: Version) {
    this.state = createStore<State>({ saved, positions: {}, queue: [], undo: [], redo: [], log: [] });
  }

  /** The version that the change in front was made from, if it is not the saved one. */
  get waitingBase(): Version | undefined {
    return this.draftOf(this.state.get().queue[0]?.of)?.from;
  }

  get hasUnsavedWork(): boolean {
    return this.state.get().queue.length > 0 || this.drafts.get().size > 0;
  }

  /** Resolves to whether it was saved in the end. */
  edit(change: Change): Promise<boolean> {
    this.saveDrafts();
    return this.enqueue({ change, run: (answers) => this.write(change, answers) });
  }

  /** Takes back one step by a merge, so whatever others have done since stays. */
  travel(direction: "undo" | "redo"): void {
    this.saveDrafts();
    void this.enqueue({ run: (answers) => this.takeBack(direction, answers) });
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
    void this.enqueue({
      of,
      run: async (answers) => {
        const sent = this.draftOf(of);
        if (!sent) return;
        await this.write(sent.describe(sent.base, sent.value), answers, sent.from);
        const now = this.draftOf(of);
        if (!now || same(now.value, sent.value)) this.setDraft(of);
        else if (!now.from) this.setDraft(of, { ...now, base: sent.value }); // typed meanwhile
      },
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

  /** Takes up a version that holds edits made elsewhere. */
  adopt(latest: Version, fields: Partial<State> = {}): void {
    const { saved } = this.state.get();
    if (latest.version <= saved.version) return;
    for (const draft of this.drafts.get().values())
      if (!draft.from && isOn(saved.canvas, draft.of)) this.setDraft(draft.of, { ...draft, from: saved });
    this.update({ ...fields, saved: latest });
  }

  async reload(): Promise<void> {
    const latest = await queryClient.fetchQuery(workflowQuery(this.state.get().saved.workflow_id));
    if (!this.state.get().queue.length) this.adopt(latest);
  }

  async loadLayout(): Promise<Positions> {
    const before = this.state.get().positions;
    const { positions } = await fetchLayout(this.state.get().saved.workflow_id);
    if (this.state.get().positions === before && !same(positions, before)) this.update({ positions });
    return positions;
  }

  /** Goes on despite the obstacle: with these choices, with force, or simply once more. */
  async persist(chosen?: Resolutions): Promise<void> {
    const { obstacle, queue, saved } = this.state.get();
    const [job] = queue;
    if (!obstacle || !job) return;
    if (conflictsIn(obstacle)) {
      // A choice is between the values that were shown. If there is a newer version, compare again.
      const { version } = await queryClient.fetchQuery(workflowQuery(saved.workflow_id));
      const holds = chosen && version === obstacle.problem.current_version;
      job.answers = { ...job.answers, resolutions: holds ? { ...job.answers?.resolutions, ...chosen } : {} };
    } else if (obstacle.status === 409) job.answers = { ...job.answers, force: true };
    this.update({ obstacle: undefined });
    await this.work();
  }

  /** Drops the changes that wait. What was typed into a form stays there, unless it lost a conflict. */
  giveUp(): void {
    const { queue, obstacle } = this.state.get();
    const isConflict = !!conflictsIn(obstacle);
    if (isConflict && queue[0]?.of) this.setDraft(queue[0].of);
    this.update({ queue: [], obstacle: undefined });
    for (const job of queue) this.refuse(job, "You chose not to save it.");
    if (isConflict) this.reload().catch(toast.error);
  }

  private draftOf(of?: Selection): Draft | undefined {
    return of ? this.drafts.get().get(draftKey(of)) : undefined;
  }

  private refuse(job: Job, refusal: string): void {
    const draft = this.draftOf(job.of);
    if (draft) this.setDraft(draft.of, { ...draft, refusal });
    if (job.change) this.note({ label: job.change.label, refusal });
    job.settle(false);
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

  private async work(): Promise<void> {
    const { queue, obstacle, saved } = this.state.get();
    const [job] = queue;
    if (!job || obstacle || this.isSending) return;
    this.isSending = true;
    try {
      await job.run(job.answers ?? {});
      job.settle(true);
    } catch (error) {
      if (isSurmountable(error)) return this.update({ obstacle: error });
      toast.error(refusalInWords(error));
      this.refuse(job, refusalInWords(error));
    } finally {
      this.isSending = false;
    }
    this.update({ queue: this.state.get().queue.filter((each) => each !== job) });
    if (this.state.get().saved !== saved) void refreshWorkflow(saved.workflow_id);
    await this.work();
  }

  private async write(change: Change, answers: Answers, from = this.state.get().saved): Promise<void> {
    const { label } = change;
    const all = change.operations(preview(from.canvas, movesTo(from.canvas, this.state.get().positions)));
    if (!all.length) return;
    const moves = Object.fromEntries(all.filter(isMove).map(({ id, set }) => [id, set.position]));
    const edits = all.filter((each) => !isMove(each));
    // Its preview goes in the same breath as it is saved, or the canvas would for a moment show it twice.
    const done = (step: Step) => ({
      queue: this.state.get().queue.filter((job) => job.change !== change),
      undo: [...this.state.get().undo, step],
      redo: [],
    });

    if (!edits.length) {
      this.update(done({ label, positions: await this.move(moves) }));
      return this.note({ label });
    }
    const { positions } = this.state.get();
    const wanted = movesTo(from.canvas, { ...positions, ...moves });
    const room = Math.max(0, MOST_OPERATIONS - edits.length);
    const operations = [...wanted.slice(0, room), ...edits];
    const base_version = from.version;
    const reply = await sendEdits(from.workflow_id, {
      operations,
      base_version,
      merge: true,
      change_reason: label,
      ...answers,
    });
    const left = Object.fromEntries(wanted.slice(room).map(({ id, set }) => [id, set.position]));
    this.receive(
      reply,
      reply.changed ? { ...done({ label, version: reply.version, positions }), positions: left } : {},
    );
    this.note({ label, operations, reply });
    if (wanted.length > room) await this.move(left).catch(toast.error); // only a huge canvas has so many
  }

  private receive(reply: Schemas["Saved"], fields: Partial<State>): void {
    const isOwn = reply.version === this.state.get().saved.version + (reply.changed ? 1 : 0);
    if (!isOwn) this.adopt(reply, fields);
    this.update({ ...fields, saved: reply });
  }

  /** Gives the positions that these replace. */
  private async move(positions: Step["positions"]): Promise<Step["positions"]> {
    const { saved, positions: before } = this.state.get();
    if (Object.keys(positions).length) this.update(await sendLayout(saved.workflow_id, { positions }));
    return Object.fromEntries(Object.keys(positions).map((id) => [id, own(before, id) ?? null]));
  }

  private async takeBack(direction: "undo" | "redo", answers: Answers): Promise<void> {
    const { saved, [direction]: steps } = this.state.get();
    const step = steps.at(-1);
    if (!step) return;
    const label = `${direction === "undo" ? "Undid" : "Redid"}: ${step.label}`;
    let reply: Schemas["Saved"] | undefined;
    if (step.version) {
      const body = {
        version: step.version - 1,
        base_version: step.version,
        merge: true,
        change_reason: label,
      };
      try {
        reply = await restoreVersion(saved.workflow_id, { ...body, force: answers.force });
      } catch (error) {
        if (!conflictsIn(error)) throw error;
        this.update({ [direction]: steps.slice(0, -1) });
        throw new Error(
          `“${step.label}” stays as it is, because someone else has changed the same thing since.`,
        );
      }
      this.receive(reply, {});
    }
    const back = direction === "undo" ? "redo" : "undo";
    const way = {
      label: step.label,
      version: reply?.changed ? reply.version : undefined,
      positions: await this.move(step.positions),
    };
    this.update({ [direction]: steps.slice(0, -1), [back]: [...this.state.get()[back], way] });
    this.note({ label, reply });
  }
}

const sessions = new Map<string, Session>();

/** A session outlives the editor, so that a look at another page loses neither edits nor undo. */
export function sessionFor(workflow: Version, user: string): Session {
  const key = JSON.stringify([user, workflow.workflow_id]);
  const session = sessions.get(key) ?? new Session(workflow);
  sessions.set(key, session);
  return session;
}

addEventListener("beforeunload", (event) => {
  if ([...sessions.values()].some((session) => session.hasUnsavedWork)) event.preventDefault();
});
