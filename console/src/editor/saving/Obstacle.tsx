import { useMutation } from "@tanstack/react-query";
import type { ApiError } from "@/api";
import { Button, Notice, toast } from "@/ui";
import { useEditor, useTitleOf } from "../context";

const WORDS = {
  conflict: {
    title: "Someone else has saved this workflow",
    persist: "Apply mine on top",
    giveUp: "Do not save mine",
  },
  inUse: { title: "These bindings would break", persist: "Go ahead anyway", giveUp: "Cancel" },
  failure: { title: "Your changes are not saved yet", persist: "Try again", giveUp: "Do not save them" },
};

/** Says why saving stands still, and offers the ways on. */
export function Obstacle() {
  const { session } = useEditor();
  const { obstacle } = session.state.useValue();
  const persist = useMutation({ mutationFn: () => session.persist(), onError: toast.error });
  if (!obstacle) return null;
  const kind =
    obstacle.code === "version_conflict" ? "conflict" : obstacle.code === "in_use" ? "inUse" : "failure";
  const words = WORDS[kind];

  function giveUp() {
    session.giveUp();
    if (kind === "conflict") session.reload().catch(toast.error);
  }

  return (
    <div className="editor-obstacle">
      <Notice tone="danger" title={words.title}>
        {kind === "inUse" ? <Breakages error={obstacle} /> : <p>{explain(obstacle)} Your edits are kept.</p>}
        <div className="row wrap">
          <Button size="small" variant="primary" busy={persist.isPending} onClick={() => persist.mutate()}>
            {words.persist}
          </Button>
          <Button size="small" onClick={giveUp}>
            {words.giveUp}
          </Button>
        </div>
      </Notice>
    </div>
  );
}

function explain({ problem }: ApiError): string {
  const since = problem.changes_since as { summary: string } | undefined;
  return since ? `It is now at version ${problem.current_version}. ${since.summary}` : problem.detail;
}

function Breakages({ error }: { error: ApiError }) {
  const titleOf = useTitleOf();
  return (
    <ul>
      {error.problem.diagnostics?.map(({ node_id, field, message }, index) => (
        <li key={index}>
          <span className="strong">{node_id ? titleOf(node_id) : field}</span>: {message}
        </li>
      ))}
    </ul>
  );
}
