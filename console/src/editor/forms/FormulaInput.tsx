import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Variable } from "lucide-react";
import { useRef, useState } from "react";
import { api, data, messageOf, type Schemas } from "@/api";
import { useVocabulary } from "@/graph/queries";
import { IconButton, SchemaForm, useSettled } from "@/ui";
import { CodeEditor } from "@/ui/code/CodeEditor";
import type { Fields } from "@/ui/schema-form/schema";
import { createStore } from "@/ui/store";
import { Folded, type Editable } from "./controls";
import { freeForm } from "./ExpressionField";
import { PathPicker } from "./PathPicker";
import { usePlace, useSources } from "./sources";
import { typeInWords } from "./types";

/** A diagnostic has this many characters of its formula. */
const QUOTED = 1000;
const TYPING_PAUSE = 250;

/** By workflow and path. All the formulas of a workflow share them, until the page is closed. */
const samples = createStore(new Map<string, Fields>());

/** The server counts characters from 1, and a browser counts UTF-16 units from 0. */
const offsetOf = (formula: string, character: number) =>
  Array.from(formula)
    .slice(0, character - 1)
    .join("").length;

export function FormulaInput({
  label,
  value,
  onChange,
  isCondition,
}: Editable<string> & { isCondition?: boolean }) {
  const editor = useRef<{ insert: (text: string) => void }>(null);
  const { entries = [] } = useSources();
  const functions = useVocabulary()?.functions ?? [];
  const {
    workflowId = "",
    version,
    nodeId,
    moment,
    isRule,
    hasOwnNames,
    diagnostics = [],
  } = usePlace() ?? {};
  const values = samples.useValue().get(workflowId);

  // A form may have many formulas, so the server is asked only about those that were entered or are wrong.
  const [wasEntered, setWasEntered] = useState(false);
  const quoted = Array.from(value).slice(0, QUOTED).join("");
  const saved = diagnostics.flatMap(({ node_id, position }) =>
    (node_id ?? undefined) === nodeId && position?.formula === quoted ? [position] : [],
  );
  const [formula, given] = [useSettled(value, TYPING_PAUSE), useSettled(values, TYPING_PAUSE)];
  const body = {
    formula,
    version,
    node_id: nodeId,
    moment,
    is_rule: isRule,
    is_condition: isCondition,
    values: given ?? {},
  };
  const isAsked = (wasEntered || saved.length > 0) && !hasOwnNames && !!formula.trim();
  const check = useQuery({
    queryKey: ["formula", workflowId, body],
    queryFn: ({ signal }) =>
      data(
        api.POST("/workflows/{workflow_id}/formula", {
          params: { path: { workflow_id: workflowId } },
          body,
          signal,
        }),
      ),
    enabled: isAsked,
    placeholderData: keepPreviousData,
    retry: false,
  });
  const checked = isAsked ? check.data : undefined;
  const isCurrent = formula === value && given === values && !check.isPlaceholderData;
  const mistakes = (isCurrent && checked?.mistakes) || saved;

  // While a formula is half typed it reads nothing, and its samples should not come and go.
  const [reads, setReads] = useState<Schemas["CheckedFormula"]["reads"]>({});
  if (checked?.reads && !checked.mistakes?.length && checked.reads !== reads) setReads(checked.reads);
  const paths = Object.keys(reads ?? {});
  const titled = paths.map((path) => [
    path,
    {
      ...reads?.[path],
      title: entries.find((entry) => entry.path === path)?.label,
      description: undefined,
      default: undefined,
    },
  ]);

  const names = () => [
    ...entries.map((entry) => ({
      label: entry.formula ?? entry.path,
      detail: typeInWords(entry.schema),
      info: entry.reason ?? undefined,
    })),
    ...functions.map(({ name, signature, wording }) => ({
      label: name,
      displayLabel: signature,
      apply: signature.endsWith("()") ? signature : `${name}(`,
      info: wording,
    })),
  ];

  return (
    <div className="field">
      <div className="editor-text">
        <CodeEditor
          ref={editor}
          label={label}
          language="feel"
          placeholder="Start typing a name"
          value={value}
          onChange={onChange}
          onFocus={() => setWasEntered(true)}
          names={names}
          mistakes={mistakes.map(({ character }) => offsetOf(value, character))}
        />
        <PathPicker
          label={label}
          onPick={(path) => {
            setWasEntered(true);
            editor.current?.insert(entries.find((entry) => entry.path === path)?.formula ?? path);
          }}
          trigger={
            <IconButton
              size="small"
              className="editor-tool"
              icon={Variable}
              label={`Insert a variable into ${label}`}
            />
          }
        />
      </div>
      <div
        className="field-notes formula-verdict"
        role="status"
        aria-label={`Check of ${label}`}
        aria-busy={isAsked && !isCurrent}
      >
        {isAsked && check.error
          ? `Not checked. ${messageOf(check.error)}`
          : checked && (
              <Verdict {...checked} hasSamples={paths.every((path) => given?.[path] !== undefined)} />
            )}
      </div>
      {isAsked && paths.length > 0 && (
        <Folded title="Try it on a sample">
          <SchemaForm
            schema={{ properties: Object.fromEntries(titled) }}
            value={values ?? {}}
            onChange={(next) => samples.set(new Map(samples.get()).set(workflowId, next))}
            renderField={freeForm}
          />
        </Folded>
      )}
    </div>
  );
}

function Verdict({
  type,
  mistakes = [],
  has_value,
  value,
  error,
  hasSamples,
}: Schemas["CheckedFormula"] & { hasSamples: boolean }) {
  if (mistakes.length)
    return mistakes.map(({ message, remedy }, index) => (
      <p key={index} className="field-error">
        {message} {remedy}
      </p>
    ));
  return (
    <>
      <p>
        Type: {type}
        {has_value && (
          <>
            . Value: <strong className="mono">{JSON.stringify(value)}</strong>
          </>
        )}
      </p>
      {error && (hasSamples || error.code !== "missing_value") && (
        <p className="field-error">{error.message}</p>
      )}
    </>
  );
}
