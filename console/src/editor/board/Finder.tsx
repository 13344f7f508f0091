import { useState } from "react";
import { PROJECTION_ICONS } from "@/graph/NodeCards";
import { TypeIcon } from "@/graph/TypeIcon";
import { count, SearchInput } from "@/ui";
import { useEditor } from "../context";
import { projectionsOf } from "./projections";

const MOST_SHOWN = 100;

/** The canvas as a list: the way to a node on a large canvas, and for a screen reader. */
export function Finder() {
  const { canvas, layout, select } = useEditor();
  const [search, setSearch] = useState("");
  const matches = (...texts: string[]) =>
    texts.join("\n").toLowerCase().includes(search.trim().toLowerCase());
  const boxes = [...layout.values()].filter(({ id, face }) =>
    matches(id, face.title, face.typeName, face.summary),
  );
  const parts = projectionsOf(canvas).filter((part) => matches(part.title, part.summary));
  const open = (id?: string) => id !== undefined && select({ kind: "node", id }, "");

  return (
    <>
      <SearchInput
        label="Find a node"
        value={search}
        onChange={(event) => setSearch(event.target.value)}
        onKeyDown={(event) => event.key === "Enter" && open(boxes[0]?.id)}
      />
      <section className="editor-list" hidden={!parts.length}>
        <h3>Contract</h3>
        {parts.map(({ id, title }) => {
          const Icon = PROJECTION_ICONS[id];
          return (
            <button
              key={id}
              type="button"
              className="editor-item"
              onClick={() => select({ kind: "contract", id }, "")}
            >
              <span className="type-icon">
                <Icon />
              </span>
              {title}
            </button>
          );
        })}
      </section>
      <section className="editor-list">
        <h3>{count(boxes.length, "node")}</h3>
        {boxes.slice(0, MOST_SHOWN).map(({ id, face }) => (
          <button
            key={id}
            type="button"
            className="editor-item"
            title={face.summary}
            onClick={() => open(id)}
          >
            <TypeIcon icon={face.icon} hue={face.hue} />
            <span className="truncate">{face.title}</span>
          </button>
        ))}
        {boxes.length > MOST_SHOWN && <p className="muted small">Search to reach the others.</p>}
      </section>
    </>
  );
}
