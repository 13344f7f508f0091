import { useQuery } from "@tanstack/react-query";
import { Cpu } from "lucide-react";
import { useState } from "react";
import { api, type Schemas } from "@/api";
import { Empty, Field, FormDialog, Input, Notice, SchemaForm, type JsonSchema } from "@/ui";
import { NamedSection } from "./NamedSection";
import { change, modelsQuery } from "./queries";

type Model = Schemas["NamedModel"];
type Settings = Schemas["ModelSettings"];

export function Models() {
  const models = useQuery(modelsQuery);
  return (
    <NamedSection
      label="Models"
      about="A node asks one of these by its name. Any server that speaks the OpenAI protocol will do."
      addLabel="Add model"
      query={models}
      columns={[
        { header: "Name", cell: (model) => <span className="strong">{model.name}</span> },
        { header: "Model", cell: (model) => model.model },
        {
          header: "Server",
          cell: (model) => <span className="prose">{model.base_url}</span>,
          secondary: true,
        },
        { header: "Key", cell: (model) => (model.has_key ? "Stored" : "None"), secondary: true },
      ]}
      empty={
        <Empty icon={Cpu} title="No models of your own">
          Nodes use the installation’s model, if it has one. A model named “default” takes its place.
        </Empty>
      }
      editVerb="Change"
      dialog={(model, onClose) => <ModelDialog model={model} others={models.data ?? []} onClose={onClose} />}
      onDelete={(name) => api.DELETE("/models/{name}", { params: { path: { name } } })}
      deletionWarning="Nodes that name it get the default model instead, and its key is deleted."
    />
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
