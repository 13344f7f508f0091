/** The controls that the catalog's hints ask for, in the form of a node type's settings. */

import type { ReactNode } from "react";
import { useVocabulary } from "@/graph/queries";
import { humanize, Input, SchemaForm, TextArea, type JsonSchema, type SchemaField } from "@/ui";
import { CodeEditor } from "@/ui/code/CodeEditor";
import { isFields, isFreeForm, ITEM_KEY, type Fields } from "@/ui/schema-form/schema";
import { List } from "@/ui/schema-form/SchemaForm";
import { useEditor } from "../context";
import { BLANK_CONDITION, comparatorOptions, ConditionField, type Condition } from "./ConditionField";
import { AddButton, Group, OneOf, RemoveButton, Suggesting, type Editable } from "./controls";
import { ExpressionField, ValueField } from "./ExpressionField";
import type { Expression } from "./expressions";
import { FieldRows, ObjectSchema } from "./FieldRows";
import { newKey, rowsOf } from "./fields";
import { KnowledgeBases, ModelName, WorkflowChoice } from "./lookups";
import { PathPicker } from "./PathPicker";
import { Repairable } from "./Repairable";
import { editorOf, namesOutcomes, partOf, starterOf } from "./settings";
import { Reading, type Moment, type SourceList } from "./sources";
import { schemaOfPort } from "./types";

interface SettingsProps extends Omit<Editable<Fields>, "label"> {
  schema: JsonSchema;
  /** The outcomes that a new branch must not be named as. */
  taken?: string[];
}

export function NodeSettings({ schema, taken = [], ...form }: SettingsProps) {
  const isRequired = ([name]: [string, unknown]) => Number(!!schema.required?.includes(name));
  const properties = Object.entries(schema.properties ?? {}).toSorted(
    (a, b) => isRequired(b) - isRequired(a),
  );

  function control(field: SchemaField, usual: ReactNode) {
    const { label, value, onChange, required } = field;
    const item = partOf(field.schema.items, schema);
    if (editorOf(field.schema) || field.schema.enum || isFreeForm(field.schema)) {
      const lack = required && value === undefined && <span className="field-required">Required</span>;
      return (
        <Group label={label} hint={field.schema.description} aside={field.aside ?? lack}>
          <Repairable fallback={<ValueField label={label} value={value} onChange={onChange} />}>
            <Control {...field} />
          </Repairable>
        </Group>
      );
    }
    if (!item.properties || !Array.isArray(value ?? [])) return usual;
    return (
      <List
        {...field}
        schema={{ ...field.schema, items: item }}
        noun={label.replace(/ies$/, "y").replace(/(?<=ch)es$|s$/, "")}
        fresh={() => ({ ...starterOf(item, taken), ...(namesOutcomes(item) && { [ITEM_KEY]: newKey() }) })}
      />
    );
  }

  function setting(field: SchemaField, usual: ReactNode) {
    const { "x-sources": list, "x-moment": moment, enum: choices } = field.schema;
    return choices?.length === 1 ? null : (
      <div data-field={field.within && `config.${field.within.name}`}>
        <Reading lists={list ? [list as SourceList] : undefined} moment={moment as Moment | undefined}>
          {control(field, usual)}
        </Reading>
      </div>
    );
  }

  const whole = { ...schema, properties: Object.fromEntries(properties), additionalProperties: false };
  return <SchemaForm {...form} schema={whole} renderField={setting} />;
}

function Control(props: SchemaField) {
  const { label, schema, onChange, required, within } = props;
  const { canvas, catalog } = useEditor();
  const comparators = useVocabulary()?.comparators;
  const value = props.value ?? undefined;
  const text = { label, value: value === undefined ? undefined : String(value), onChange };
  const placeholder = schema.default == null ? undefined : String(schema.default);
  const typing = {
    "aria-label": label,
    placeholder,
    value: text.value ?? "",
    onChange: ({ target }: { target: { value: string } }) => onChange(target.value || undefined),
  };
  const code = { label, value: typing.value, onChange: (next: string) => onChange(next || undefined) };
  const onClear = required ? undefined : () => onChange(undefined);
  const fields = isFields(value) ? value : undefined;

  switch (editorOf(schema)) {
    case "expression":
      return (
        <ExpressionField
          label={label}
          value={fields as Expression | undefined}
          onChange={onChange}
          onClear={onClear}
        />
      );
    case "condition":
      if (!fields) return <AddButton onClick={() => onChange(BLANK_CONDITION)}>Add condition</AddButton>;
      return (
        <ConditionField
          label={`${label} condition`}
          value={value as Condition}
          onChange={onChange}
          tools={onClear && <RemoveButton label={label} onClick={onClear} />}
        />
      );
    case "path":
      return (
        <PathPicker
          label={label}
          path={fields?.path as string | undefined}
          onPick={(path) => onChange({ path })}
        />
      );
    case "logic": // A formula is text. A boxed expression is edited as JSON.
      if (fields) return <ValueField label={label} value={value} onChange={onChange} />;
      return <CodeEditor {...code} language="feel" />;
    case "json":
      return <ValueField label={label} value={value} onChange={onChange} />;
    case "code":
      return (
        <CodeEditor
          {...code}
          isTall
          language={String(within?.value.language ?? within?.schema.properties?.language?.default)}
        />
      );
    case "text":
      return <TextArea {...typing} />;
    case "outcome":
      return <Input {...typing} />;
    case "workflow_outcome":
      return <Suggesting {...text} placeholder={placeholder} options={canvas.contract?.outcomes ?? []} />;
    case "comparator":
      return <OneOf {...text} options={comparatorOptions(comparators)} />;
    case "schema":
      return (
        <ObjectSchema value={fields} onChange={(next) => onChange(next.properties ? next : undefined)} />
      );
    case "types": {
      const properties = Object.fromEntries(
        Object.entries(fields ?? {}).map(([name, type]) => [name, schemaOfPort(type)]),
      );
      return (
        <FieldRows
          value={rowsOf({ properties })}
          extras={() => false}
          onChange={(rows) => onChange(Object.fromEntries(rows.map((row) => [row.name, row.schema])))}
        />
      );
    }
    case "model":
      return <ModelName {...text} />;
    case "workflow":
      return <WorkflowChoice {...text} />;
    case "knowledge_base":
      return <KnowledgeBases value={Array.isArray(value) ? value : []} onChange={onChange} />;
    case "effect_type":
      return (
        <OneOf
          {...text}
          none="None"
          options={[...catalog.values()]
            .filter((type) => type.is_effect)
            .map((type) => [type.type, type.name])}
        />
      );
    case "effect_settings": {
      const [chooser = ""] =
        Object.entries(within?.schema.properties ?? {}).find(
          ([, each]) => editorOf(each) === "effect_type",
        ) ?? [];
      const settings = catalog.get(String(within?.value[chooser]))?.config_schema ?? {};
      return (
        <div className="stack editor-nested">
          <NodeSettings schema={settings} value={fields ?? {}} onChange={onChange} />
        </div>
      );
    }
  }
  if (schema.enum) {
    return (
      <OneOf
        {...text}
        value={text.value ?? placeholder}
        options={schema.enum.map((each) => [String(each), humanize(String(each))])}
      />
    );
  }
  return <ValueField label={label} value={props.value} wanted={schema} onChange={onChange} />;
}
