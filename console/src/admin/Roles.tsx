import { useQuery } from "@tanstack/react-query";
import { RIGHTS, ROLES, type Role } from "@/api/session";
import { Field, humanize, Select, Table } from "@/ui";
import { keysQuery, usersQuery } from "./queries";

export function Roles() {
  const users = useQuery(usersQuery).data;
  const keys = useQuery(keysQuery).data?.filter((key) => !key.revoked_at);
  const holding = (role: Role, holders?: { role: Role }[]) =>
    holders?.filter((each) => each.role === role).length;
  return (
    <>
      <div className="row">
        <p className="admin-about muted">
          Each role may do all that those above it may. Give one to a user or a key.
        </p>
      </div>
      <Table
        label="Roles"
        rows={ROLES}
        rowKey={(role) => role}
        columns={[
          { header: "Role", cell: (role) => <span className="admin-role strong">{humanize(role)}</span> },
          { header: "May also", cell: (role) => RIGHTS[role] },
          { header: "Users", cell: (role) => holding(role, users), secondary: true },
          { header: "Keys", cell: (role) => holding(role, keys), secondary: true },
        ]}
      />
    </>
  );
}

export function RoleField({ value, onChange }: { value: Role; onChange: (role: Role) => void }) {
  const rights = ROLES.slice(0, ROLES.indexOf(value) + 1).map((role) => `${RIGHTS[role]}.`);
  return (
    <Field label="Role" hint={rights.join(" ")}>
      <Select value={value} onChange={({ target }) => onChange(target.value as Role)}>
        {ROLES.map((role) => (
          <option key={role} value={role}>
            {humanize(role)}
          </option>
        ))}
      </Select>
    </Field>
  );
}
