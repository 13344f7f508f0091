import "./admin.css";
import { Lock } from "lucide-react";
import { Navigate, useParams } from "react-router";
import { useCan } from "@/api";
import { Empty, Page, TabLinks } from "@/ui";
import { Audit } from "./Audit";
import { Keys } from "./Keys";
import { Models } from "./Models";
import { Roles } from "./Roles";
import { Scrubs } from "./Scrubs";
import { Secrets } from "./Secrets";
import { Users } from "./Users";

const SECTIONS = [
  { name: "users", label: "Users", Content: Users },
  { name: "keys", label: "Keys", Content: Keys },
  { name: "roles", label: "Roles", Content: Roles },
  { name: "secrets", label: "Secrets", Content: Secrets },
  { name: "scrubs", label: "Scrubs", Content: Scrubs },
  { name: "models", label: "Models", Content: Models },
  { name: "audit", label: "Audit log", Content: Audit },
];

export default function AdminPage() {
  const params = useParams();
  const section = SECTIONS.find(({ name }) => name === params.section);
  if (!useCan("admin")) {
    return (
      <Page title="Admin">
        <Empty icon={Lock} title="This is for admins">
          Ask one to make the change, or to give you the role.
        </Empty>
      </Page>
    );
  }
  if (!section) return <Navigate to="/admin/users" replace />;
  return (
    <Page title="Admin">
      <TabLinks label="Admin" links={SECTIONS.map(({ name, label }) => ({ to: `/admin/${name}`, label }))} />
      <section.Content />
    </Page>
  );
}
