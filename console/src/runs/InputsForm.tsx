import "./runs.css";
import type { Schemas } from "@/api";
import { freeForm } from "@/editor/forms/ExpressionField";
import { useCatalog, type Catalog } from "@/graph/queries";
import { Input, Loaded, SchemaForm, type JsonSchema, type SchemaField } from "@/ui";
import { pointerTo, type Fields } from "@/ui/schema-form/schema";
import { FileField } from "./FileField";

function describesFile(schema: JsonSchema): boolean {
  const one = schema.type === "array" ? schema.items : schema;
  return !!one?.properties?.file_id || one?.format === "file";
}

/** The inputs that go straight to a port that takes files. */
function readAsFiles(canvas: Schemas["Canvas"], catalog: Catalog): Set<string> {
  const bindings = (canvas.nodes ?? []).flatMap(({ type, inputs }) => {
    const ports = catalog.get(type)?.file_inputs;
    return Object.entries(inputs ?? {})
      .filter(([port]) => ports === null || ports?.includes(port))
      .map(([, binding]) => binding);
  });
  const paths = new Set(
    bindings.map((binding) =>
      "path" in binding ? binding.path : "formula" in binding && binding.formula.trim(),
    ),
  );
  const names = Object.keys(canvas.contract?.input?.properties ?? {});
  const read = names.filter(
    (name) => paths.has(`input.${name}`) || paths.has(`input[${JSON.stringify(name)}]`),
  );
  return new Set(read.map((name) => pointerTo("", name)));
}

/** For `SchemaForm`: files are uploaded, and a value with no schema is built without JSON. */
export function runField(field: SchemaField) {
  return describesFile(field.schema) ? <FileField {...field} /> : freeForm(field);
}

/** Text that goes to a port for files may as well be the address of a picture. */
function FileOrText(field: SchemaField) {
  const { schema, label, value, onChange } = field;
  if (schema.type !== "string") return <FileField {...field} />;
  return (
    <div className="stack tight">
      <FileField {...field} />
      <Input
        aria-label={`${label} as text`}
        placeholder="Or type a file’s id, or a picture’s address"
        value={typeof value === "string" ? value : ""}
        onChange={({ target }) => onChange(target.value || undefined)}
      />
    </div>
  );
}

interface InputsFormProps {
  canvas: Schemas["Canvas"];
  value: Fields;
  onChange: (value: Fields) => void;
  errors?: Record<string, string>;
}

/** The fields of a workflow's input contract. */
export function InputsForm({ canvas, ...form }: InputsFormProps) {
  return (
    <Loaded query={useCatalog()}>
      {(catalog) => {
        const files = readAsFiles(canvas, catalog);
        return (
          <SchemaForm
            schema={canvas.contract?.input ?? {}}
            renderField={(field) => (files.has(field.pointer) ? <FileOrText {...field} /> : runField(field))}
            {...form}
          />
        );
      }}
    </Loaded>
  );
}
