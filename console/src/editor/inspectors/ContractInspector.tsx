import { own, type ContractPart } from "@/graph/model";
import { useVocabulary } from "@/graph/queries";
import { Checkbox, humanize, Notice, type JsonSchema } from "@/ui";
import { PART_TITLES } from "../board/projections";
import { useEditor, useTitleOf } from "../context";
import { Bindings } from "../forms/Bindings";
import { Group, Items, NameInput, OneOf, Section, type Editable } from "../forms/controls";
import { FieldRows } from "../forms/FieldRows";
import { newKey, rowsOf, type Row } from "../forms/fields";
import { useInventory, WithInventory } from "../forms/sources";
import { mayFit } from "../forms/types";
import type { Operation } from "../saving/change";
import { useDraft } from "../saving/useDraft";
import { freeName, same, withEntries, withRenamed } from "../values";
import { fieldOperations, outcomeOperations, removedRows } from "./contractChanges";
import { Form, Frame, type InspectorProps } from "./Frame";

const PARTS = {
  input: { Fields: Input, about: "What a run is given." },
  state: { Fields: State, about: "What nodes can store for the nodes after them." },
  output: {
    Fields: Output,
    about: "What a run gives back. Its end nodes fill it, and then the bindings below.",
  },
  outcomes: { Fields: Outcomes, about: "The ways in which a run can end. Each end node names one." },
};

export function ContractInspector({ part, ...frame }: InspectorProps & { part: ContractPart }) {
  const { Fields, about } = PARTS[part];
  return (
    <Frame title={PART_TITLES[part]} {...frame}>
      <p className="muted">{about}</p>
      <WithInventory>
        <Form>
          <Fields />
        </Form>
      </WithInventory>
    </Frame>
  );
}

function usePart<Value>(
  id: ContractPart,
  saved: Value,
  operations: (base: Value, value: Value) => Operation[],
) {
  return useDraft({ kind: "contract", id }, saved, (base, value) => ({
    label: `Edited the ${id}`,
    operations: () => operations(base, value),
  }));
}

function Input() {
  const { contract } = useEditor().saved.canvas;
  const steps = useInventory()?.entry_steps ?? [];
  const saved = { rows: rowsOf(contract?.input), entry: contract?.entry ?? undefined };
  const [form, set] = usePart("input", saved, (base, { rows, entry }) => [
    ...fieldOperations("input", base.rows, rows),
    ...(entry === base.entry ? [] : [{ op: "set_entry" as const, entry: entry ?? null }]),
  ]);
  return (
    <>
      <FieldRows value={form.rows} onChange={(rows) => set({ rows })} />
      <Dependants root="input" rows={removedRows(saved.rows, form.rows)} />
      <Group label="Starts at" field="contract.entry">
        <OneOf
          label="Starts at"
          none="The start node"
          value={form.entry}
          options={steps.map((step) => [step.step_id, step.label])}
          onChange={(entry) => set({ entry })}
        />
      </Group>
    </>
  );
}

function State() {
  const saved = { rows: rowsOf(useEditor().saved.canvas.contract?.state) };
  const [form, set] = usePart("state", saved, (base, { rows }) => fieldOperations("state", base.rows, rows));
  return (
    <>
      <FieldRows
        value={form.rows}
        extras={(schema) => <Keeping {...schema} />}
        onChange={(rows) => set({ rows })}
      />
      <Dependants root="state" rows={removedRows(saved.rows, form.rows)} />
    </>
  );
}

function Keeping({ value, onChange }: Omit<Editable<JsonSchema>, "label">) {
  const reducers =
    useVocabulary()?.reducers.filter(({ types }) => mayFit(value, { type: types ?? undefined })) ?? [];
  return (
    <>
      <Group label="Reducer" hint="How a write combines with what the field holds.">
        <OneOf
          label="Reducer"
          value={(value.reducer as string | undefined) ?? reducers[0]?.name}
          options={reducers.map(({ name }) => [name, humanize(name)])}
          onChange={(reducer) => onChange({ ...value, reducer })}
        />
      </Group>
      <Checkbox
        label="Keep it between the runs of a conversation"
        checked={value.scope === "conversation"}
        onChange={({ target }) => onChange({ ...value, scope: target.checked ? "conversation" : undefined })}
      />
    </>
  );
}

/** Before removed fields are saved, what still uses them. */
function Dependants({ root, rows }: { root: string; rows: Row[] }) {
  const { saved, outline } = useEditor();
  const titleOf = useTitleOf();
  return rows.map(({ name }) => {
    const spellings = [`${root}.${name}`, `${root}[${JSON.stringify(name)}]`];
    const isIt = (path: string) =>
      spellings.some((start) => path.startsWith(start) && !/\w/.test(path.charAt(start.length)));
    const users = (saved.canvas.nodes ?? []).filter((node) =>
      [...(own(outline?.nodes, node.id)?.reads ?? []), ...Object.keys(node.writes ?? {})].some(isIt),
    );
    return (
      users.length > 0 && (
        <Notice key={name} tone="warning">
          Removing {name} breaks the bindings of {users.map(({ id }) => titleOf(id)).join(", ")}.
        </Notice>
      )
    );
  });
}

function Output() {
  const { contract } = useEditor().saved.canvas;
  const saved = { rows: rowsOf(contract?.output), bindings: contract?.output_bindings ?? {} };
  const [form, set] = usePart("output", saved, (base, { rows, bindings }) => [
    ...fieldOperations("output", base.rows, rows),
    ...(same(base.bindings, bindings)
      ? []
      : [{ op: "set_output_bindings" as const, output_bindings: bindings }]),
  ]);

  /** A field's binding follows its name, and goes with it. */
  function setRows(rows: Row[]) {
    const bindings = form.rows.reduce((all, { key, name }) => {
      const now = rows.find((row) => row.key === key);
      return now ? withRenamed(all, name, now.name) : withEntries(all, [[name, undefined]]);
    }, form.bindings);
    set({ rows, bindings });
  }

  return (
    <>
      <FieldRows value={form.rows} onChange={setRows} />
      <Section title="Read when the run ends" field="contract.output_bindings">
        <Bindings
          targets={form.rows}
          noun="binding"
          mayAdd
          value={form.bindings}
          onChange={(bindings) => set({ bindings })}
        />
      </Section>
    </>
  );
}

function Outcomes() {
  const { saved, layout } = useEditor();
  const hasEnds = [...layout.values()].some(({ face }) => face.kind === "end");
  const outcomes = (saved.canvas.contract?.outcomes ?? []).map((name) => ({ key: name, name }));
  const [{ rows }, set] = usePart("outcomes", { rows: outcomes }, (base, value) =>
    outcomeOperations(base.rows, value.rows, hasEnds),
  );
  const taken = rows.map(({ name }) => name);
  return (
    <Items
      label="Outcome"
      value={rows}
      least={1}
      fresh={() => ({ key: newKey(), name: freeName("outcome", taken) })}
      onChange={(next) => set({ rows: next })}
    >
      {({ label, value, onChange }, tools) => (
        <div className="editor-line">
          <NameInput
            label={label}
            value={value.name}
            taken={taken}
            onChange={(name) => onChange({ ...value, name })}
          />
          {tools}
        </div>
      )}
    </Items>
  );
}
