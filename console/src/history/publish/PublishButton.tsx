import { ClipboardCheck, Rocket } from "lucide-react";
import { useState } from "react";
import { useCan } from "@/api";
import { useWorkflow } from "@/app/WorkflowLayout";
import { Button } from "@/ui";
import { Review } from "./Review";

/** Whoever may not publish can still see the rules, the cases and the proofs. */
export function PublishButton({ version }: { version: number }) {
  const workflow = useWorkflow();
  const canEdit = useCan("editor");
  // The review stays with the version that it was opened for, whatever is saved meanwhile.
  const [reviewed, setReviewed] = useState<number>();
  if (workflow.archived_at) return null;
  return (
    <>
      <Button
        variant={canEdit ? "primary" : "secondary"}
        icon={canEdit ? Rocket : ClipboardCheck}
        onClick={() => setReviewed(version)}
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
