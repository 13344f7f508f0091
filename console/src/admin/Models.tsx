import { useQuery } from "@tanstack/react-query";
import { Cpu, Pencil, Trash2 } from "lucide-react";
import { useState } from "react";
import { api, type Schemas } from "@/api";
import {
  Confirm,
  Empty,
  Field,
  FormDialog,
  IconButton,
  Input,
  Notice,
  SchemaForm,
  type JsonSchema,
} from "@/ui";
import { change, modelsQuery } from "./queries";
import { Section } from "./Section";

type Model = Schemas["NamedModel"];
type Settings = Schemas["ModelSettings"];

export function Models() {
  const models = useQuery(modelsQuery);
  const [edited, setEdited] = useState<Model | "new">();
  const [doomed, setDoomed] = useState<Model>();
  const actions = (model: Model) => (
    <>
      <IconButton icon={Pencil} label={`Change ${model.name}`} onClick={() => setEdited(model)} />
      <IconButton icon={Trash2} label={`Delete ${model.name}`} onClick={() => setDoomed(model)} />
    </>
  );
  return (
    <>
      <Section
        label="Models"
        about="A node asks one of these by its name. Any server that speaks the OpenAI protocol will do."
        addLabel="Add model"
        onAdd={() => setEdited("new")}
        query={models}
        rowKey={(model) => model.name}
        columns={[
          { header: "Name", cell: (model) => <span className="strong">{model.name}</span> },
          { header: "Model", cell: (model) => model.model },
          {
            header: "Server",
            cell: (model) => <span className="prose">{model.base_url}</span>,
            secondary: true,
          },
          { header: "Key", cell: (model) => (model.has_key ? "Stored" : "None"), secondary: true },
          { header: "Actions", cell: actions, actions: true },
        ]}
        empty={
          <Empty icon={Cpu} title="No models of your own">
            Nodes use the installation’s model, if it has one. A model named “default” takes its place.
          </Empty>
        }
      />
      {edited && (
        <ModelDialog
          model={edited === "new" ? undefined : edited}
          others={models.data ?? []}
          onClose={() => setEdited(undefined)}
        />
      )}
      {doomed && (
        <Confirm
          title={`Delete ${doomed.name}?`}
          action="Delete"
          onClose={() => setDoomed(undefined)}
          onSubmit={() => change(api.DELETE("/models/{name}", { params: { path: { name: doomed.name } } }))}
        >
          Nodes that name it get the default model instead, and its key is deleted.
        </Confirm>
      )}
    </>
  );
}

function ModelDialog({ model, others, onClose }: { model?: Model; others: Model[]; onClose: () => void }) {
  const {
    name: storedName = "",
    has_key,
    updated_at,
    updated_by,
    ...stored
  } = model ?? ({} as Partial<Model>);
  const [name, setName] = useState(storedName);
  const [settings, setSettings] = useState<Record<string, unknown>>(stored);
  const replaces = !model && others.some((other) => other.name === name);
  return (
    <FormDialog
      title={model ? `Change ${model.name}` : "Add model"}
      action={replaces ? "Replace" : "Save"}
      onSubmit={() =>
        change(api.PUT("/models/{name}", { params: { path: { name } }, body: settings as Settings }))
      }
      onClose={onClose}
    >
      {!model && (
        <Field label="Name" hint={replaces ? "There is one with this name." : "What nodes call it."}>
          <Input required autoComplete="off" value={name} onChange={({ target }) => setName(target.value)} />
        </Field>
      )}
      {has_key && (
        <Notice tone="warning">
          Enter the key again, or it is dropped. A stored key never goes to a new address.
        </Notice>
      )}
      <SchemaForm schema={SETTINGS} value={settings} onChange={setSettings} />
    </FormDialog>
  );
}

const SETTINGS: JsonSchema & { properties: Record<keyof Settings, JsonSchema> } = {
  required: ["base_url"],
  properties: {
    base_url: { type: "string", format: "uri", description: "The part before /chat/completions." },
    model: {
      type: "string",
      maxLength: 255,
      description: "What the server calls it. By default, its name here.",
    },
    api_key: { type: "string", format: "password", description: "Stored encrypted, and never shown again." },
    protocol: {
      enum: ["openai", "systemone"] satisfies Settings["protocol"][],
      default: "openai",
      description: "Only decision nodes can use systemone.",
    },
    timeout_seconds: { type: "number", description: "For one call, with its retries." },
    max_retries: { type: "integer", minimum: 0 },
  },
};
