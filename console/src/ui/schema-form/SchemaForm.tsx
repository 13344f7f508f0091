import { Plus, Trash2 } from "lucide-react";
import { createContext, use, useState, type ReactNode } from "react";
import { Button, IconButton } from "../Button";
import { Input, Notes } from "../Field";
import { humanize } from "../format";
import { Scalar } from "./Scalar";
import { blank, isFields, pointerTo, simplify, withField, type Fields, type JsonSchema } from "./schema";

export interface SchemaField {
  schema: JsonSchema;
  /** Where the value is, as a JSON pointer. */
  pointer: string;
  label: string;
  value: unknown;
  /** `undefined` removes the value. */
  onChange: (value: unknown) => void;
  required?: boolean;
  error?: string;
  /** A button that belongs to the field, such as the one that removes an item. */
  aside?: ReactNode;
}

interface SchemaFormProps {
  /** Of an object. */
  schema: JsonSchema;
  value: Fields;
  onChange: (value: Fields) => void;
  /** By JSON pointer, as `ApiError.fieldErrors` gives them. */
  errors?: Record<string, string>;
  disabled?: boolean;
  /** A control of your own for a field, `null` to leave it out, or `undefined` for the usual one. */
  renderField?: (field: SchemaField) => ReactNode;
}

const Form = createContext<Pick<SchemaFormProps, "schema" | "errors" | "renderField">>({ schema: {} });

/** The fields that a JSON Schema describes. It brings no `<form>` and no buttons. */
export function SchemaForm({ schema, value, onChange, errors, disabled, renderField }: SchemaFormProps) {
  const change = (next: unknown) => onChange(isFields(next) ? next : {});
  const root = { schema: simplify(schema, schema), pointer: "", label: "Values", value, onChange: change };
  return (
    <Form value={{ schema, errors, renderField }}>
      <fieldset className="stack" disabled={disabled} role="presentation">
        {root.schema.properties ? <Properties {...root} /> : <Scalar {...root} schema={{ type: "object" }} />}
        <Notes error={errors?.[""]} />
      </fieldset>
    </Form>
  );
}

function AnyField(given: SchemaField) {
  const form = use(Form);
  const schema = simplify(given.schema, form.schema);
  const field = { ...given, schema, error: complaint(given, form.errors?.[given.pointer]) };
  const custom = form.renderField?.(field);
  if (custom !== undefined) return custom;

  const { value } = field;
  if (schema.properties && isFields(value ?? {})) return <Nested {...field} />;
  if (schema.type === "array" && isFields(schema.items) && Array.isArray(value ?? []))
    return <List {...field} />;
  if (isFields(schema.additionalProperties) && isFields(value ?? {})) return <Entries {...field} />;
  const errorInside = Object.entries(form.errors ?? {}).find(([pointer]) =>
    pointer.startsWith(`${field.pointer}/`),
  );
  return <Scalar {...field} error={field.error ?? errorInside?.join(": ")} />;
}

/** The server's words as a sentence. That a value is missing no longer holds once there is one. */
function complaint({ label, value }: SchemaField, error?: string): string | undefined {
  if (error === "is required" && value !== undefined) return undefined;
  return error && /^(is|must) /.test(error) ? `${label} ${error}.` : error;
}

function Group({ label, schema, error, aside, children }: SchemaField & { children: ReactNode }) {
  return (
    <div className="field" role="group" aria-label={label}>
      <div className="field-label">
        <span>{label}</span>
        {aside}
      </div>
      <Notes hint={schema.description} error={error} />
      <div className="field-group stack">{children}</div>
    </div>
  );
}

