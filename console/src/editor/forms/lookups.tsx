/** Settings that name something else of the tenant's. */

import { useQuery } from "@tanstack/react-query";
import { Link } from "react-router";
import { allPages, api, messageOf } from "@/api";
import { Checkbox } from "@/ui";
import { useEditor } from "../context";
import { OneOf, Suggesting, type Editable } from "./controls";

export function ModelName(field: Editable<string | undefined>) {
  const { data = [] } = useQuery({
    queryKey: ["models", "names"],
    queryFn: () => allPages((cursor) => api.GET("/models", { params: { query: { cursor } } })),
  });
  return <Suggesting {...field} placeholder="The default model" options={data.map(({ name }) => name)} />;
}

export function WorkflowChoice(field: Editable<string | undefined>) {
  const { saved } = useEditor();
  const { data = [], error } = useQuery({
    queryKey: ["workflows", "names"],
    queryFn: () => allPages((cursor) => api.GET("/workflows", { params: { query: { cursor } } })),
  });
  if (error) return <Suggesting {...field} placeholder="Its id" options={[]} />;
  const others = data.filter(({ workflow_id }) => workflow_id !== saved.workflow_id);
  return (
    <>
      <OneOf {...field} options={others.map(({ workflow_id, name }) => [workflow_id, name || workflow_id])} />
      {field.value && (
        <Link className="small" to={`/workflows/${encodeURIComponent(field.value)}`}>
          Open it
        </Link>
      )}
    </>
  );
}

export function KnowledgeBases({ value, onChange }: Omit<Editable<string[]>, "label">) {
  const { data, error } = useQuery({
    queryKey: ["knowledge-bases", "names"],
    queryFn: () => allPages((cursor) => api.GET("/knowledge-bases", { params: { query: { cursor } } })),
  });
  const names = new Map([
    ...value.map((id) => [id, id] as const),
    ...(data ?? []).map(({ id, name }) => [id, name || id] as const),
  ]);
  return (
    <>
      {[...names].map(([id, name]) => (
        <Checkbox
          key={id}
          label={name}
          checked={value.includes(id)}
          onChange={({ target }) =>
            onChange(target.checked ? [...value, id] : value.filter((each) => each !== id))
          }
        />
      ))}
      {error && <p className="muted">{messageOf(error)}</p>}
      {data && !names.size && <p className="muted">There is no knowledge base yet.</p>}
    </>
  );
}
