import { useQuery } from "@tanstack/react-query";
import { ChevronDown, Variable } from "lucide-react";
import { useRef, type ReactNode } from "react";
import { NO_NUMBER, parseJson } from "@/api/json";
import { allPages, api } from "@/api";
import { own } from "@/graph/model";
import {
  Button,
  count,
  IconButton,
  Menu,
  MenuChoice,
  MenuItem,
  MenuSeparator,
  TextArea,
  type JsonSchema,
  type SchemaField,
} from "@/ui";
import { Notes } from "@/ui/Field";
import { isFreeForm } from "@/ui/schema-form/schema";
import { useEditor } from "../context";
import { freeName, withEntries, withRenamed } from "../values";
import {
  AddButton,
  Group,
  Items,
  NameInput,
  NumberInput,
  OneOf,
  RemoveButton,
  Suggesting,
  type Editable,
} from "./controls";
import {
  asFormula,
  blankFor,
  entriesOf,
  itemsOf,
  kindOf,
  KINDS,
  kindsFor,
  likelyKind,
  literalOf,
  PLACEHOLDER,
  type Expression,
  type Kind,
} from "./expressions";
import { FormulaInput } from "./FormulaInput";
import { PathPicker } from "./PathPicker";
import { usePlace, useSources } from "./sources";

interface ExpressionProps {
  label: string;
  value?: Expression;
  onChange: (value: Expression) => void;
  /** Offered if the expression may be left out. */
  onClear?: () => void;
  wanted?: JsonSchema;
  /** Allows only values that read nothing. */
  isLiteral?: boolean;
  /** Buttons for the end of its line. */
  tools?: ReactNode;
}

const NOT_IN_RULES: Kind[] = ["secret", "object"];

export function ExpressionField(props: ExpressionProps) {
  const { label, value, onChange, onClear, wanted, isLiteral, tools } = props;
  const kind = value ? kindOf(value, isLiteral) : likelyKind(wanted, isLiteral);
  const { isRule } = usePlace() ?? {};
  const offered = kindsFor(wanted, isLiteral).filter(
    (each) => isLiteral || !isRule || !NOT_IN_RULES.includes(each),
  );
  const kinds = [...new Set([...offered, kind])];
  const path = value && "path" in value ? value : undefined;
  const hasDefault = path && "default" in path;
  const control = <Control {...props} kind={kind} />;
  // Its parts go below its own buttons, where they have the whole width.
  const isComposite = ["array", "object", "first"].includes(kind);
  const Icon = KINDS[kind].icon;
  const { entries } = useSources();
  const startOf = (next: Kind) =>
    next === "formula" ? { formula: asFormula(value, entries) ?? "" } : KINDS[next].blank;
  const trigger = (
    <Button
      size="small"
      variant="ghost"
      className="editor-kind editor-tool"
      aria-label={`Kind of ${label}: ${KINDS[kind].label}`}
      title="Kind of value"
    >
      <Icon />
      <ChevronDown />
    </Button>
  );
  return (
    <div className="stack tight">
      <div className="editor-line">
        {isComposite ? (
          <span className="grow muted small">{extentOf(kind, value)}</span>
        ) : (
          <div className="grow">{control}</div>
        )}
        {kinds.length > 1 && (
          <Menu trigger={trigger}>
            <MenuChoice
              label="Kind of value"
              value={kind}
              options={kinds.map((each) => ({ value: each, ...KINDS[each] }))}
              onChange={(next) => (next !== kind || !value) && onChange(startOf(next))}
            />
            {path && !hasDefault && (
              <>
                <MenuSeparator />
                <MenuItem onSelect={() => onChange({ ...path, default: null })}>Add a default</MenuItem>
              </>
            )}
          </Menu>
        )}
        {value && onClear && <RemoveButton label={label} onClick={onClear} />}
        {tools}
      </div>
      {isComposite && control}
      {hasDefault && (
        <div className="field editor-nested">
          <span className="field-notes">If it has no value</span>
          <ValueField
            label={`Default of ${label}`}
            value={path.default}
            onChange={(fallback) =>
              onChange(fallback === undefined ? { path: path.path } : { ...path, default: fallback })
            }
          />
        </div>
      )}
    </div>
  );
}

