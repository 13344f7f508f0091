import { Plus } from "lucide-react";
import { own } from "@/graph/model";
import { Button, humanize, type JsonSchema } from "@/ui";
import { withEntries, withRenamed } from "../values";
import { Group, RemoveButton, type Editable } from "./controls";
import { ExpressionField, NamedExpressions } from "./ExpressionField";
import { blankFor, type Expression } from "./expressions";
import { PathPicker } from "./PathPicker";
import { Reading, useInventory } from "./sources";
import { typeInWords } from "./types";

type Bound = Omit<Editable<Record<string, Expression>>, "label">;

export interface Target {
  name: string;
  schema: JsonSchema;
  required?: boolean;
  description?: string | null;
}

/** An expression for each target, and for any other name that is bound or, with `mayAdd`, wanted. */
export function Bindings({
  targets,
  noun,
  mayAdd,
  ...bound
}: Bound & { targets: Target[]; noun: string; mayAdd: boolean; fresh?: Expression }) {
  const set = (name: string, expression?: Expression) =>
    bound.onChange(withEntries(bound.value, [[name, expression]]));
  const isShown = ({ name, required }: Target) => required || Object.hasOwn(bound.value, name);
  const unused = targets.filter((target) => !isShown(target));
  return (
    <>
      {targets.filter(isShown).map(({ name, schema, required, description }) => (
        <Group
          key={name}
          label={humanize(name)}
          field={`inputs.${name}`}
          hint={description}
          aside={
            <span className="field-required">{typeInWords(schema) + (required ? ", required" : "")}</span>
          }
        >
          <ExpressionField
            label={humanize(name)}
            wanted={schema}
            value={own(bound.value, name)}
            onChange={(next) => set(name, next)}
            onClear={() => set(name)}
          />
        </Group>
      ))}
      {unused.length > 0 && (
        <div className="row wrap editor-tool">
          {unused.map(({ name, schema, description }) => (
            <Button
              key={name}
              size="small"
              icon={Plus}
              title={description ?? undefined}
              aria-label={`Add ${humanize(name)}`}
              onClick={() => set(name, blankFor(schema))}
            >
              {humanize(name)}
            </Button>
          ))}
        </div>
      )}
      <NamedExpressions {...bound} noun={noun} mayAdd={mayAdd} except={targets.map(({ name }) => name)} />
    </>
  );
}

/** What a node stores in the state once it has succeeded. */
export function Writes({ value, onChange }: Bound) {
  const targets = useInventory()?.state_targets;
  const schemaOf = (target: string) =>
    targets?.find(({ path }) => path === target)?.schema as JsonSchema | undefined;
  const set = (target: string, expression?: Expression) =>
    onChange(withEntries(value, [[target, expression]]));
  const isFree = (target: string) => !Object.hasOwn(value, target);
  const add = (
    <Button variant="ghost" size="small" icon={Plus} className="form-add form-tool">
      Store in the state
    </Button>
  );
  return (
    <Reading lists={["state_targets"]}>
      {Object.entries(value).map(([target, expression], index) => (
        <div key={index} className="editor-entry" data-field={`writes.${target}`}>
          <div className="editor-line">
            <PathPicker
              label="State field"
              path={target}
              onPick={(next) => isFree(next) && onChange(withRenamed(value, target, next))}
            />
            <RemoveButton label={target} onClick={() => set(target)} />
          </div>
          <span className="field-notes">gets</span>
          <Reading lists={["step_output_sources", "readable_sources"]} moment="finished">
            {/* A reducer takes other types than its field has: one item for a list, say. */}
            <ExpressionField
              label={`Value for ${target}`}
              value={expression}
              wanted={schemaOf(target)?.reducer ? undefined : schemaOf(target)}
              onChange={(next) => set(target, next)}
            />
          </Reading>
        </div>
      ))}
      <PathPicker
        label="State field"
        trigger={add}
        onPick={(target) => isFree(target) && set(target, blankFor())}
      />
    </Reading>
  );
}
