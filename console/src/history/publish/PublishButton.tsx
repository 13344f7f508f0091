import { useMutation } from "@tanstack/react-query";
import { ClipboardCheck, Rocket } from "lucide-react";
import { useState } from "react";
import { useNavigate } from "react-router";
import { branchOf, useCan } from "@/api";
import { useWorkflow } from "@/app/WorkflowLayout";
import type { EditorHandle } from "@/editor/handle";
import { Button } from "@/ui";
import { Review } from "./Review";

interface PublishButtonProps {
  version: number;
  /** In the editor, where a save may still be on its way. */
  settled?: EditorHandle["settled"];
}

/** Whoever may not publish can still see the rules, the cases and the proofs. A branch is merged instead. */
export function PublishButton({ version, settled }: PublishButtonProps) {
  const workflow = useWorkflow();
  const canEdit = useCan("editor");
  // The review stays with the version that it was opened for, whatever is saved meanwhile.
  const [reviewed, setReviewed] = useState<number>();
  const navigate = useNavigate();
  const isBranch = !!branchOf(workflow.id);
  const canPublish = canEdit && !isBranch;
  const open = useMutation({
    async mutationFn() {
      const saved = settled ? await settled() : version;
      if (saved && isBranch) await navigate(`/workflows/${workflow.id}/reviews`);
      else setReviewed(saved);
    },
  });
  if (workflow.archived_at) return null;
  return (
    <>
      <Button
        variant={canEdit ? "primary" : "secondary"}
        icon={canPublish ? Rocket : ClipboardCheck}
        busy={open.isPending}
        onClick={() => open.mutate()}
      >
        {canPublish ? "Publish" : isBranch ? "Review" : "Checks"}
      </Button>
      {reviewed && (
        <Review
          workflowId={workflow.id}
          version={reviewed}
          canEdit={canEdit}
          onClose={() => setReviewed(undefined)}
        />
      )}
    </>
  );
}
