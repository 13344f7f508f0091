import { Plus, Trash2 } from "lucide-react";
import { createContext, createElement, use, useState, type ComponentType, type ReactNode } from "react";
import { Button, IconButton } from "../Button";
import { Input, Notes } from "../Field";
import { humanize } from "../format";
import { Folded, Items } from "./parts";
import { Scalar } from "./Scalar";
import {
  blank,
  cleared,
  isFields,
  ITEM_KEY,
  pointerTo,
  simplify,
  withField,
  type Fields,
  type JsonSchema,
} from "./schema";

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
  /** For a property: its name, and the object that has it. */
  within?: { name: string; schema: JsonSchema; value: Fields };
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
  renderField?: (field: SchemaField, usual: ReactNode) => ReactNode;
}

const Form = createContext<Pick<SchemaFormProps, "schema" | "errors" | "renderField">>({ schema: {} });

/** The fields that a JSON Schema describes. It brings no `<form>` and no buttons. */
export function SchemaForm({ schema, value, onChange, errors, disabled, renderField }: SchemaFormProps) {
  const change = (next: unknown) => onChange(isFields(next) ? next : {});
  const root = { schema: simplify(schema, schema), pointer: "", label: "Values", value, onChange: change };
  return (
    <Form value={{ schema, errors, renderField }}>
      <fieldset className="stack" disabled={disabled} role="presentation">
        {root.schema.properties ? (
          <>
            <Properties {...root} />
            <Notes error={errors?.[""]} />
          </>
        ) : (
          <AnyField {...root} schema={{ type: "object" }} />
        )}
      </fieldset>
    </Form>
  );
}

function AnyField(given: SchemaField) {
  const form = use(Form);
  const simple = simplify(given.schema, form.schema);
  const schema = { ...simple, description: simple.description?.replaceAll("`", "") };
  const parts = partsOf(schema, given.value);
  const inside = Object.entries(form.errors ?? {}).find(([at]) => at.startsWith(`${given.pointer}/`));
  const error = complaint(given, form.errors?.[given.pointer]) ?? (parts ? undefined : inside?.join(": "));
  const field = { ...given, schema, error };
  const usual = createElement(parts ?? Scalar, field);
  const custom = form.renderField?.(field, usual);
  return custom === undefined ? usual : custom;
}

/** What lays out a value whose parts have fields, and errors, of their own. */
function partsOf(schema: JsonSchema, value: unknown): ComponentType<SchemaField> | undefined {
  if (schema.properties && isFields(value ?? {})) return Nested;
  if (schema.type === "array" && isFields(schema.items) && Array.isArray(value ?? [])) return List;
  return isFields(schema.additionalProperties) && isFields(value ?? {}) ? Entries : undefined;
}

/** The server's words as a sentence. That a value is missing no longer holds once there is one. */
function complaint({ label, value }: SchemaField, error?: string): string | undefined {
  if (error === "is required" && value !== undefined) return undefined;
  return error && /^(is|must) /.test(error) ? `${label} ${error}.` : error;
}

function Group({
  label,
  schema,
  error,
  aside,
  isFlat,
  children,
}: SchemaField & { isFlat?: boolean; children: ReactNode }) {
  return (
    <div className="field" role="group" aria-label={label}>
      <div className="field-label">
        <span>{label}</span>
        {aside}
      </div>
      <Notes hint={schema.description} error={error} />
      {isFlat ? children : <div className="field-group stack">{children}</div>}
    </div>
  );
}

const STRAY: JsonSchema = { description: "There is no such field. Clear it." };

function Properties({ schema, pointer, value, onChange }: SchemaField) {
  const [properties, fields] = [schema.properties ?? {}, isFields(value) ? value : {}];
  const strays = Object.keys(schema.additionalProperties === false ? fields : {}).filter(
    (name) => !Object.hasOwn(properties, name) && name !== ITEM_KEY,
  );
  function render([name, property]: [string, JsonSchema]) {
    // Pydantic titles every field with its own name, In Capitals.
    const isOwnTitle = property.title && property.title.toLowerCase() !== humanize(name).toLowerCase();
    return (
      <AnyField
        key={name}
        schema={property}
        pointer={pointerTo(pointer, name)}
        label={(isOwnTitle && property.title) || humanize(name)}
        required={schema.required?.includes(name)}
        within={{ name, schema, value: fields }}
        value={Object.hasOwn(fields, name) ? fields[name] : undefined}
        onChange={(next) => onChange(withField(value, name, next))}
      />
    );
  }
  const all = Object.entries(properties);
  const advanced = all.filter(([, property]) => property["x-advanced"]);
  return (
    <>
      {all.filter((each) => !advanced.includes(each)).map(render)}
      {strays.map((name) => render([name, STRAY]))}
      {advanced.length > 0 && <Folded title="More settings">{advanced.map(render)}</Folded>}
    </>
  );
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

/** `noun` is what one item is called, and `fresh` gives what a new one starts as. */
export function List({ noun, fresh, ...field }: SchemaField & { noun?: string; fresh?: () => unknown }) {
  const { schema, pointer, label, onChange } = field;
  const itemSchema = { ...simplify(schema.items ?? {}, use(Form).schema), description: undefined };
  return (
    <Group {...field} isFlat={!!noun}>
      <Items
        label={noun ?? label}
        adding={noun ? undefined : `Add to ${label}`}
        value={(field.value ?? schema.default ?? []) as unknown[]}
        fresh={fresh ?? (() => blank(itemSchema))}
        onChange={onChange}
      >
        {(each, tools, index) => {
          const item = {
            ...each,
            schema: itemSchema,
            pointer: pointerTo(pointer, index),
            onChange: (next: unknown) => each.onChange(next ?? cleared(itemSchema)),
          };
          return noun && isFields(each.value) ? (
            <div className="stack form-card" role="group" aria-label={each.label}>
              <div className="row">
                <span className="grow muted small">{each.label}</span>
                {tools}
              </div>
              <Properties {...item} />
            </div>
          ) : (
            <AnyField {...item} aside={<span>{tools}</span>} />
          );
        }}
      </Items>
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
          onChange={(next) => onChange({ ...entries, [name]: next ?? cleared(itemSchema) })}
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