function extentOf(kind: Kind, value?: Expression): string {
  if (kind === "first") return KINDS.first.label;
  return kind === "array"
    ? count(itemsOf(value).length, "item")
    : count(Object.keys(entriesOf(value)).length, "field");
}

/** Any literal, without typing JSON. `undefined` is none. */
export function ValueField({ value, onChange, ...rest }: Editable<unknown> & { wanted?: JsonSchema }) {
  return (
    <ExpressionField
      {...rest}
      isLiteral
      value={value === undefined ? undefined : { value }}
      onChange={(expression) => onChange(literalOf(expression))}
      onClear={() => onChange(undefined)}
    />
  );
}

/** For `SchemaForm`: a field that may hold anything, without typing JSON. */
export function freeForm({ label, schema, value, onChange, aside, required, error }: SchemaField) {
  const lack = required && <span className="field-required">Required</span>;
  return isFreeForm(schema) || schema.anyOf ? (
    <Group label={label} hint={schema.description} aside={aside ?? lack}>
      <ValueField label={label} wanted={schema} value={value} onChange={onChange} />
      <Notes error={error} />
    </Group>
  ) : undefined;
}

function Control(props: ExpressionProps & { kind: Kind }) {
  const { label, kind, value, onChange, onClear, wanted, isLiteral } = props;
  const { isRule } = usePlace() ?? {};
  const literal = value && "value" in value ? value.value : undefined;
  const choices =
    kind === "boolean" ? [true, false] : value && "template" in value ? undefined : wanted?.enum;
  if (Array.isArray(choices) && ["string", "number", "boolean"].includes(kind)) {
    const words = (choice: unknown) =>
      typeof choice === "boolean" ? (choice ? "Yes" : "No") : String(choice);
    return (
      <OneOf
        label={label}
        value={JSON.stringify(literal)}
        options={choices.map((choice) => [JSON.stringify(choice), words(choice)])}
        onChange={(chosen) => chosen && onChange({ value: parseJson(chosen) })}
      />
    );
  }
  switch (kind) {
    case "path": {
      const current = value && "path" in value ? value : undefined;
      return (
        <PathPicker
          label={label}
          path={current?.path}
          wanted={wanted}
          onPick={(path) => onChange({ ...current, path })}
        />
      );
    }
    case "formula":
      return (
        <FormulaInput
          label={label}
          value={value && "formula" in value ? value.formula : ""}
          onChange={(formula) => onChange({ formula })}
        />
      );
    case "string":
    case "verbatim":
      return <Text {...props} isLiteral={isLiteral || isRule || kind === "verbatim"} />;
    case "number": {
      const change = (number?: number) =>
        number === undefined && isLiteral && onClear ? onClear() : onChange({ value: number ?? NO_NUMBER });
      return <NumberInput aria-label={label} value={literal as number | undefined} onChange={change} />;
    }
    case "array":
    case "first": {
      const item = kind === "first" ? wanted : wanted?.items;
      return (
        <div className="editor-nested" role="group" aria-label={label}>
          <Items
            label="Item"
            value={itemsOf(value)}
            fresh={() => blankFor(item, isLiteral)}
            onChange={(items) => onChange(kind === "first" ? { first: items } : { array: items })}
          >
            {(each, tools) => <ExpressionField {...each} wanted={item} isLiteral={isLiteral} tools={tools} />}
          </Items>
        </div>
      );
    }
    case "object":
      return (
        <div className="editor-nested" role="group" aria-label={label}>
          <NamedExpressions
            noun="field"
            value={entriesOf(value)}
            onChange={(object) => onChange({ object })}
            within={wanted}
            isLiteral={isLiteral}
          />
        </div>
      );
    case "secret":
      return (
        <SecretName
          label={label}
          value={value && "secret" in value ? value.secret : ""}
          onChange={(secret) => onChange({ secret })}
        />
      );
    default:
      return <p className="control muted">Null</p>;
  }
}

