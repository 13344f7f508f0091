/** The parts of a case whose fields are those of the workflow's results. */

import type { Schemas } from "@/api";
import { parseJson } from "@/api/json";
import { AddButton, Group, OneOf, RemoveButton, type Editable, type Options } from "@/editor/forms/controls";
import { NamedExpressions, ValueField } from "@/editor/forms/ExpressionField";
import { entriesOf, literalOf } from "@/editor/forms/expressions";
import { useSources } from "@/editor/forms/sources";
import { same, withEntries } from "@/editor/values";
import { ERROR, own } from "@/graph/model";
import { useOutline } from "@/graph/queries";
import { humanize } from "@/ui";
import type { Fields } from "@/ui/schema-form/schema";

type StandIns = NonNullable<Schemas["Case"]["stand_ins"]>;

/** The keys in a path as the server writes it. */
const keysOf = (path: string) =>
  [...path.matchAll(/[^.["\]]+|"(?:[^"\\]|\\.)*"/g)].map(([key]) =>
    key.startsWith('"') ? String(parseJson(key)) : key,
  );

/** Values for some of the fields of what lies `at` these keys. */
export function SomeFields({
  at,
  value,
  onChange,
}: Omit<Editable<Fields | undefined>, "label"> & { at: string[] }) {
  const known = (useSources().entries ?? []).flatMap(({ path, schema }) => {
    const [name = "", ...around] = keysOf(path).toReversed();
    return same(around.toReversed(), at) ? [{ name, schema }] : [];
  });
  return (
    <div className="stack tight">
      {known.map(({ name, schema }) => (
        <Group key={name} label={humanize(name)}>
          <ValueField
            label={humanize(name)}
            wanted={schema}
            value={own(value, name)}
            onChange={(next) => onChange(withEntries(value, [[name, next]]))}
          />
        </Group>
      ))}
      <NamedExpressions
        noun="output"
        isLiteral
        except={known.map(({ name }) => name)}
        value={entriesOf({ value })}
        onChange={(object) => onChange(literalOf({ object }) as Fields)}
      />
    </div>
  );
}

interface StandInsProps extends Omit<Editable<StandIns>, "label"> {
  workflowId: string;
  title: (nodeId: string) => string;
}

export function StandInFields({ workflowId, title, value, onChange }: StandInsProps) {
  const nodes = useOutline(workflowId).data?.nodes ?? {};
  const set = (id: string, standIn?: StandIns[string]) => onChange(withEntries(value, [[id, standIn]]));
  const free = Object.keys(nodes).filter((id) => nodes[id]?.is_effect && !Object.hasOwn(value, id));
  if (!free.length && !Object.keys(value).length) return null;
  return (
    <Group
      label="Stand-ins"
      hint="A case calls nothing. Say what a call or a person gives, or it is made up."
    >
      {Object.entries(value).map(([id, standIn]) => (
        <div key={id} className="stack form-card" role="group" aria-label={title(id)}>
          <div className="row">
            <span className="grow">{title(id)}</span>
            <RemoveButton label={`the stand-in for ${title(id)}`} onClick={() => set(id)} />
          </div>
          <OneOf
            label={`Outcome of ${title(id)}`}
            none="Its first outcome"
            value={standIn.outcome ?? undefined}
            options={[
              ...(own(nodes, id)?.outcomes ?? []).map((name): Options[number] => [name, name]),
              [ERROR, "A failure"],
            ]}
            onChange={(outcome) => set(id, { ...standIn, outcome })}
          />
          <SomeFields
            at={["nodes", id]}
            value={standIn.outputs}
            onChange={(outputs) => set(id, { ...standIn, outputs })}
          />
        </div>
      ))}
      {free.map((id) => (
        <AddButton key={id} onClick={() => set(id, {})}>
          Stand in for {title(id)}
        </AddButton>
      ))}
    </Group>
  );
}
