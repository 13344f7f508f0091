import { parseJson, typeOf } from "@/api/json";
import { Checkbox, Field, Input, Select, TextArea } from "../Field";
import { JsonInput } from "../JsonInput";
import { NumberInput } from "./NumberInput";
import type { SchemaField } from "./SchemaForm";

const show = (value: unknown) => (typeof value === "string" ? value : JSON.stringify(value));

/** One control: for a choice, a flag, a number or text, and for anything else, JSON. */
export function Scalar(field: SchemaField) {
  const { schema, label, value, onChange, required, error } = field;
  if (schema.type === "boolean" && !schema.enum && typeof (value ?? false) === "boolean") {
    const checked = Boolean(value ?? schema.default);
    return (
      <Checkbox
        label={label}
        hint={schema.description}
        error={error}
        checked={checked}
        onChange={(event) => onChange(event.target.checked)}
      />
    );
  }
  const aside = field.aside ?? (required && <span className="field-required">Required</span>);
  return (
    <Field label={label} hint={schema.description} error={error} aside={aside}>
      <Control {...field} />
    </Field>
  );
}

function Control(field: SchemaField) {
  const { schema, value, onChange, required } = field;
  const placeholder = schema.default == null ? undefined : show(schema.default);
  const common = { placeholder, "aria-required": required };
  if (schema.enum) return <Choice {...field} options={schema.enum} />;
  if ((schema.type === "number" || schema.type === "integer") && typeOf(value ?? 0) === "number") {
    return (
      <NumberInput
        {...common}
        step={schema.type === "integer" ? 1 : "any"}
        min={schema.minimum}
        max={schema.maximum}
        value={(value ?? undefined) as number | undefined}
        onChange={onChange}
      />
    );
  }
  if (schema.type === "string" && typeof (value ?? "") === "string") {
    const text = {
      ...common,
      value: String(value ?? ""),
      onChange: (event: { target: { value: string } }) => onChange(event.target.value || undefined),
    };
    if (schema.format === "password") return <Input type="password" autoComplete="new-password" {...text} />;
    if (schema.format === "date") return <Input type="date" {...text} />;
    const isOneLine = schema.format ?? schema.pattern ?? (schema.maxLength ?? Infinity) <= 255;
    return isOneLine ? <Input {...text} /> : <TextArea rows={1} {...text} />;
  }
  const takesText = schema.anyOf ? schema.anyOf.some((each) => each.type === "string") : !schema.type;
  return <JsonInput {...common} value={value} onChange={onChange} takesText={takesText} />;
}

function Choice({ schema, value, onChange, required, options }: SchemaField & { options: unknown[] }) {
  const chosen = value ?? schema.default;
  const isListed = chosen == null || options.some((option) => show(option) === show(chosen));
  const offered = isListed ? options : [...options, chosen];
  return (
    <Select
      aria-required={required}
      value={chosen == null ? "" : JSON.stringify(chosen)}
      onChange={({ target }) => onChange(target.value ? parseJson(target.value) : undefined)}
    >
      {schema.default == null && <option value="">{required ? "Choose…" : "Not set"}</option>}
      {offered.map((option) => (
        <option key={JSON.stringify(option)} value={JSON.stringify(option)}>
          {show(option)}
        </option>
      ))}
    </Select>
  );
}
