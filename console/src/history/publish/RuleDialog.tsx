import { useState } from "react";
import type { Schemas } from "@/api";
import { BLANK_CONDITION, ConditionField, type Condition } from "@/editor/forms/ConditionField";
import { Group, Items, type Editable } from "@/editor/forms/controls";
import { PathPicker } from "@/editor/forms/PathPicker";
import { AtPlace } from "@/editor/forms/sources";
import { Field, FormDialog, Input, Segmented, Select, toast } from "@/ui";
import { useOutline } from "@/graph/queries";
import { changeChecks, replaced } from "./foresight";
import { useSubject } from "./subject";

type Rule = Schemas["Rule"];
type Kind = Exclude<keyof Rule, "name" | "node_id">;

const KINDS: { value: Kind; label: string }[] = [
  { value: "requires", label: "One step needs another" },
  { value: "always", label: "Always true of the result" },
  { value: "monotonic", label: "Moves one way" },
  { value: "ignores", label: "Ignores" },
  { value: "never_fails", label: "Never fails" },
];

const INPUTS = ["workflow_input"];
const RESULTS = ["workflow_output", "step_output"];

export function RuleDialog({ kept, onClose }: { kept?: Rule; onClose: () => void }) {
  const { workflowId, version } = useSubject();
  const outline = useOutline(workflowId, version).data;
  const [name, setName] = useState(kept?.name ?? "");
  const [kind, setKind] = useState<Kind>(KINDS.find(({ value }) => kept?.[value])?.value ?? "requires");
  const [monotonic, setMonotonic] = useState<Schemas["Monotonic"]>(
    kept?.monotonic ?? { input: "", output: "", direction: "never_rises" },
  );
  const [ignored, setIgnored] = useState(kept?.ignores ?? [""]);
  const [guarded, setGuarded] = useState(kept?.node_id ?? "");
  const [requires, setRequires] = useState(kept?.requires ?? { node_id: "", outcome: "" });
  const [always, setAlways] = useState((kept?.always ?? BLANK_CONDITION) as Condition);
  const outcomesOf = (nodeId: string) => outline?.nodes[nodeId]?.outcomes ?? [];

  async function save() {
    const byKind: Record<Kind, Rule> = {
      requires: { name, node_id: guarded, requires },
      always: { name, always: always as Rule["always"] },
      monotonic: { name, monotonic },
      ignores: { name, ignores: ignored },
      never_fails: { name, never_fails: true },
    };
    const rule = byKind[kind];
    if (/"(path|input|output)":""|"ignores":\[.*""/.test(JSON.stringify(rule)))
      throw new Error("Choose a variable in each place that asks for one.");
    await changeChecks(workflowId, ({ rules }) => ({ rules: replaced(rules, kept, rule) }));
    toast.success("Publishing now requires this rule");
  }

  return (
    <FormDialog
      wide
      title={kept ? "Edit the rule" : "Add a rule"}
      action="Save the rule"
      onSubmit={save}
      onClose={onClose}
    >
      <Field label="Name">
        <Input
          required
          placeholder="No payment without approval"
          value={name}
          onChange={(event) => setName(event.target.value)}
        />
      </Field>
      <div className="row rule-kinds">
        <Segmented label="Kind of rule" value={kind} onChange={setKind} options={KINDS} />
      </div>
      <AtPlace place={{ workflowId, isRule: true }}>
        {kind === "always" && (
          <Group label="In every run that succeeds">
            <ConditionField label="Condition" value={always} onChange={setAlways} />
          </Group>
        )}
        {kind === "monotonic" && (
          <div className="rule-row">
            <PathChoice
              label="As this input rises"
              origins={INPUTS}
              value={monotonic.input}
              onChange={(input) => setMonotonic({ ...monotonic, input })}
            />
            <PathChoice
              label="This output"
              origins={RESULTS}
              value={monotonic.output}
              onChange={(output) => setMonotonic({ ...monotonic, output })}
            />
            <Field label="Direction">
              <Select
                value={monotonic.direction}
                onChange={({ target }) =>
                  setMonotonic({ ...monotonic, direction: target.value as typeof monotonic.direction })
                }
              >
                <option value="never_rises">Never rises</option>
                <option value="never_falls">Never falls</option>
              </Select>
            </Field>
          </div>
        )}
        {kind === "ignores" && (
          <Group label="Inputs that make no difference">
            <Items label="Input" value={ignored} least={1} fresh={() => ""} onChange={setIgnored}>
              {({ label, value, onChange }, tools) => (
                <div className="editor-line">
                  <PathPicker label={label} origins={INPUTS} path={value} onPick={onChange} />
                  {tools}
                </div>
              )}
            </Items>
          </Group>
        )}
      </AtPlace>
      {kind === "never_fails" && (
        <p className="muted">Every input that the contract allows gets an answer, even if a call fails.</p>
      )}
      {kind === "requires" && (
        <div className="rule-row">
          <NodeChoice label="This node" value={guarded} onChange={setGuarded} />
          <NodeChoice
            label="Runs only after"
            value={requires.node_id}
            onChange={(node_id) => setRequires({ node_id, outcome: outcomesOf(node_id)[0] ?? "" })}
          />
          <Field label="Ends with the outcome">
            <Select
              required
              value={requires.outcome}
              onChange={({ target }) => setRequires({ ...requires, outcome: target.value })}
            >
              {[...new Set([...outcomesOf(requires.node_id), requires.outcome])].map((outcome) => (
                <option key={outcome} value={outcome}>
                  {outcome || "Choose…"}
                </option>
              ))}
            </Select>
          </Field>
        </div>
      )}
    </FormDialog>
  );
}

function PathChoice({ label, value, onChange, origins }: Editable<string> & { origins: string[] }) {
  return (
    <Group label={label}>
      <PathPicker label={label} origins={origins} path={value} onPick={onChange} />
    </Group>
  );
}

function NodeChoice({
  label,
  value,
  onChange,
}: {
  label: string;
  value: string;
  onChange: (id: string) => void;
}) {
  const { canvas, title } = useSubject();
  const ids = (canvas.nodes ?? []).filter((node) => !node.parent).map(({ id }) => id);
  return (
    <Field
      label={label}
      error={value && !ids.includes(value) ? `This version has no node “${value}”.` : undefined}
    >
      <Select
        required
        value={ids.includes(value) ? value : ""}
        onChange={({ target }) => onChange(target.value)}
      >
        <option value="">Choose…</option>
        {ids.map((id) => (
          <option key={id} value={id}>
            {title(id)}
          </option>
        ))}
      </Select>
    </Field>
  );
}
