import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, data, useIdentity, type Role, type Schemas } from "@/api";
import {
  Badge,
  Button,
  Confirm,
  CopyButton,
  Dialog,
  Field,
  FormDialog,
  humanize,
  Input,
  Notice,
  Select,
  Time,
} from "@/ui";
import { change, keysQuery, usersQuery } from "./queries";
import { RoleField } from "./Roles";
import { Section } from "./Section";

type Key = Schemas["Key"];
type CreatedKey = Schemas["CreatedKey"];

export function Keys() {
  const me = useIdentity();
  const users = useQuery(usersQuery).data ?? [];
  const [isAdding, setAdding] = useState(false);
  const [created, setCreated] = useState<CreatedKey>();
  const [doomed, setDoomed] = useState<Key>();
  const name = (key: Key) => (
    <span className="row wrap">
      <span className={key.revoked_at ? "muted" : "strong"}>{key.name}</span>
      {key.id === me.key_id && <Badge tone="accent">You</Badge>}
      {key.installation_admin && <Badge>Installation</Badge>}
    </span>
  );
  function revoke(key: Key) {
    if (key.revoked_at) return <Badge>Revoked</Badge>;
    if (key.installation_admin && !me.installation_admin) return null;
    return (
      <Button size="small" variant="ghost" aria-label={`Revoke ${key.name}`} onClick={() => setDoomed(key)}>
        Revoke
      </Button>
    );
  }
  return (
    <>
      <Section
        label="Keys"
        about="Programs call the API with a key. Give each its own, with the least role that it needs."
        addLabel="Make key"
        onAdd={() => setAdding(true)}
        query={useQuery(keysQuery)}
        rowKey={(key) => key.id}
        columns={[
          { header: "Name", cell: name },
          { header: "Role", cell: (key) => humanize(key.role) },
          {
            header: "Acts as",
            cell: (key) =>
              users.find(({ id }) => id === key.user_id)?.name ?? <span className="muted">Itself</span>,
            secondary: true,
          },
          { header: "Made", cell: (key) => <Time value={key.created_at} />, secondary: true },
          { header: "Actions", cell: revoke, actions: true },
        ]}
      />
      {isAdding && <KeyDialog users={users} onCreated={setCreated} onClose={() => setAdding(false)} />}
      {created && !isAdding && <NewKey created={created} onClose={() => setCreated(undefined)} />}
      {doomed && (
        <Confirm
          title={`Revoke ${doomed.name}?`}
          action="Revoke"
          onClose={() => setDoomed(undefined)}
          onSubmit={() => change(api.DELETE("/keys/{key_id}", { params: { path: { key_id: doomed.id } } }))}
        >
          Whatever uses this key is refused from now on. {doomed.id === me.key_id && "You signed in with it."}
        </Confirm>
      )}
    </>
  );
}

interface KeyDialogProps {
  users: Schemas["User"][];
  onCreated: (key: CreatedKey) => void;
  onClose: () => void;
}

function KeyDialog({ users, onCreated, onClose }: KeyDialogProps) {
  const [name, setName] = useState("");
  const [role, setRole] = useState<Role>("runner");
  const [userId, setUserId] = useState("");
  const create = async () =>
    onCreated(await change(data(api.POST("/keys", { body: { name, role, user_id: userId || null } }))));
  return (
    <FormDialog title="Make key" action="Make" onSubmit={create} onClose={onClose}>
      <Field label="Name" hint="What will use it.">
        <Input required autoComplete="off" value={name} onChange={({ target }) => setName(target.value)} />
      </Field>
      <RoleField value={role} onChange={setRole} />
      {users.length > 0 && (
        <Field label="Acts as" hint="A user’s key has no more rights than they have, and ends with them.">
          <Select value={userId} onChange={({ target }) => setUserId(target.value)}>
            <option value="">Itself</option>
            {users.map((user) => (
              <option key={user.id} value={user.id}>
                {user.name}
              </option>
            ))}
          </Select>
        </Field>
      )}
    </FormDialog>
  );
}

function NewKey({ created, onClose }: { created: CreatedKey; onClose: () => void }) {
  const footer = (
    <Button variant="primary" onClick={onClose}>
      Done
    </Button>
  );
  return (
    <Dialog title={`The key for ${created.name}`} footer={footer} onClose={onClose}>
      <Notice tone="warning">Copy it now. It is not shown again.</Notice>
      <div className="row">
        <Input
          className="mono"
          aria-label="The new key"
          readOnly
          value={created.api_key}
          onFocus={({ target }) => target.select()}
        />
        <CopyButton text={created.api_key} label="Copy the key" />
      </div>
    </Dialog>
  );
}
