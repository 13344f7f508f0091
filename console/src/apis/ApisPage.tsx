import { useQuery } from "@tanstack/react-query";
import { Globe, Trash2, Upload } from "lucide-react";
import { useState } from "react";
import { api, data, useCan, type Schemas } from "@/api";
import { Button, Checkbox, Empty, FormDialog, IconButton, Loaded, Page, Table, type Column } from "@/ui";
import { ImportDialog } from "./ImportDialog";
import { apisQuery, refreshCatalog } from "./queries";

export default function ApisPage() {
  const apis = useQuery(apisQuery);
  const canEdit = useCan("editor");
  const [importing, setImporting] = useState<{ name?: string }>();
  const [doomed, setDoomed] = useState<string>();
  const columns: Column<Schemas["Api"]>[] = [
    { header: "Name", cell: ({ name }) => <span className="strong">{name}</span> },
    { header: "Operations", cell: ({ operations }) => operations },
    { header: "Calls", cell: ({ servers }) => servers.join(", "), secondary: true },
    {
      header: "Secrets",
      cell: ({ secrets }) => secrets.map(({ name }) => name).join(", ") || "None",
      secondary: true,
    },
  ];
  const actions = ({ name }: Schemas["Api"]) => (
    <>
      <IconButton icon={Upload} label={`Update ${name}`} onClick={() => setImporting({ name })} />
      <IconButton icon={Trash2} label={`Remove ${name}`} onClick={() => setDoomed(name)} />
    </>
  );
  return (
    <Page
      title="APIs"
      description="Import an OpenAPI document, and each of its operations becomes a node type in the palette. A published workflow's own document is under Export, in its menu."
      actions={
        canEdit && (
          <Button variant="primary" icon={Upload} onClick={() => setImporting({})}>
            Import an API
          </Button>
        )
      }
    >
      <Loaded query={apis}>
        {(rows) => (
          <Table
            label="APIs"
            rows={rows}
            rowKey={(row) => row.name}
            columns={canEdit ? [...columns, { header: "Actions", cell: actions, actions: true }] : columns}
            empty={<Empty icon={Globe} title="No API has been imported" />}
          />
        )}
      </Loaded>
      {importing && <ImportDialog known={importing.name} onClose={() => setImporting(undefined)} />}
      {doomed && <RemoveDialog name={doomed} onClose={() => setDoomed(undefined)} />}
    </Page>
  );
}

function RemoveDialog({ name, onClose }: { name: string; onClose: () => void }) {
  const [force, setForce] = useState(false);
  async function remove() {
    await data(api.DELETE("/catalog/openapi/{name}", { params: { path: { name }, query: { force } } }));
    await refreshCatalog();
  }
  return (
    <FormDialog danger title={`Remove ${name}?`} action="Remove" onSubmit={remove} onClose={onClose}>
      <p>Its operations leave the palette. What is published goes on running.</p>
      <Checkbox
        label="Even if that breaks drafts"
        checked={force}
        onChange={({ target }) => setForce(target.checked)}
      />
    </FormDialog>
  );
}
