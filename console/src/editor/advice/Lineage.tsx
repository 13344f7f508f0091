import { useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { api, data, messageOf, type Schemas } from "@/api";
import type { Mark, Marks } from "@/graph/marks";
import { edgeKey, groupBy, type Canvas, type ContractPart } from "@/graph/model";
import { Field, Notice, Select } from "@/ui";
import { PART_TITLES } from "../board/projections";
import { useEditor, useTitleOf } from "../context";
import type { EditorHandle } from "../handle";

const LIT: Mark = { tone: "highlighted" };

const partOf = (path: string) => /^\w+/.exec(path)?.[0] as ContractPart;
const nameOf = (path: string) => path.replace(/^\w+\.?(\["(.*?)"\])?/, "$2");

function marksOf({ edges = [] }: Canvas, field: string, { comes_from, goes_to }: Schemas["Lineage"]): Marks {
  const nodes = new Set([...comes_from.nodes, ...goes_to.nodes]);
  const lit = (ids: string[]) => Object.fromEntries(ids.map((id) => [id, LIT]));
  const parts = groupBy([field, ...comes_from.fields, ...goes_to.fields], partOf);
  return {
    nodes: lit([...nodes]),
    edges: lit(edges.filter(({ source, target }) => nodes.has(source) && nodes.has(target)).map(edgeKey)),
    contract: Object.fromEntries(
      [...parts].map(([part, paths]) => [part, { ...LIT, note: [...new Set(paths.map(nameOf))].join(", ") }]),
    ),
  };
}

function useLineage(field?: string, enabled = true) {
  const { workflow_id, version } = useEditor().saved;
  return useQuery({
    queryKey: ["lineage", workflow_id, version, field],
    queryFn: () =>
      data(
        api.GET("/workflows/{workflow_id}/lineage", {
          params: { path: { workflow_id }, query: { version, field } },
        }),
      ),
    placeholderData: (last) => (field ? undefined : last),
    enabled,
  });
}

/** Lights up where a field's data goes, and where it comes from. */
export function Lineage({ canvas, highlight }: EditorHandle) {
  const [chosen, setChosen] = useState("");
  const all = useLineage();
  const fields = all.data?.fields ?? [];
  const field = fields.includes(chosen) ? chosen : "";
  const { data: found, error } = useLineage(field, !!field);
  useEffect(() => {
    if (!found) return;
    highlight(marksOf(canvas, field, found));
    return () => highlight(null);
  }, [canvas, field, found, highlight]);

  const failure = all.error ?? error;
  return (
    <div className="stack editor-inset">
      <Field label="Field" hint="A node is taken to pass on all that it reads.">
        <Select value={field} onChange={({ target }) => setChosen(target.value)}>
          <option value="">{all.data && !fields.length ? "This workflow has no fields" : "Choose…"}</option>
          {[...groupBy(fields, partOf)].map(([part, paths]) => (
            <optgroup key={part} label={PART_TITLES[part]}>
              {paths.map((path) => (
                <option key={path} value={path}>
                  {nameOf(path)}
                </option>
              ))}
            </optgroup>
          ))}
        </Select>
      </Field>
      {failure && <Notice tone="warning">{messageOf(failure)}</Notice>}
      {found && partOf(field) !== "input" && (
        <Places title="Comes from" {...found.comes_from} onField={setChosen} />
      )}
      {found && partOf(field) !== "output" && (
        <Places title="Goes to" {...found.goes_to} onField={setChosen} />
      )}
    </div>
  );
}

function Places({
  title,
  fields,
  nodes,
  onField,
}: Schemas["Reach"] & { title: string; onField: (path: string) => void }) {
  const { select } = useEditor();
  const titleOf = useTitleOf();
  const items = [
    ...nodes.map((id) => ({ name: titleOf(id), kind: "Node", go: () => select({ kind: "node", id }) })),
    ...fields.map((path) => ({
      name: nameOf(path),
      kind: PART_TITLES[partOf(path)],
      go: () => onField(path),
    })),
  ];
  return (
    <section className="editor-list" aria-label={title}>
      <h3>{title}</h3>
      {items.map(({ name, kind, go }, index) => (
        <button key={index} type="button" className="editor-item" onClick={go}>
          <span className="grow truncate">{name}</span> <span className="muted small">{kind}</span>
        </button>
      ))}
      {!items.length && <p className="muted editor-inset">Nothing</p>}
    </section>
  );
}
