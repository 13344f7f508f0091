import { useMutation } from "@tanstack/react-query";
import { ClipboardCheck, Rocket } from "lucide-react";
import { useState } from "react";
import { useCan } from "@/api";
import { useWorkflow } from "@/app/WorkflowLayout";
import type { EditorHandle } from "@/editor/handle";
import { Button } from "@/ui";
import { Review } from "./Review";

interface PublishButtonProps {
  version: number;
  /** In the editor, where a save may still be on its way. */
  settled?: EditorHandle["settled"];
}

/** Whoever may not publish can still see the rules, the cases and the proofs. */
export function PublishButton({ version, settled }: PublishButtonProps) {
  const workflow = useWorkflow();
  const canEdit = useCan("editor");
  // The review stays with the version that it was opened for, whatever is saved meanwhile.
  const [reviewed, setReviewed] = useState<number>();
  const open = useMutation({
    mutationFn: async () => setReviewed(settled ? await settled() : version),
  });
  if (workflow.archived_at) return null;
  return (
    <>
      <Button
        variant={canEdit ? "primary" : "secondary"}
        icon={canEdit ? Rocket : ClipboardCheck}
        busy={open.isPending}
        onClick={() => open.mutate()}
      >
        {canEdit ? "Publish" : "Checks"}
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
