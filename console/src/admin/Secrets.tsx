import { useQuery } from "@tanstack/react-query";
import { LockKeyhole, Pencil, Trash2 } from "lucide-react";
import { useState } from "react";
import { api, type Schemas } from "@/api";
import { Confirm, Empty, Field, FormDialog, IconButton, Input, TextArea, Time } from "@/ui";
import { change, secretsQuery } from "./queries";
import { Section } from "./Section";

type Secret = Schemas["Secret"];

export function Secrets() {
  const secrets = useQuery(secretsQuery);
  const [edited, setEdited] = useState<Secret | "new">();
  const [doomed, setDoomed] = useState<Secret>();
  const actions = (secret: Secret) => (
    <>
      <IconButton icon={Pencil} label={`Replace ${secret.name}`} onClick={() => setEdited(secret)} />
      <IconButton icon={Trash2} label={`Delete ${secret.name}`} onClick={() => setDoomed(secret)} />
    </>
  );
  return (
    <>
      <Section
        label="Secrets"
        about="Workflows use a secret by its name. Its value is stored encrypted, and nobody can read it back."
        addLabel="Add secret"
        onAdd={() => setEdited("new")}
        query={secrets}
        rowKey={(secret) => secret.name}
        columns={[
          { header: "Name", cell: (secret) => <code className="strong">{secret.name}</code> },
          { header: "Changed", cell: (secret) => <Time value={secret.updated_at} /> },
          { header: "By", cell: (secret) => secret.updated_by, secondary: true },
          { header: "Actions", cell: actions, actions: true },
        ]}
        empty={
          <Empty icon={LockKeyhole} title="No secrets yet">
            Keep tokens and passwords here, and out of the workflows.
          </Empty>
        }
      />
      {edited && (
        <SecretDialog
          secret={edited === "new" ? undefined : edited}
          others={secrets.data ?? []}
          onClose={() => setEdited(undefined)}
        />
      )}
      {doomed && (
        <Confirm
          title={`Delete ${doomed.name}?`}
          action="Delete"
          onClose={() => setDoomed(undefined)}
          onSubmit={() => change(api.DELETE("/secrets/{name}", { params: { path: { name: doomed.name } } }))}
        >
          Steps that use this secret fail from now on.
        </Confirm>
      )}
    </>
  );
}

function SecretDialog({
  secret,
  others,
  onClose,
}: {
  secret?: Secret;
  others: Secret[];
  onClose: () => void;
}) {
  const [name, setName] = useState(secret?.name ?? "");
  const [value, setValue] = useState("");
  const replaces = others.some((other) => other.name === name);
  return (
    <FormDialog
      title={secret ? `Replace ${secret.name}` : "Add secret"}
      action={replaces ? "Replace" : "Add"}
      onSubmit={() => change(api.PUT("/secrets/{name}", { params: { path: { name } }, body: { value } }))}
      onClose={onClose}
    >
      {!secret && (
        <Field label="Name" hint={replaces ? "There is one with this name." : "Letters, digits, _ . and -"}>
          <Input
            required
            className="mono"
            pattern="\w[\w.\-]*"
            autoComplete="off"
            value={name}
            onChange={({ target }) => setName(target.value)}
          />
        </Field>
      )}
      <Field label="Value">
        {/* A password field would drop the line ends of a private key. */}
        <TextArea
          required
          className="admin-masked mono"
          autoComplete="off"
          spellCheck={false}
          value={value}
          onChange={({ target }) => setValue(target.value)}
        />
      </Field>
    </FormDialog>
  );
}
