import { useQuery } from "@tanstack/react-query";
import { Pencil, Trash2, UsersRound } from "lucide-react";
import { useState } from "react";
import { api, useIdentity, type Role, type Schemas } from "@/api";
import {
  Badge,
  Confirm,
  CopyButton,
  Empty,
  Field,
  FormDialog,
  humanize,
  IconButton,
  Input,
  Time,
} from "@/ui";
import { change, usersQuery } from "./queries";
import { RoleField } from "./Roles";
import { Section } from "./Section";

type User = Schemas["User"];

export function Users() {
  const me = useIdentity();
  const [edited, setEdited] = useState<User | "new">();
  const [doomed, setDoomed] = useState<User>();
  const address = `${location.origin}${import.meta.env.BASE_URL}?tenant=${me.customer_id}`;
  const name = (user: User) => (
    <span className="row">
      <span className="strong">{user.name}</span>
      {user.name === me.user && <Badge tone="accent">You</Badge>}
    </span>
  );
  const actions = (user: User) => (
    <>
      <IconButton icon={Pencil} label={`Change ${user.name}`} onClick={() => setEdited(user)} />
      <IconButton icon={Trash2} label={`Delete ${user.name}`} onClick={() => setDoomed(user)} />
    </>
  );
  return (
    <>
      <Section
        label="Users"
        about="People sign in with a name and a password. The history says who changed what."
        addLabel="Add user"
        onAdd={() => setEdited("new")}
        query={useQuery(usersQuery)}
        rowKey={(user) => user.id}
        columns={[
          { header: "Name", cell: name },
          { header: "Role", cell: (user) => humanize(user.role) },
          { header: "Added", cell: (user) => <Time value={user.created_at} />, secondary: true },
          { header: "Actions", cell: actions, actions: true },
        ]}
        empty={
          <Empty icon={UsersRound} title="No users yet">
            Add yourself first, so that you can sign in without a key.
          </Empty>
        }
      />
      <p className="row muted small">
        <span className="prose">
          This tenant’s users sign in at <a href={address}>{address}</a>
        </span>
        <CopyButton text={address} label="Copy the address" />
      </p>
      {edited && (
        <UserDialog user={edited === "new" ? undefined : edited} onClose={() => setEdited(undefined)} />
      )}
      {doomed && (
        <Confirm
          title={`Delete ${doomed.name}?`}
          action="Delete"
          onClose={() => setDoomed(undefined)}
          onSubmit={() =>
            change(api.DELETE("/users/{user_id}", { params: { path: { user_id: doomed.id } } }))
          }
        >
          They are signed out, and their keys are revoked. What they made stays.
        </Confirm>
      )}
    </>
  );
}

function UserDialog({ user, onClose }: { user?: User; onClose: () => void }) {
  const [name, setName] = useState("");
  const [password, setPassword] = useState("");
  const [role, setRole] = useState<Role>(user?.role ?? "editor");
  const save = () =>
    change(
      user
        ? api.PATCH("/users/{user_id}", {
            params: { path: { user_id: user.id } },
            body: { role, password: password || null },
          })
        : api.POST("/users", { body: { name, password, role } }),
    );
  return (
    <FormDialog
      title={user ? `Change ${user.name}` : "Add user"}
      action={user ? "Save" : "Add"}
      onSubmit={save}
      onClose={onClose}
    >
      {!user && (
        <Field label="Name">
          <Input
            required
            autoComplete="off"
            autoCapitalize="none"
            value={name}
            onChange={({ target }) => setName(target.value)}
          />
        </Field>
      )}
      <RoleField value={role} onChange={setRole} />
      <Field
        label={user ? "New password" : "Password"}
        hint={user ? "Leave it empty to keep theirs. A new one signs them out." : "At least 12 characters."}
      >
        <Input
          type="password"
          autoComplete="new-password"
          required={!user}
          minLength={12}
          value={password}
          onChange={({ target }) => setPassword(target.value)}
        />
      </Field>
    </FormDialog>
  );
}
