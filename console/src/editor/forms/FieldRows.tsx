import { Settings2 } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Checkbox, Field, IconButton, Input, JsonInput, type JsonSchema } from "@/ui";
import { isFields } from "@/ui/schema-form/schema";
import { freeName } from "../values";
import {
  AddButton,
  Folded,
  Group,
  NameInput,
  NumberInput,
  OneOf,
  RemoveButton,
  type Editable,
} from "./controls";
import { ValueField } from "./ExpressionField";
import { newKey, rowsOf, withRows, type Row } from "./fields";
import { TYPE_WORDS, typeInWords } from "./types";

type SchemaProps = Omit<Editable<JsonSchema>, "label">;

interface RowsProps extends Omit<Editable<Row[]>, "label"> {
  /** Takes the place of the "Required" box. */
  extras?: (props: SchemaProps) => ReactNode;
}

/** The fields of an object: their names, their types and what limits them. */
export function FieldRows({ value: rows, onChange, extras }: RowsProps) {
  const taken = rows.map((row) => row.name);
  const add = () =>
    onChange([
      ...rows,
      { key: newKey(), name: freeName("field", taken), schema: { type: "string" }, required: !extras },
    ]);
  return (
    <div className="stack tight">
      {rows.map((row, index) => (
        <FieldRow
          key={index}
          label={`field ${index + 1}`}
          value={row}
          taken={taken}
          extras={extras}
          onChange={(next) => onChange(rows.with(index, next))}
          onRemove={() => onChange(rows.toSpliced(index, 1))}
        />
      ))}
      <AddButton onClick={add}>Add field</AddButton>
    </div>
  );
}

function FieldRow({
  label,
  value: row,
  onChange,
  onRemove,
  taken,
  extras,
}: Editable<Row> & Pick<RowsProps, "extras"> & { taken: string[]; onRemove: () => void }) {
  const [isOpen, setIsOpen] = useState(false);
  const schema = { value: row.schema, onChange: (next: JsonSchema) => onChange({ ...row, schema: next }) };
  return (
    <div className="editor-entry">
      <div className="editor-line">
        <NameInput
          label={`Name of ${label}`}
          value={row.name}
          taken={taken}
          onChange={(name) => onChange({ ...row, name })}
        />
        <div className="editor-type">
          <TypeSelect label={`Type of ${row.name}`} {...schema} />
        </div>
        <IconButton
          size="small"
          icon={Settings2}
          className="editor-tool"
          label={`Details of ${row.name}`}
          aria-expanded={isOpen}
          onClick={() => setIsOpen(!isOpen)}
        />
        <RemoveButton label={row.name} onClick={onRemove} />
      </div>
      {isOpen ? (
        <div className="stack editor-nested" role="group" aria-label={`Details of ${row.name}`}>
          {extras?.(schema) ?? (
            <Checkbox
              label="Required"
              checked={row.required}
              onChange={({ target }) => onChange({ ...row, required: target.checked })}
            />
          )}
          <Details {...schema} />
        </div>
      ) : (
        <p className="field-notes">{inBrief(row, !extras)}</p>
      )}
    </div>
  );
}

function inBrief({ schema, required }: Row, mayBeRequired: boolean): string {
  const fallback = "default" in schema && `Default ${JSON.stringify(schema.default)}`;
  return [mayBeRequired && (required ? "Required" : "Optional"), fallback, schema.reducer, schema.description]
    .filter(Boolean)
    .join(" · ");
}

function TypeSelect({ label, value, onChange }: Editable<JsonSchema>) {
  const type = typeof value.type === "string" ? value.type : value.type && typeInWords(value);
  const { title, description, scope } = value; // all else belongs to the old type
  const isNumeric = (name?: string) => name === "number" || name === "integer";
  const change = (next?: string) =>
    onChange(
      isNumeric(type) && isNumeric(next)
        ? { ...value, type: next }
        : { type: next, title, description, scope },
    );
  return (
    <OneOf label={label} value={type} none="Any" options={Object.entries(TYPE_WORDS)} onChange={change} />
  );
}

function Details({ value, onChange }: SchemaProps) {
  const set = (fields: JsonSchema) => onChange({ ...value, ...fields });
  const { type } = value;
  const items: JsonSchema = isFields(value.items) ? value.items : {};
  const isNumeric = type === "number" || type === "integer";
  return (
    <>
      <Field label="Description">
        <Input
          value={value.description ?? ""}
          onChange={({ target }) => set({ description: target.value || undefined })}
        />
      </Field>
      <Group label="Default">
        <ValueField
          label="Default"
          value={value.default}
          wanted={value}
          onChange={(next) => set({ default: next })}
        />
      </Group>
      {isNumeric && (
        <div className="row">
          <Field label="At least">
            <NumberInput value={value.minimum} onChange={(minimum) => set({ minimum })} />
          </Field>
          <Field label="At most">
            <NumberInput value={value.maximum} onChange={(maximum) => set({ maximum })} />
          </Field>
        </div>
      )}
      {(isNumeric || type === "string") && (
        <Group label="Only these values">
          <ValueField
            label="Values"
            value={value.enum}
            wanted={{ type: "array", items: { type } }}
            onChange={(next) => set({ enum: Array.isArray(next) && next.length ? next : undefined })}
          />
        </Group>
      )}
      {type === "array" && (
        <Group label="Each item">
          <TypeSelect label="Type of each item" value={items} onChange={(next) => set({ items: next })} />
          {items.type === "object" && (
            <ObjectSchema value={items} onChange={(next) => set({ items: next })} />
          )}
        </Group>
      )}
      {type === "object" && (
        <Group label="Fields">
          <ObjectSchema value={value} onChange={onChange} />
        </Group>
      )}
      <Folded title="Advanced: JSON Schema">
        <JsonInput
          aria-label="JSON Schema"
          value={value}
          onChange={(next) => onChange(isFields(next) ? next : {})}
        />
      </Folded>
    </>
  );
}

export function ObjectSchema({
  value,
  onChange,
}: {
  value?: JsonSchema;
  onChange: (value: JsonSchema) => void;
}) {
  return <FieldRows value={rowsOf(value)} onChange={(rows) => onChange(withRows(value, rows))} />;
}
