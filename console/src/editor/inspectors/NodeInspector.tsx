import { Copy, Ellipsis, Sparkles, Trash2 } from "lucide-react";
import { useState } from "react";
import { own, titleOf, type CanvasNode } from "@/graph/model";
import { TypeIcon } from "@/graph/TypeIcon";
import { isGrid, TABLE_TYPE, type Grid } from "@/tables/grid";
import { Field, IconButton, Input, Menu, MenuItem, Notice, Tabs, TextArea, type JsonSchema } from "@/ui";
import { LikelySources } from "../advice/LikelySources";
import { SuggestionList } from "../advice/Suggestions";
import type { Suggestions } from "../advice/useSuggestions";
import { useBoardActions } from "../board/useBoardActions";
import { useEditor, useTitleOf } from "../context";
import { Bindings, Writes, type Target } from "../forms/Bindings";
import { Folded, Group, NumberInput, OneOf, Section } from "../forms/controls";
import { KINDS } from "../forms/expressions";
import { NodeSettings } from "../forms/NodeSettings";
import { useInventory, WithInventory } from "../forms/sources";
import { schemaOfPort, typeInWords } from "../forms/types";
import { useDraft } from "../saving/useDraft";
import { TableRules } from "../tables/TableRules";
import { branchesIn, orphans } from "./branches";
import { Connections } from "./Connections";
import { Form, Frame, type InspectorProps } from "./Frame";
import { formOf, nodeChange, type NodeForm } from "./nodeChange";
import { Playground } from "./Playground";

export function NodeInspector({
  node,
  suggestions,
  ...frame
}: InspectorProps & { node: CanvasNode; suggestions: Suggestions }) {
  const { session, catalog, canEdit } = useEditor();
  const board = useBoardActions();
  const type = catalog.get(node.type);
  // The checklist jumps to a setting, whichever tab was open.
  const [chosen, setChosen] = useState({ tab: "settings", under: frame.focus });
  const tab = chosen.under === frame.focus ? chosen.tab : "settings";
  const canTry = canEdit && !["container", "exit", "note", "entry"].includes(type?.kind ?? "note");
  const tabs = [
    { value: "settings", label: "Settings" },
    { value: "connections", label: "Connections" },
    ...(canTry ? [{ value: "try", label: "Try it" }] : []),
  ];

  const title = (
    <span className="row">
      <TypeIcon icon={type?.icon} hue={type?.hue} />
      <span className="truncate">{titleOf(node)}</span>
    </span>
  );
  const actions = canEdit && (
    <Menu trigger={<IconButton icon={Ellipsis} label="Node actions" />}>
      <MenuItem icon={Sparkles} onSelect={() => suggestions.ask(node.id)}>
        Suggest edges
      </MenuItem>
      <MenuItem icon={Copy} onSelect={() => board.duplicate(node.id)}>
        Duplicate
      </MenuItem>
      <MenuItem icon={Trash2} danger onSelect={() => board.onRemove([node.id], [])}>
        Remove
      </MenuItem>
    </Menu>
  );
  function open(next: string) {
    session.saveDrafts();
    setChosen({ tab: next, under: frame.focus });
  }

  return (
    <Frame title={title} actions={actions} {...frame}>
      {suggestions.nodeId === node.id && <SuggestionList suggestions={suggestions} />}
      <WithInventory nodeId={node.id}>
        <Tabs label="Inspector" value={tab} options={tabs} onChange={open}>
          {tab === "settings" && <Settings node={node} />}
          {tab === "connections" && <Connections node={node} />}
          {tab === "try" && <Playground node={node} />}
        </Tabs>
      </WithInventory>
    </Frame>
  );
}

