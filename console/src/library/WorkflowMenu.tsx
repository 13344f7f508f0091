import { Archive, ArchiveRestore, Copy, Download, Ellipsis, Pencil } from "lucide-react";
import { useState } from "react";
import { api, ApiError, refreshWorkflow, useCan } from "@/api";
import { Confirm, copyText, IconButton, Menu, MenuItem, MenuSeparator, toast } from "@/ui";
import { DetailsDialog, type Details } from "./DetailsDialog";
import { ExportDialog } from "./ExportDialog";
import { refreshLibrary } from "./queries";

interface WorkflowMenuProps {
  id: string;
  version: number;
  details: Details;
  isArchived: boolean;
}

/** What can be done to a workflow as a whole, in the library and in its header. */
export function WorkflowMenu({ id, version, details, isArchived }: WorkflowMenuProps) {
  const canEdit = useCan("editor");
  const [dialog, setDialog] = useState<"details" | "export">();
  const [callers, setCallers] = useState<string[]>();
  const close = () => setDialog(undefined);
  const name = details.name || id;
  const params = { path: { workflow_id: id } };
  const refresh = () => Promise.all([refreshLibrary(), refreshWorkflow(id)]);

  async function archive(force = false) {
    await api.DELETE("/workflows/{workflow_id}", { params: { ...params, query: { force } } });
    toast.success(`Archived ${name}`, { label: "Undo", run: () => void unarchive().catch(toast.error) });
    await refresh();
  }
  async function unarchive() {
    await api.POST("/workflows/{workflow_id}/unarchive", { params });
    toast.success(`Brought back ${name}`);
    await refresh();
  }
  function askIfInUse(error: unknown) {
    if (error instanceof ApiError && error.code === "in_use") setCallers(error.problem.callers as string[]);
    else toast.error(error);
  }
  async function save(changed: Details) {
    // Also after a conflict, so that the next try is based on the latest version.
    await api
      .PUT("/workflows/{workflow_id}", { params, body: { ...changed, base_version: version } })
      .finally(refresh);
  }

  return (
    <>
      <Menu trigger={<IconButton icon={Ellipsis} size="small" label={`Actions for ${name}`} />}>
        {canEdit && !isArchived && (
          <MenuItem icon={Pencil} onSelect={() => setDialog("details")}>
            Name and tags…
          </MenuItem>
        )}
        <MenuItem icon={Download} onSelect={() => setDialog("export")}>
          Export…
        </MenuItem>
        <MenuItem icon={Copy} onSelect={() => copyText(id)}>
          Copy ID
        </MenuItem>
        {canEdit && (
          <>
            <MenuSeparator />
            <MenuItem
              icon={isArchived ? ArchiveRestore : Archive}
              onSelect={() => (isArchived ? unarchive() : archive()).catch(askIfInUse)}
            >
              {isArchived ? "Unarchive" : "Archive"}
            </MenuItem>
          </>
        )}
      </Menu>
      {dialog === "details" && (
        <DetailsDialog
          title="Name and tags"
          action="Save"
          initial={details}
          onSubmit={save}
          onClose={close}
        />
      )}
      {callers && (
        <Confirm
          title={`Archive ${name}?`}
          action="Archive anyway"
          onSubmit={() => archive(true)}
          onClose={() => setCallers(undefined)}
        >
          It is called by {callers.join(", ")}. What is published will go on working, but nothing else that
          calls it can run or be published.
        </Confirm>
      )}
      {dialog === "export" && <ExportDialog id={id} name={name} onClose={close} />}
    </>
  );
}
