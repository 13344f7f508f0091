import { useQuery } from "@tanstack/react-query";
import { GitMerge } from "lucide-react";
import { useState, type ComponentProps } from "react";
import { api, ApiError, data, mainOf, workflowQuery, type Schemas } from "@/api";
import { ConflictDialog, conflictsIn, type Conflict, type Resolutions } from "@/conflicts/ConflictDialog";
import { policyQuery } from "@/reviews/queries";
import { Button, Field, FormDialog, Input, Notice, toast } from "@/ui";
import { branchesQuery, refreshBoth } from "./queries";

interface Merge {
  workflowId: string;
  branch: string;
  /** The branch's version that the person has read. Without one, the main line is merged into the branch. */
  version?: number;
  onMerged?: () => unknown;
}

export function MergeButton({ variant, ...merge }: Merge & Pick<ComponentProps<typeof Button>, "variant">) {
  const [asked, setAsked] = useState<Merge>();
  return (
    <>
      <Button variant={variant} icon={GitMerge} onClick={() => setAsked(merge)}>
        Merge
      </Button>
      {asked && <MergeDialogs {...asked} onClose={() => setAsked(undefined)} />}
    </>
  );
}

export function Behind({ canEdit, ...merge }: Merge & { canEdit: boolean }) {
  const [isOpen, setOpen] = useState(false);
  const update = (
    <Button size="small" onClick={() => setOpen(true)}>
      Update the branch
    </Button>
  );
  return (
    <>
      <Notice tone="warning" title="The main line has moved on" action={canEdit && update}>
        What is shown here lacks its newer edits. Bring them into the branch to check the two together.
      </Notice>
      {isOpen && <MergeDialogs {...merge} onClose={() => setOpen(false)} />}
    </>
  );
}

/** What the server wants settled before it merges. */
interface Hitch {
  conflicts?: Conflict[];
  errors?: Schemas["Diagnostic"][];
  /** What the next try sends again: the answers so far, and the version that they are about. */
  resolutions: Resolutions;
  base_version: number;
}

function MergeDialogs({ workflowId, branch, version, onMerged, onClose }: Merge & { onClose: () => void }) {
  const workflow_id = mainOf(workflowId);
  const isUpdate = version === undefined;
  const [reason, setReason] = useState("");
  const [hitch, setHitch] = useState<Hitch>();
  const state = useQuery(branchesQuery(workflow_id)).data?.find(({ name }) => name === branch);
  const common = useQuery({ ...workflowQuery(workflow_id, state?.main_version), enabled: !!state }).data;
  const isGuarded = useQuery(policyQuery(workflow_id)).data?.require_approval;

  async function merge(chosen: Resolutions = {}) {
    const resolutions = { ...hitch?.resolutions, ...chosen };
    const body = {
      resolutions,
      base_version: hitch?.base_version,
      force: !!hitch?.errors,
      change_reason: reason || undefined,
    };
    try {
      const saved = await data(
        isUpdate
          ? api.POST("/workflows/{workflow_id}/branches/{branch}/update", {
              params: { path: { workflow_id, branch } },
              body,
            })
          : api.POST("/workflows/{workflow_id}/merge", {
              params: { path: { workflow_id } },
              body: { ...body, branch, branch_version: version },
            }),
      );
      toast.success(
        saved.changed
          ? `Merged as version ${saved.version} of ${isUpdate ? branch : "the main line"}`
          : "There was nothing to merge",
      );
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (error.code === "version_conflict") {
        void refreshBoth(workflow_id, branch);
        throw new Error("Someone saved a new version meanwhile. Close this, and look at the change again.", {
          cause: error,
        });
      }
      if (!["merge_conflict", "merge_breaks"].includes(error.code)) throw error;
      const { diagnostics, current_version } = error.problem;
      setHitch({
        conflicts: conflictsIn(error),
        errors: diagnostics as Hitch["errors"],
        resolutions,
        base_version: Number(current_version),
      });
      throw error; // which keeps this dialog open until the next replaces it
    }
    await refreshBoth(workflow_id, branch);
    await onMerged?.();
  }

  const action = isUpdate ? "Update" : "Merge";
  const title = isUpdate ? `Update ${branch} from the main line` : `Merge ${branch} into the main line`;
  const [main, own] = ["The main line", `The branch ${branch}`];
  if (hitch?.conflicts)
    return (
      <ConflictDialog
        key={JSON.stringify(hitch)}
        title={title}
        action={action}
        conflicts={hitch.conflicts}
        canvas={common?.canvas ?? {}}
        sides={isUpdate ? { ours: own, theirs: main } : { ours: main, theirs: own }}
        onResolve={merge}
        onClose={onClose}
      >
        <p>The two disagree here. Choose what to keep. Every other edit of both is kept.</p>
      </ConflictDialog>
    );
  if (hitch?.errors)
    return (
      <FormDialog
        key="breaks"
        danger
        title={title}
        action={`${action} with these errors`}
        onSubmit={merge}
        onClose={onClose}
      >
        <p>
          Each works alone, but together they have errors. The result cannot be published until they are
          mended.
        </p>
        {hitch.errors.map(({ message }, index) => (
          <Notice key={index} tone="warning">
            {message}
          </Notice>
        ))}
      </FormDialog>
    );
  return (
    <FormDialog title={title} action={action} onSubmit={merge} onClose={onClose}>
      <p>
        {isUpdate
          ? "The branch gets the main line's newer edits, and keeps its own."
          : "This makes one new version of the main line. Nothing is published."}
      </p>
      {!isUpdate && isGuarded && state?.is_behind && (
        <Notice tone="warning">
          The main line has moved on, so the result will need an approval of its own.
        </Notice>
      )}
      <Field label="Reason">
        <Input placeholder="Optional" value={reason} onChange={({ target }) => setReason(target.value)} />
      </Field>
    </FormDialog>
  );
}
