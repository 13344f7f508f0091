import type { ReactNode } from "react";
import type { Schemas } from "@/api";
import type { Selection } from "@/graph";
import { Badge, count } from "@/ui";
import type { Comparison } from "./comparison";
import { FieldChanges } from "./FieldChanges";
import { titlesOf } from "./wording";

const TONES = { Added: "success", Removed: "danger", Changed: "warning", Renamed: "warning" } as const;

interface ChangeListProps {
  comparison: Comparison;
  /** What to say if nothing differs. */
  ifSame?: string;
  /** Makes each node and edge a button. */
  onSelect?: (selection: Selection) => void;
}

/** A diff in words. */
export function ChangeList({ comparison, ifSame, onSelect }: ChangeListProps) {
  const { diff, older, newer, reworded, union } = comparison;
  const title = titlesOf(union);
  const route = ({ source, outcome, target }: Schemas["Edge"]) =>
    `${title(source)}${outcome ? ` (${outcome})` : ""} → ${title(target)}`;

  function rows<Part extends { id?: string | null }>(
    kind: "node" | "edge",
    changes: {
      added: Part[];
      removed: Part[];
      modified: Schemas["Modified"][];
      renamed?: Schemas["Renamed"][];
    },
    [before, after]: (Part[] | undefined)[],
    name: (part: Part) => string,
  ) {
    const row = (part: Part, action: keyof typeof TONES, detail?: ReactNode) => (
      <Row
        key={`${kind} ${part.id}`}
        action={action}
        name={name(part)}
        onClick={onSelect && (() => onSelect({ kind, id: part.id ?? "" }))}
      >
        {detail}
      </Row>
    );
    return [
      ...changes.modified.map(({ id, changes: fields }) => {
        const oldId = changes.renamed?.find((part) => part.id === id)?.old_id ?? id;
        const [was, now] = [before?.find((part) => part.id === oldId), after?.find((part) => part.id === id)];
        return now && row(now, "Changed", <FieldChanges changes={fields} older={was} newer={now} />);
      }),
      ...changes.added.map((part) => row(part, "Added")),
      ...changes.removed.map((part) => row(part, "Removed")),
    ];
  }

  const items = [
    ...(diff.nodes.renamed ?? []).map(({ old_id, id }) => (
      <Row
        key={`renamed ${id}`}
        action="Renamed"
        name={`${old_id} to ${id}`}
        onClick={onSelect && (() => onSelect({ kind: "node", id }))}
      />
    )),
    ...rows("node", diff.nodes, [older?.nodes, newer.nodes], (node) => title(node.id)),
    ...rows("edge", diff.edges, [older?.edges, newer.edges], route),
    older && diff.contract.length > 0 && (
      <Row key="contract" action="Changed" name="Contract">
        <FieldChanges changes={diff.contract} older={older.contract} newer={newer.contract} />
      </Row>
    ),
    older && diff.details.length > 0 && (
      <Row key="details" action="Changed" name="Details">
        <FieldChanges changes={diff.details} older={older} newer={newer} />
      </Row>
    ),
  ].filter(Boolean);

  return (
    <>
      {items.length > 0 && (
        <ul className="change-list" aria-label="Changes">
          {items}
        </ul>
      )}
      {diff.moved.length > 0 && (
        <p className="muted small">{count(diff.moved.length, "node")} moved on the canvas.</p>
      )}
      {reworded > 0 && <p className="muted small">This also rewords {count(reworded, "edge")}.</p>}
      {!items.length && !diff.moved.length && !reworded && (
        <p className="muted">{(!diff.nodes.order && !diff.edges.order && ifSame) || diff.summary}</p>
      )}
    </>
  );
}

interface RowProps {
  action: keyof typeof TONES;
  name: string;
  onClick?: () => void;
  children?: ReactNode;
}

function Row({ action, name, onClick, children }: RowProps) {
  const heading = (
    <>
      <Badge tone={TONES[action]}>{action}</Badge> <span className="grow">{name}</span>
    </>
  );
  return (
    <li>
      {onClick ? (
        <button type="button" className="change-heading" onClick={onClick}>
          {heading}
        </button>
      ) : (
        <p className="change-heading">{heading}</p>
      )}
      {children}
    </li>
  );
}
