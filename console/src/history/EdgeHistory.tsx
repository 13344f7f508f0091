import "./history.css";
import { useQuery } from "@tanstack/react-query";
import { Link } from "react-router";
import type { Schemas } from "@/api";
import { Badge, Loaded, Time, type Tone } from "@/ui";
import { FieldChanges } from "./FieldChanges";
import { edgeVersionsQuery } from "./queries";
import { differences } from "./wording";

const OPERATIONS: Record<string, [string, Tone]> = {
  CREATE: ["Added", "success"],
  UPDATE: ["Changed", "warning"],
  DELETE: ["Removed", "danger"],
};

export function EdgeHistory({ workflowId, edgeId }: { workflowId: string; edgeId: string }) {
  const query = useQuery(edgeVersionsQuery(workflowId, edgeId));
  return (
    <section className="stack tight" aria-label="History of this edge">
      <h3>History of this edge</h3>
      <Loaded query={query}>
        {(versions) => (
          <ol className="change-list">
            {versions
              .map((entry, index) => (
                <Entry
                  key={entry.version_num}
                  workflowId={workflowId}
                  entry={entry}
                  earlier={versions[index - 1]}
                />
              ))
              .reverse()}
          </ol>
        )}
      </Loaded>
    </section>
  );
}

interface EntryProps {
  workflowId: string;
  entry: Schemas["RelationVersion"];
  earlier?: Schemas["RelationVersion"];
}

function Entry({ workflowId, entry, earlier }: EntryProps) {
  const [action, tone] = OPERATIONS[entry.operation] ?? [entry.operation, "neutral"];
  // The server's fingerprints are no change that anyone made.
  const [older, newer] = [earlier, entry].map((each) => ({ ...each?.snapshot, derived: null }));
  return (
    <li>
      <p className="change-heading">
        <Badge tone={tone}>{action}</Badge>{" "}
        <Link to={`/workflows/${workflowId}/history?version=${entry.workflow_version}`}>
          in version {entry.workflow_version}
        </Link>
      </p>
      <p className="muted small">
        {entry.changed_by} · <Time exact value={entry.changed_at} />
      </p>
      {entry.change_reason && <p className="prose">{entry.change_reason}</p>}
      {entry.operation === "UPDATE" && earlier && (
        <FieldChanges changes={differences(older, newer)} older={older} newer={newer} />
      )}
    </li>
  );
}
