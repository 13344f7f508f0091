import { use } from "react";
import { useVocabulary } from "@/graph/queries";
import { humanize, Input, SchemaForm, TextArea, type JsonSchema } from "@/ui";
import { isFields, withField, type Fields } from "@/ui/schema-form/schema";
import { useEditor } from "../context";
import { BLANK_CONDITION, comparatorOptions, ConditionField, type Condition } from "./ConditionField";
import { AddButton, Folded, Group, Items, OneOf, RemoveButton, Suggesting, type Editable } from "./controls";
import { ExpressionField, ValueField } from "./ExpressionField";
import type { Expression } from "./expressions";
import { FieldRows, ObjectSchema } from "./FieldRows";
import { rowsOf } from "./fields";
import { KnowledgeBases, ModelName, WorkflowChoice } from "./lookups";
import { PathPicker } from "./PathPicker";
import { Repairable } from "./Repairable";
import { editorOf, inFull, outcomesIn, partOf, starterOf } from "./settings";
import { SourceLists, type SourceList } from "./sources";
import { schemaOfPort } from "./types";

interface SettingsProps extends Omit<Editable<Fields>, "label"> {
  schema: JsonSchema;
}

interface SettingProps extends Editable<unknown> {
  schema: JsonSchema;
  isRequired: boolean;
  /** The settings beside it, and their schema. */
  around: SettingsProps;
}

/** The form for a node type's settings, made from the catalog's schema alone. */
export function SettingsForm(props: SettingsProps) {
  const { schema, value, onChange } = props;
  const lists = use(SourceLists);
  const fields = Object.entries(schema.properties ?? {})
    .map(([name, field]) => ({
      name,
      schema: partOf(field, schema),
      isRequired: !!schema.required?.includes(name),
    }))
    .filter((field) => field.schema.enum?.length !== 1)
    .toSorted((a, b) => Number(b.isRequired) - Number(a.isRequired));
  const strays = Object.keys(value).filter((name) => !Object.hasOwn(schema.properties ?? {}, name));

  function render({ name, ...field }: (typeof fields)[number]) {
    const { title, "x-sources": sources } = field.schema;
    const label = title && title.toLowerCase() !== humanize(name).toLowerCase() ? title : humanize(name);
    return (
      <div key={name} data-field={`config.${name}`}>
        <SourceLists value={sources ? [sources as SourceList] : lists}>
          <Setting
            {...field}
            label={label}
            value={value[name]}
            around={props}
            onChange={(next) => onChange(withField(value, name, next))}
          />
        </SourceLists>
      </div>
    );
  }

  const advanced = fields.filter((field) => field.schema["x-advanced"]);
  return (
    <>
      {fields.filter((field) => !advanced.includes(field)).map(render)}
      {strays.map((name) =>
        render({ name, schema: { description: "This type has no such setting." }, isRequired: false }),
      )}
      {advanced.length > 0 && <Folded title="More settings">{advanced.map(render)}</Folded>}
    </>
  );
}

function Setting(props: SettingProps) {
  const { label, schema, value, onChange, isRequired } = props;
  const isFreeForm = (!schema.type && !schema.anyOf) || schema.additionalProperties === true;
  const hint = schema.description?.replaceAll("`", "");
  if (editorOf(schema) || schema.enum || isFreeForm || partOf(schema.items, schema).properties) {
    return (
      <Group
        label={label}
        hint={hint}
        aside={isRequired && value === undefined && <span className="field-required">Required</span>}
      >
        <Repairable fallback={<ValueField label={label} value={value} onChange={onChange} />}>
          <Control {...props} />
        </Repairable>
      </Group>
    );
  }
  const { $defs, ...field } = schema;
  const alone = {
    properties: { setting: { ...field, title: label, description: hint } },
    required: isRequired ? ["setting"] : [],
    $defs,
  };
  return (
    <SchemaForm schema={alone} value={{ setting: value }} onChange={({ setting }) => onChange(setting)} />
  );
}

function Control(props: SettingProps) {
  const { label, schema, onChange, isRequired, around } = props;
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
  const onClear = isRequired ? undefined : () => onChange(undefined);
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
      return <TextArea className="mono" spellCheck={false} {...typing} />;
    case "json":
      return <ValueField label={label} value={value} onChange={onChange} />;
    case "code":
      return <TextArea className="mono editor-code" wrap="off" spellCheck={false} {...typing} />;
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
        Object.entries(around.schema.properties ?? {}).find(([, each]) => editorOf(each) === "effect_type") ??
        [];
      const settings = catalog.get(String(around.value[chooser]))?.config_schema ?? {};
      return (
        <div className="stack editor-nested">
          <SettingsForm schema={settings} value={fields ?? {}} onChange={onChange} />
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
  return partOf(schema.items, schema).properties ? (
    <Cards {...props} />
  ) : (
    <ValueField label={label} value={props.value} wanted={schema} onChange={onChange} />
  );
}

/** A list of settings, such as a condition's branches. */
function Cards({ label, schema, value, onChange, around }: SettingProps) {
  const item = partOf(schema.items, schema);
  const taken = outcomesIn(around.schema, around.value).map(([, outcome]) => outcome);
  const singular = label.replace(/ies$/, "y").replace(/(?<=ch)es$|s$/, "");
  return (
    <Items<unknown>
      label={singular}
      value={Array.isArray(value) ? value : []}
      fresh={() => starterOf(item, taken)}
      onChange={onChange}
    >
      {(each, tools) => (
        <div className="stack editor-card" role="group" aria-label={each.label}>
          <div className="editor-line">
            <span className="grow muted small">{each.label}</span>
            {tools}
          </div>
          <SettingsForm schema={item} value={inFull(each.value, item)} onChange={each.onChange} />
        </div>
      )}
    </Items>
  );
}
