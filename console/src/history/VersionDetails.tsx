import type { Schemas } from "@/api";
import type { Selection } from "@/graph";
import { humanize, JsonView, Notice, Time } from "@/ui";
import { ChangeList } from "./ChangeList";
import type { Comparison } from "./comparison";
import { EdgeHistory } from "./EdgeHistory";
import { FieldChanges } from "./FieldChanges";
import { expressionInWords, originOf, titlesOf } from "./wording";

interface VersionDetailsProps {
  change: Schemas["Change"] | undefined;
  publications: Schemas["Publication"][];
  comparison: Comparison;
  onSelect: (selection: Selection) => void;
}

export function VersionDetails({ change, publications, comparison, onSelect }: VersionDetailsProps) {
  if (!change) return null;
  return (
    <>
      <div className="stack tight">
        {change.reason && <p className="prose">{change.reason}</p>}
        <p className="muted small">
          {originOf(change) ?? "Saved"} by {change.user}
          {change.written_by !== change.user && ` for ${change.written_by}`} ·{" "}
          <Time exact value={change.timestamp} />
        </p>
        {change.query && <p className="muted small">After the question “{change.query}”</p>}
        {change.reasoning && <p className="muted small">{change.reasoning}</p>}
      </div>
      {publications
        .filter(({ version }) => version === change.version)
        .map(({ number, published_by, published_at, reason }) => (
          <Notice key={number} tone="success">
            Published by {published_by} on <Time exact value={published_at} />
            {reason && <p className="prose muted">{reason}</p>}
          </Notice>
        ))}
      <h3>{comparison.from ? `Compared with version ${comparison.from}` : "It began with"}</h3>
      <ChangeList comparison={comparison} onSelect={onSelect} />
    </>
  );
}

interface PartDetailsProps {
  workflowId: string;
  comparison: Comparison;
  selection: NonNullable<Selection>;
}

/** A node as it was, or an edge with its own history. */
export function PartDetails({ workflowId, comparison, selection }: PartDetailsProps) {
  const { union, older, diff } = comparison;
  const title = titlesOf(union);
  const isChosen = (part: { id?: string | null }) => part.id === selection.id;

  if (selection.kind === "edge") {
    const edge = union.edges?.find(isChosen);
    return (
      <>
        {edge && (
          <div>
            <h3>
              {title(edge.source)} → {title(edge.target)}
            </h3>
            <p className="muted">{edge.relation_label}</p>
          </div>
        )}
        <EdgeHistory workflowId={workflowId} edgeId={selection.id} />
      </>
    );
  }
  if (selection.kind === "contract") return <JsonView label="Contract" value={union.contract} />;

  const node = union.nodes?.find(isChosen);
  if (!node) return <p className="muted">This node is not in this version.</p>;
  const changes = diff.nodes.modified.find(isChosen)?.changes;
  const oldId = diff.nodes.renamed?.find(isChosen)?.old_id ?? node.id;
  const { config, inputs, writes, retry, timeout_seconds, join } = node;
  const settings = Object.entries({ ...config, inputs, writes, retry, timeout_seconds, join });
  const given = Object.fromEntries(settings.filter(([, value]) => value != null));
  return (
    <>
      <div>
        <h3>{title(node.id)}</h3>
        <p className="muted">{node.description || humanize(node.type)}</p>
      </div>
      {changes && (
        <FieldChanges changes={changes} older={older?.nodes?.find(({ id }) => id === oldId)} newer={node} />
      )}
      {Object.keys(given).length > 0 && (
        <JsonView label="Settings" value={given} depth={3} say={expressionInWords} />
      )}
    </>
  );
}