/** Text becomes a template as soon as it has a placeholder. */
function Text({ label, value, onChange, isLiteral }: ExpressionProps) {
  const area = useRef<HTMLTextAreaElement>(null);
  const text = !value ? "" : "template" in value ? value.template : String(literalOf(value));
  const set = (next: string) =>
    onChange(!isLiteral && next.includes(PLACEHOLDER) ? { template: next } : { value: next });
  function insert(path: string) {
    const { selectionStart = text.length, selectionEnd = text.length } = area.current ?? {};
    set(`${text.slice(0, selectionStart)}{{ ${path} }}${text.slice(selectionEnd)}`);
  }
  return (
    <div className="editor-text">
      <TextArea
        ref={area}
        aria-label={label}
        rows={1}
        value={text}
        onChange={(event) => set(event.target.value)}
      />
      {!isLiteral && (
        <PathPicker
          label={label}
          onPick={insert}
          trigger={
            <IconButton
              size="small"
              className="editor-tool"
              icon={Variable}
              label={`Insert a variable into ${label}`}
            />
          }
        />
      )}
    </div>
  );
}

function SecretName({ onChange, ...field }: Editable<string>) {
  const { data } = useQuery({
    queryKey: ["secrets", "names"],
    queryFn: () => allPages((cursor) => api.GET("/secrets", { params: { query: { cursor } } })),
    enabled: useEditor().canEdit,
  });
  return (
    <Suggesting
      {...field}
      placeholder="The secret's name"
      options={data?.map(({ name }) => name) ?? []}
      onChange={(name) => onChange(name ?? "")}
    />
  );
}

interface NamedProps extends Omit<Editable<Record<string, Expression>>, "label"> {
  /** What one of them is called. */
  noun: string;
  /** The schema of the whole, whose properties suggest names and types. */
  within?: JsonSchema;
  isLiteral?: boolean;
  /** Names that are edited elsewhere. */
  except?: string[];
  mayAdd?: boolean;
  /** What a new one starts as, if not by its type. */
  fresh?: Expression;
}

/** Expressions under names that the person chooses. */
export function NamedExpressions({
  noun,
  value,
  onChange,
  within,
  isLiteral,
  except = [],
  mayAdd = true,
  fresh,
}: NamedProps) {
  const taken = [...except, ...Object.keys(value)];
  const set = (name: string, expression?: Expression) => onChange(withEntries(value, [[name, expression]]));
  function add() {
    const name =
      Object.keys(within?.properties ?? {}).find((each) => !taken.includes(each)) ?? freeName(noun, taken);
    set(name, fresh ?? blankFor(own(within?.properties, name), isLiteral));
  }
  const entries = Object.entries(value).filter(([name]) => !except.includes(name));
  if (!entries.length && !mayAdd) return null;
  return (
    <div className="stack tight">
      {entries.map(([name, expression], index) => (
        <div key={index} className="editor-entry" data-field={`inputs.${name}`}>
          <div className="editor-line">
            <NameInput
              label={`Name of ${noun} ${index + 1}`}
              value={name}
              taken={taken}
              onChange={(next) => onChange(withRenamed(value, name, next))}
            />
            <RemoveButton label={name} onClick={() => set(name)} />
          </div>
          <ExpressionField
            label={name}
            value={expression}
            wanted={own(within?.properties, name)}
            isLiteral={isLiteral}
            onChange={(next) => set(name, next)}
          />
        </div>
      ))}
      {mayAdd && <AddButton onClick={add}>Add {noun}</AddButton>}
    </div>
  );
}
