import { useQuery } from "@tanstack/react-query";
import { LockKeyhole } from "lucide-react";
import { useState } from "react";
import { api, type Schemas } from "@/api";
import { Checkbox, Empty, Field, FormDialog, Input, TextArea, Time } from "@/ui";
import { NamedSection } from "./NamedSection";
import { change, secretsQuery } from "./queries";

type Secret = Schemas["Secret"];

function reach(secret: Secret) {
  const hosts = secret.hosts ?? ["the host of its first use"];
  return [...hosts, ...(secret.allow_code ? ["code"] : [])].join(", ") || "nowhere";
}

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
        { header: "May go to", cell: reach },
        { header: "Changed", cell: (secret) => <Time value={secret.updated_at} /> },
        { header: "By", cell: (secret) => secret.updated_by, secondary: true },
      ]}
      empty={
        <Empty icon={LockKeyhole} title="No secrets yet">
          Keep tokens and passwords here, and out of the workflows.
        </Empty>
      }
      editVerb="Change"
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
  const [hosts, setHosts] = useState(secret?.hosts?.join(", ") ?? "");
  const [allowCode, setAllowCode] = useState(secret?.allow_code ?? false);
  const listed = hosts.split(/[\s,]+/).filter(Boolean);
  const body = {
    value: value || null,
    hosts: listed.length > 0 || secret?.hosts ? listed : null,
    allow_code: allowCode,
  };
  const replaces = others.some((other) => other.name === name);
  return (
    <FormDialog
      title={secret ? `Change ${secret.name}` : "Add secret"}
      action={secret ? "Save" : replaces ? "Replace" : "Add"}
      onSubmit={() => change(api.PUT("/secrets/{name}", { params: { path: { name } }, body }))}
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
      <Field label="Value" hint={secret && "Leave it empty to keep the one that is stored."}>
        {/* A password field would drop the line ends of a private key. */}
        <TextArea
          required={!secret}
          className="admin-masked mono"
          autoComplete="off"
          spellCheck={false}
          value={value}
          onChange={({ target }) => setValue(target.value)}
        />
      </Field>
      <Field
        label="Hosts"
        hint={`Where it may be sent, as host or host:port. With none, it goes ${
          secret?.hosts ? "nowhere" : "to the host that a workflow names when it is first used"
        }.`}
      >
        <Input
          className="mono"
          autoComplete="off"
          value={hosts}
          onChange={({ target }) => setHosts(target.value)}
        />
      </Field>
      <Checkbox
        label="Code may be given it"
        checked={allowCode}
        onChange={({ target }) => setAllowCode(target.checked)}
      />
    </FormDialog>
  );
}
