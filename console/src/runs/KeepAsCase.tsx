import { useQuery } from "@tanstack/react-query";
import { BookmarkPlus } from "lucide-react";
import { useState } from "react";
import { useCan, workflowQuery, type Schemas } from "@/api";
import { useCatalog } from "@/graph/queries";
import { CaseDialog } from "@/history/publish/CaseDialog";
import { Button } from "@/ui";
import type { Progress } from "./progress";
import { nameOfRun } from "./status";

/** Makes a run that went well a case that publishing requires, with what its calls gave as the stand-ins. */
export function KeepAsCase({ run, progress }: { run: Schemas["Run"]; progress: Progress }) {
  const canEdit = useCan("editor");
  const workflow = useQuery(workflowQuery(run.workflow_id, run.version)).data;
  const catalog = useCatalog().data;
  const [isOpen, setOpen] = useState(false);
  if (!canEdit || !workflow || workflow.archived_at || !catalog || !progress.isWhole) return null;

  // A case runs its code, so that it notices when the code breaks.
  const effects = [...progress.steps.values()].filter(
    ({ type, outcome }) => outcome && type !== "code" && catalog.get(type)?.is_effect,
  );
  const start = {
    name: `Like ${nameOfRun(run)}`,
    inputs: run.inputs,
    stand_ins: Object.fromEntries(
      effects.map(({ node_id, outcome, outputs }) => [node_id, { outcome, outputs: outputs ?? {} }]),
    ),
    expect: { outcome: run.outcome, output: run.output ?? {} },
  };
  return (
    <>
      <Button icon={BookmarkPlus} onClick={() => setOpen(true)}>
        Keep as a case
      </Button>
      {isOpen && (
        <CaseDialog
          workflowId={workflow.id}
          canvas={workflow.canvas}
          start={start}
          passesOn={run.version}
          onClose={() => setOpen(false)}
        />
      )}
    </>
  );
}
