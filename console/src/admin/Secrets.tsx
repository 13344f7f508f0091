import { useQuery } from "@tanstack/react-query";
import { LockKeyhole } from "lucide-react";
import { useState } from "react";
import { api, type Schemas } from "@/api";
import { Empty, Field, FormDialog, Input, TextArea, Time } from "@/ui";
import { NamedSection } from "./NamedSection";
import { change, secretsQuery } from "./queries";

type Secret = Schemas["Secret"];

export function Secrets() {
  const secrets = useQuery(secretsQuery);
  return (
    <NamedSection
      label="Secrets"
      about="Workflows use a secret by its name. Its value is stored encrypted, and nobody can read it back."
      addLabel="Add secret"
      query={secrets}
      columns={[
        { header: "Name", cell: (secret) => <code className="strong">{secret.name}</code> },
        { header: "Changed", cell: (secret) => <Time value={secret.updated_at} /> },
        { header: "By", cell: (secret) => secret.updated_by, secondary: true },
      ]}
      empty={
        <Empty icon={LockKeyhole} title="No secrets yet">
          Keep tokens and passwords here, and out of the workflows.
        </Empty>
      }
      editVerb="Replace"
      dialog={(secret, onClose) => (
        <SecretDialog secret={secret} others={secrets.data ?? []} onClose={onClose} />
      )}
      onDelete={(name) => api.DELETE("/secrets/{name}", { params: { path: { name } } })}
      deletionWarning="Steps that use this secret fail from now on."
    />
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