function Settings({ node }: { node: CanvasNode }) {
  const { catalog, outline, canvas } = useEditor();
  const type = node.ports ? undefined : catalog.get(node.type);
  const schema: JsonSchema = type?.config_schema ?? {};
  const [form, set, base] = useDraft({ kind: "node", id: node.id }, formOf(node, schema), (base, value) =>
    nodeChange(node.id, schema, base, value),
  );
  const setDetails = (fields: Partial<NodeForm["details"]>) =>
    set({ details: { ...form.details, ...fields } });
  const inventory = useInventory();
  const nameOf = useTitleOf();

  // The inventory knows the ports that depend on settings. Without it, the type's own will do.
  const ports = Object.entries(node.ports?.inputs ?? type?.inputs ?? {}).map(([name, port]) => ({
    ...port,
    name,
    schema: schemaOfPort(port.type),
  }));
  const targets: Target[] =
    inventory?.step_input_targets.map((entry) => ({ ...entry, name: entry.path })) ?? ports;
  const takesAny = !!type?.takes_any_input || (node.type === TABLE_TYPE && !!form.config.dmn);
  const noun = type?.kind === "end" ? "output" : "input";
  const hasSettings = Object.keys({ ...schema.properties, ...form.config }).length > 0;
  const hasInputs = takesAny || targets.length > 0 || Object.keys(form.inputs).length > 0;
  const hasState = !!canvas.contract?.state || Object.keys(form.writes).length > 0;
  const outputs = inventory?.step_output_sources ?? [];
  // What must be filled in comes first: a model's prompt, but a calculation's operator.
  const areInputsFirst = !schema.required?.length && ports.some((port) => port.required);
  const table = type?.type === TABLE_TYPE &&
    isGrid(form.config) && { grid: form.config, onChange: (config: Grid) => set({ config }) };
  const edges = canvas.edges?.filter(({ source }) => source === node.id) ?? [];
  const branches = branchesIn(schema, form.config);
  const taken = [...branches.map(({ name }) => name), ...edges.map(({ outcome }) => outcome ?? "")];
  const lost = orphans(branchesIn(schema, base.config), branches, edges);
  const settings = (
    <>
      <NodeSettings
        schema={schema}
        taken={taken}
        value={form.config}
        onChange={(config) => set({ config })}
      />
      {lost.length > 0 && (
        <Notice tone="warning">
          Saving removes the {lost.length > 1 ? "edges" : "edge"} to{" "}
          {lost.map(({ target }) => nameOf(target)).join(", ")}.
        </Notice>
      )}
    </>
  );

  return (
    <Form above={table && <TableRules nodeId={node.id} title={titleOf(node)} {...table} />}>
      <Field label="Name" hint={type?.description.replaceAll("`", "")}>
        <Input
          placeholder={node.id}
          value={form.details.label ?? ""}
          onChange={({ target }) => setDetails({ label: target.value || undefined })}
        />
      </Field>
      {!areInputsFirst && hasSettings && !table && (
        <div className="stack" data-field="config">
          {settings}
        </div>
      )}
      {hasInputs && (
        <Section title={noun === "output" ? "The run's output" : "Inputs"} field="inputs">
          <Bindings
            targets={targets}
            noun={noun}
            mayAdd={takesAny}
            fresh={node.type === "compute" ? KINDS.formula.blank : undefined}
            value={form.inputs}
            onChange={(inputs) => set({ inputs })}
          />
        </Section>
      )}
      <LikelySources node={node} />
      {areInputsFirst && hasSettings && (
        <Section title="Settings" field="config">
          {settings}
        </Section>
      )}
      {hasState && type?.kind !== "note" && (
        <Section title="State">
          <Writes value={form.writes} onChange={(writes) => set({ writes })} />
        </Section>
      )}
      {outputs.length > 0 && (
        <Folded title="What it gives">
          <dl className="small">
            {outputs.map(({ path, schema }) => (
              <div key={path} className="row">
                <dt className="grow mono truncate">{path}</dt>
                <dd className="muted">{typeInWords(schema)}</dd>
              </div>
            ))}
          </dl>
        </Folded>
      )}
      <Folded title="Description and behaviour">
        <Behaviour
          value={form.details}
          isEffect={!!(own(outline?.nodes, node.id) ?? type)?.is_effect}
          onChange={setDetails}
        />
      </Folded>
    </Form>
  );
}

function Behaviour({
  value,
  isEffect,
  onChange,
}: {
  value: NodeForm["details"];
  isEffect: boolean;
  onChange: (fields: Partial<NodeForm["details"]>) => void;
}) {
  const { description = "", join, retry, timeout_seconds } = value;
  return (
    <>
      <Field label="Description">
        <TextArea
          value={description}
          onChange={({ target }) => onChange({ description: target.value || undefined })}
        />
      </Field>
      <Group label="With several edges in" field="join">
        <OneOf
          label="With several edges in"
          none="Not stated: as with any"
          value={join ?? undefined}
          options={[
            ["any", "Run if any was taken"],
            ["all", "Run only if all were taken"],
          ]}
          onChange={(next) => onChange({ join: next as typeof join })}
        />
      </Group>
      {(isEffect || retry || timeout_seconds) && (
        <>
          <Field label="Time limit in seconds">
            <NumberInput
              min={0}
              value={timeout_seconds ?? undefined}
              onChange={(seconds) => onChange({ timeout_seconds: seconds })}
            />
          </Field>
          <Field label="Attempts">
            <NumberInput
              min={1}
              step={1}
              placeholder="1"
              value={retry?.max_attempts}
              onChange={(attempts) =>
                onChange({ retry: attempts ? { ...retry, max_attempts: attempts } : undefined })
              }
            />
          </Field>
          {retry && (
            <Field label="Seconds before the second attempt" hint="The wait doubles for each further one.">
              <NumberInput
                min={0}
                value={retry.backoff_seconds}
                onChange={(seconds) => onChange({ retry: { ...retry, backoff_seconds: seconds } })}
              />
            </Field>
          )}
        </>
      )}
    </>
  );
}
