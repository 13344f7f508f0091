import { useState } from "react";
import type { Schemas } from "@/api";
import { Field, FormDialog, Input, Segmented, Select, toast } from "@/ui";
import { useOutline } from "@/graph/queries";
import { changeChecks, replaced } from "./foresight";
import { RuleCondition } from "./RuleCondition";
import { useSubject } from "./subject";

type Rule = Schemas["Rule"];

export function RuleDialog({ kept, onClose }: { kept?: Rule; onClose: () => void }) {
  const { workflowId, version } = useSubject();
  const outline = useOutline(workflowId, version).data;
  const [name, setName] = useState(kept?.name ?? "");
  const [kind, setKind] = useState<"order" | "result">(kept?.always ? "result" : "order");
  const [guarded, setGuarded] = useState(kept?.node_id ?? "");
  const [requires, setRequires] = useState(kept?.requires ?? { node_id: "", outcome: "" });
  const [always, setAlways] = useState(kept?.always);
  const outcomesOf = (nodeId: string) => outline?.nodes[nodeId]?.outcomes ?? [];

  async function save() {
    const rule = kind === "order" ? { name, node_id: guarded, requires } : { name, always };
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
        <Segmented
          label="Kind of rule"
          value={kind}
          onChange={setKind}
          options={[
            { value: "order", label: "One step needs another" },
            { value: "result", label: "Always true of the result" },
          ]}
        />
      </div>
      {kind === "result" ? (
        <RuleCondition value={always} onChange={setAlways} />
      ) : (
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
