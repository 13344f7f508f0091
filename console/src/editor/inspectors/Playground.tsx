import { useMutation } from "@tanstack/react-query";
import { Play } from "lucide-react";
import { useState } from "react";
import { api, data, messageOf, type Schemas } from "@/api";
import { own, type CanvasNode } from "@/graph/model";
import { Badge, Button, humanize, JsonView, Notice } from "@/ui";
import { useEditor } from "../context";
import { Group } from "../forms/controls";
import { ValueField } from "../forms/ExpressionField";
import { useInventory } from "../forms/sources";
import { withEntries } from "../values";

/** Runs one node on literal values: one for each path that it reads, and for each input that is not bound. */
export function Playground({ node }: { node: CanvasNode }) {
  const { canvas, outline, session } = useEditor();
  const inventory = useInventory();
  const isSaving = session.state.useValue().queue.length > 0;
  const [values, setValues] = useState<Record<string, unknown>>({});
  const [inputs, setInputs] = useState<Record<string, unknown>>({});
  const known = own(outline?.nodes, node.id);
  const unbound =
    inventory?.step_input_targets.filter(({ path, required }) => required && !own(node.inputs, path)) ?? [];
  const trial = useMutation({
    mutationFn() {
      const literals = Object.fromEntries(Object.entries(inputs).map(([name, value]) => [name, { value }]));
      const read = inventory?.readable_sources.filter(({ path }) => Object.hasOwn(values, path)) ?? [];
      const body = {
        node: { ...node, inputs: { ...literals, ...node.inputs } },
        values,
        types: Object.fromEntries(read.map(({ path, schema }) => [path, schema])),
        state: canvas.contract?.state,
      };
      return data(api.POST("/trials", { body }));
    },
  });

  return (
    <>
      <p className="muted">
        Runs this node alone, and stores no run.{known?.is_effect && " Its call is really made."}
      </p>
      {known?.reads.map((path) => {
        const entry = inventory?.readable_sources.find((each) => each.path === path);
        const label = entry?.label ?? path;
        return (
          <Group key={path} label={label} hint={entry?.description}>
            <ValueField
              label={label}
              wanted={entry?.schema}
              value={own(values, path)}
              onChange={(value) => setValues(withEntries(values, [[path, value]]))}
            />
          </Group>
        );
      })}
      {unbound.map(({ path, schema, description }) => (
        <Group key={path} label={humanize(path)} hint={description}>
          <ValueField
            label={humanize(path)}
            wanted={schema}
            value={own(inputs, path)}
            onChange={(value) => setInputs(withEntries(inputs, [[path, value]]))}
          />
        </Group>
      ))}
      <Button variant="primary" icon={Play} busy={trial.isPending || isSaving} onClick={() => trial.mutate()}>
        Try this node
      </Button>
      <div className="stack" aria-live="polite">
        {trial.error && <Notice tone="danger">{messageOf(trial.error)}</Notice>}
        {trial.data && <Result {...trial.data} />}
      </div>
    </>
  );
}

function Result({ status, outcome, outputs, error, seconds = 0, notes }: Schemas["Trial"]) {
  return (
    <>
      <p className="row">
        <Badge tone={error ? "danger" : "success"}>{humanize(status)}</Badge>
        <span className="grow">{outcome && `Outcome: ${outcome}`}</span>
        <span className="muted small">{Math.round(seconds * 1000)} ms</span>
      </p>
      {error && <Notice tone="danger">{error.message}</Notice>}
      {outputs && Object.keys(outputs).length > 0 && <JsonView label="outputs" value={outputs} />}
      {notes?.map((note, index) => (
        <pre key={index}>{note}</pre>
      ))}
    </>
  );
}
