import { useState } from "react";
import type { Schemas } from "@/api";
import { Field, FormDialog, Input, Segmented, Select, TextArea, toast } from "@/ui";
import { useOutline } from "@/graph/queries";
import { changeChecks, replaced } from "./foresight";
import { RuleCondition } from "./RuleCondition";
import { useSubject } from "./subject";

type Rule = Schemas["Rule"];
type Kind = Exclude<keyof Rule, "name" | "node_id">;

const KINDS: { value: Kind; label: string }[] = [
  { value: "requires", label: "One step needs another" },
  { value: "always", label: "Always true of the result" },
  { value: "monotonic", label: "Monotonic" },
  { value: "ignores", label: "Ignores" },
  { value: "never_fails", label: "Never fails" },
];

export function RuleDialog({ kept, onClose }: { kept?: Rule; onClose: () => void }) {
  const { workflowId, version } = useSubject();
  const outline = useOutline(workflowId, version).data;
  const [name, setName] = useState(kept?.name ?? "");
  const [kind, setKind] = useState<Kind>(KINDS.find(({ value }) => kept?.[value])?.value ?? "requires");
  const [monotonic, setMonotonic] = useState<Schemas["Monotonic"]>(
    kept?.monotonic ?? { input: "", output: "", direction: "never_rises" },
  );
  const [ignored, setIgnored] = useState(kept?.ignores?.join("\n") ?? "");
  const [guarded, setGuarded] = useState(kept?.node_id ?? "");
  const [requires, setRequires] = useState(kept?.requires ?? { node_id: "", outcome: "" });
  const [always, setAlways] = useState(kept?.always);
  const outcomesOf = (nodeId: string) => outline?.nodes[nodeId]?.outcomes ?? [];

  async function save() {
    const byKind: Record<Kind, Rule> = {
      requires: { name, node_id: guarded, requires },
      always: { name, always },
      monotonic: { name, monotonic },
      ignores: {
        name,
        ignores: ignored
          .split("\n")
          .map((line) => line.trim())
          .filter(Boolean),
      },
      never_fails: { name, never_fails: true },
    };
    const rule = byKind[kind];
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
      {kind === "always" && <RuleCondition value={always} onChange={setAlways} />}
      {kind === "monotonic" && (
        <div className="rule-row">
          <Field label="As this input rises">
            <Input
              required
              placeholder="input.score"
              value={monotonic.input}
              onChange={({ target }) => setMonotonic({ ...monotonic, input: target.value })}
            />
          </Field>
          <Field label="This output">
            <Input
              required
              placeholder="output.rate"
              value={monotonic.output}
              onChange={({ target }) => setMonotonic({ ...monotonic, output: target.value })}
            />
          </Field>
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
        <Field label="Inputs that make no difference, one on each line">
          <TextArea
            required
            placeholder="input.gender"
            value={ignored}
            onChange={({ target }) => setIgnored(target.value)}
          />
        </Field>
      )}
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