function Properties({ schema, pointer, value, onChange }: SchemaField) {
  return Object.entries(schema.properties ?? {}).map(([name, property]) => {
    // Pydantic titles every field with its own name, In Capitals.
    const isOwnTitle = property.title && property.title.toLowerCase() !== humanize(name).toLowerCase();
    return (
      <AnyField
        key={name}
        schema={property}
        pointer={pointerTo(pointer, name)}
        label={(isOwnTitle && property.title) || humanize(name)}
        required={schema.required?.includes(name)}
        value={isFields(value) && Object.hasOwn(value, name) ? value[name] : undefined}
        onChange={(next) => onChange(withField(value, name, next))}
      />
    );
  });
}

/** An optional object stays folded until it is wanted, which also ends a schema that contains itself. */
function Nested(field: SchemaField) {
  const { label, value, required, onChange } = field;
  const remove = !required && value != null && <Remove label={label} onClick={() => onChange(undefined)} />;
  return (
    <Group {...field} aside={field.aside ?? remove}>
      {value == null && !required ? (
        <Add label={`Set ${label}`} onClick={() => onChange({})}>
          Set
        </Add>
      ) : (
        <Properties {...field} />
      )}
    </Group>
  );
}

function List(field: SchemaField) {
  const { schema, pointer, label, onChange } = field;
  const itemSchema = simplify(schema.items ?? {}, use(Form).schema);
  const items = (field.value ?? schema.default ?? []) as unknown[];
  return (
    <Group {...field}>
      {items.map((item, index) => (
        <AnyField
          key={index}
          schema={{ ...itemSchema, description: undefined }}
          pointer={pointerTo(pointer, index)}
          label={`${label} ${index + 1}`}
          value={item}
          onChange={(next) =>
            onChange(items.with(index, next ?? (itemSchema.type === "string" ? "" : undefined)))
          }
          aside={
            <Remove label={`${label} ${index + 1}`} onClick={() => onChange(items.toSpliced(index, 1))} />
          }
        />
      ))}
      <Add label={`Add to ${label}`} onClick={() => onChange([...items, blank(itemSchema)])}>
        Add
      </Add>
    </Group>
  );
}

/** An object whose names the person chooses. */
function Entries(field: SchemaField) {
  const { schema, pointer, label, value, onChange } = field;
  const itemSchema = simplify(schema.additionalProperties as JsonSchema, use(Form).schema);
  const entries = (value ?? schema.default ?? {}) as Fields;
  const [newName, setNewName] = useState("");
  function add() {
    if (!newName || Object.hasOwn(entries, newName)) return;
    onChange(withField(entries, newName, blank(itemSchema)));
    setNewName("");
  }
  return (
    <Group {...field}>
      {Object.entries(entries).map(([name, item]) => (
        <AnyField
          key={name}
          schema={{ ...itemSchema, description: undefined }}
          pointer={pointerTo(pointer, name)}
          label={name}
          value={item}
          onChange={(next) =>
            onChange({ ...entries, [name]: next ?? (itemSchema.type === "string" ? "" : undefined) })
          }
          aside={<Remove label={name} onClick={() => onChange(withField(entries, name, undefined))} />}
        />
      ))}
      <div className="row">
        <Input
          aria-label={`New name in ${label}`}
          placeholder="Name"
          value={newName}
          onChange={(event) => setNewName(event.target.value)}
          onKeyDown={(event) => {
            if (event.key !== "Enter") return;
            event.preventDefault();
            add();
          }}
        />
        <Button
          icon={Plus}
          aria-label={`Add to ${label}`}
          disabled={!newName || Object.hasOwn(entries, newName)}
          onClick={add}
        >
          Add
        </Button>
      </div>
    </Group>
  );
}

function Add({ label, onClick, children }: { label: string; onClick: () => void; children: string }) {
  return (
    <div>
      <Button size="small" icon={Plus} aria-label={label} onClick={onClick}>
        {children}
      </Button>
    </div>
  );
}

function Remove({ label, onClick }: { label: string; onClick: () => void }) {
  return <IconButton icon={Trash2} size="small" label={`Remove ${label}`} onClick={onClick} />;
}
