import { useState } from "react";
import { groupBy } from "@/graph/model";
import type { NodeType } from "@/graph/queries";
import { TypeIcon } from "@/graph/TypeIcon";
import { Button, SearchInput } from "@/ui";
import { NextNodes } from "../advice/NextNodes";
import { useEditor, useTitleOf, type Editor } from "../context";
import type { LooseEnd } from "./changes";
import { mayBeIn, useBoardActions } from "./useBoardActions";

export const DRAGGED_TYPE = "application/x-edgewise-node-type";

/** In one category. An imported API may have a thousand. */
const MOST_LISTED = 30;

/** The selected node's first way out that leads nowhere yet. */
function openEndOf({ selection, layout, canvas }: Editor): LooseEnd["from"] | undefined {
  const box = selection?.kind === "node" ? layout.get(selection.id) : undefined;
  if (!box || box.face.kind === "container") return undefined;
  const taken = (canvas.edges ?? [])
    .filter(({ source }) => source === box.id)
    .map(({ outcome }) => outcome ?? undefined);
  const ways = [...(box.face.hasWayOut ? [undefined] : []), ...box.face.rows.map(({ outcome }) => outcome)];
  return ways
    .filter((outcome) => !taken.includes(outcome))
    .map((outcome) => ({ source: box.id, outcome }))[0];
}

export function Palette({
  after,
  onAdd,
}: {
  after?: LooseEnd["from"];
  onAdd: (type: NodeType, from?: LooseEnd["from"]) => void;
}) {
  const editor = useEditor();
  const { catalog, layout, select } = editor;
  const next = after ?? openEndOf(editor);
  const board = useBoardActions();
  const container = after ? layout.get(after.source)?.parent : board.container;
  const titleOf = useTitleOf();
  const [search, setSearch] = useState("");
  const has = (text: string) => text.toLowerCase().includes(search.trim().toLowerCase());
  const allowed = [...catalog.values()].filter(
    (type) => mayBeIn(type, container) && !(after && ["entry", "note"].includes(type.kind)),
  );
  const named = allowed.filter((type) => has(type.name) || has(type.type));
  const types = named.length ? named : allowed.filter((type) => has(type.description));

  function add(type?: NodeType) {
    if (type) onAdd(type);
    setSearch("");
  }

  return (
    <>
      <SearchInput
        label="Search node types"
        value={search}
        onChange={(event) => setSearch(event.target.value)}
        onKeyDown={(event) => event.key === "Enter" && search && add(types[0])}
      />
      {after && (
        <p className="row small editor-inside">
          After {titleOf(after.source)}
          {after.outcome && ` (${after.outcome})`}
        </p>
      )}
      {container && !after && (
        <div className="row small editor-inside">
          <span className="grow truncate">Inside {titleOf(container)}</span>
          <Button size="small" variant="ghost" onClick={() => select(null)}>
            Leave
          </Button>
        </div>
      )}
      {next && !search && <NextNodes after={next} onAdd={(type) => onAdd(type, next)} />}
      {[...groupBy(types, (type) => type.category)].map(([category, members]) => (
        <section key={category} className="editor-list">
          <h3>{category}</h3>
          {members.slice(0, MOST_LISTED).map((type) => (
            <button
              key={type.type}
              type="button"
              className="editor-item"
              title={type.description}
              draggable
              onDragStart={(event) => event.dataTransfer.setData(DRAGGED_TYPE, type.type)}
              onClick={() => add(type)}
            >
              <TypeIcon icon={type.icon} hue={type.hue} />
              <span className="truncate">{type.name}</span>
            </button>
          ))}
          {members.length > MOST_LISTED && (
            <p className="muted small">Search to find {members.length - MOST_LISTED} more.</p>
          )}
        </section>
      ))}
      {!types.length && <p className="muted">No node type matches.</p>}
    </>
  );
}
