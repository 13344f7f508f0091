import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import type { ApiError } from "@/api";
import { ConflictDialog, conflictsIn } from "@/conflicts/ConflictDialog";
import { own } from "@/graph/model";
import { Button, Notice, toast } from "@/ui";
import { useEditor, useTitleOf } from "../context";

const WORDS = {
  merge_conflict: {
    title: "Someone else changed the same thing",
    persist: "Compare",
    giveUp: "Discard mine",
  },
  merge_breaks: {
    title: "Your change does not go with one that someone else has made",
    persist: "Save it anyway",
    giveUp: "Cancel",
  },
  in_use: { title: "These bindings would break", persist: "Go ahead anyway", giveUp: "Cancel" },
};
const FAILURE = { title: "Your changes are not saved yet", persist: "Try again", giveUp: "Do not save them" };

/** Says why saving stands still, and offers the ways on. */
export function Obstacle() {
  const { session, saved } = useEditor();
  const { obstacle } = session.state.useValue();
  const [putOff, setPutOff] = useState<ApiError>();
  const persist = useMutation({ mutationFn: () => session.persist(), onError: toast.error });
  if (!obstacle) return null;
  const words = own(WORDS, obstacle.code) ?? FAILURE;
  const conflicts = conflictsIn(obstacle);

  if (conflicts && putOff !== obstacle) {
    return (
      <ConflictDialog
        title={words.title}
        action="Save"
        conflicts={conflicts}
        canvas={(session.waitingBase ?? saved).canvas}
        sides={{ ours: `Theirs, in version ${obstacle.problem.current_version}`, theirs: "Yours" }}
        onResolve={(resolutions) => session.persist(resolutions)}
        onClose={() => setPutOff(obstacle)}
      >
        <p>Choose what to keep. All other edits, theirs and yours, are kept.</p>
      </ConflictDialog>
    );
  }
  return (
    <div className="editor-obstacle">
      <Notice tone="danger" title={words.title}>
        {obstacle.problem.diagnostics ? (
          <Breakages error={obstacle} />
        ) : (
          <p>{!conflicts && obstacle.message} Your edits are kept.</p>
        )}
        <div className="row wrap">
          <Button size="small" variant="primary" busy={persist.isPending} onClick={() => persist.mutate()}>
            {words.persist}
          </Button>
          <Button size="small" onClick={() => session.giveUp()}>
            {words.giveUp}
          </Button>
        </div>
      </Notice>
    </div>
  );
}

function Breakages({ error }: { error: ApiError }) {
  const titleOf = useTitleOf();
  return (
    <ul>
      {error.problem.diagnostics?.map(({ node_id, message }, index) => (
        <li key={index}>
          <span className="strong">{node_id ? titleOf(node_id) : "The contract"}</span>: {message}
        </li>
      ))}
    </ul>
  );
}
