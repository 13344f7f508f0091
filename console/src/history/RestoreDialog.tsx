import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { ApiError, refreshWorkflow, restoreVersion, type Schemas } from "@/api";
import { Field, FormDialog, Input, Loaded, toast } from "@/ui";
import { ChangeList } from "./ChangeList";
import { comparisonQuery } from "./comparison";

interface RestoreDialogProps {
  /** Its latest version. */
  workflow: Schemas["Workflow"];
  version: number;
  onRestored: () => void;
  onClose: () => void;
}

export function RestoreDialog({ workflow, version, onRestored, onClose }: RestoreDialogProps) {
  const [reason, setReason] = useState("");
  const comparison = useQuery(comparisonQuery(workflow.id, workflow.version, version));

  async function restore() {
    const body = { version, base_version: workflow.version, change_reason: reason || undefined };
    try {
      const saved = await restoreVersion(workflow.id, body);
      toast.success(
        saved.changed ? `Restored as version ${saved.version}` : "The latest version is the same already",
      );
    } catch (error) {
      if (!(error instanceof ApiError && error.code === "version_conflict")) throw error;
      throw new Error("Someone saved a new version meanwhile. Check what restoring would change now.", {
        cause: error,
      });
    } finally {
      await refreshWorkflow(workflow.id);
    }
    onRestored();
  }

  return (
    <FormDialog title={`Restore version ${version}`} action="Restore" onSubmit={restore} onClose={onClose}>
      <p>
        A copy of it becomes version {workflow.version + 1}. No version is lost.{" "}
        {workflow.published_version && `Version ${workflow.published_version} stays live until you publish.`}
      </p>
      <Field label="Reason">
        <Input value={reason} onChange={(event) => setReason(event.target.value)} placeholder="Optional" />
      </Field>
      <h3>What this changes</h3>
      <Loaded query={comparison}>{(found) => <ChangeList comparison={found} />}</Loaded>
    </FormDialog>
  );
}
