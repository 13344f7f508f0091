import {
  Archive,
  ArchiveRestore,
  Copy,
  CopyPlus,
  FileWarning,
  Trash2,
  Download,
  Ellipsis,
  FileUp,
  Pencil,
} from "lucide-react";
import { useState } from "react";
import { useNavigate } from "react-router";
import { api, ApiError, data, refreshWorkflow, type Schemas, useCan } from "@/api";
import {
  Confirm,
  copyText,
  Field,
  FormDialog,
  IconButton,
  Input,
  Menu,
  MenuItem,
  MenuSeparator,
  toast,
} from "@/ui";
import { DeleteDialog } from "./DeleteDialog";
import { DetailsDialog, type Details } from "./DetailsDialog";
import { ExportDialog } from "./ExportDialog";
import { ImportDialog } from "./ImportDialog";
import { LossesDialog } from "./LossesDialog";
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
  const [dialog, setDialog] = useState<"details" | "export" | "import" | "duplicate" | "losses" | "delete">();
  const isAdmin = useCan("admin");
  const [copyName, setCopyName] = useState<string>();
  const navigate = useNavigate();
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
  async function duplicate() {
    const copy = await data(
      api.POST("/workflows/{workflow_id}/duplicate", { params, body: { name: copyName } }),
    );
    await refreshLibrary();
    await navigate(`/workflows/${copy.id}`);
  }
  function reportImport({ changed, version: made, losses }: Schemas["Imported"]) {
    const show = { label: "See the changes", run: () => void navigate(`/workflows/${id}/history`) };
    const what = changed ? `Imported as version ${made}.` : "The file changes nothing.";
    toast.success([what, ...losses.map(({ message }) => message)].join(" "), changed ? show : undefined);
  }

  return (
    <>
      <Menu trigger={<IconButton icon={Ellipsis} size="small" label={`Actions for ${name}`} />}>
        {canEdit && !isArchived && (
          <MenuItem icon={Pencil} onSelect={() => setDialog("details")}>
            Name and tags…
          </MenuItem>
        )}
        {canEdit && !isArchived && (
          <MenuItem icon={FileUp} onSelect={() => setDialog("import")}>
            Import a version…
          </MenuItem>
        )}
        <MenuItem icon={FileWarning} onSelect={() => setDialog("losses")}>
          Import losses…
        </MenuItem>
        {canEdit && (
          <MenuItem icon={CopyPlus} onSelect={() => setDialog("duplicate")}>
            Duplicate…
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
        {isAdmin && (
          <MenuItem icon={Trash2} danger onSelect={() => setDialog("delete")}>
            Delete for good…
          </MenuItem>
        )}
      </Menu>
      {dialog === "duplicate" && (
        <FormDialog title={`Duplicate ${name}`} action="Duplicate" onSubmit={duplicate} onClose={close}>
          <Field
            label="Name"
            hint="The copy has the latest version, the rules and the cases. It is not published."
          >
            <Input
              required
              value={copyName ?? `${name} (copy)`}
              onChange={({ target }) => setCopyName(target.value)}
            />
          </Field>
        </FormDialog>
      )}
      {dialog === "losses" && <LossesDialog id={id} name={name} onClose={close} />}
      {dialog === "delete" && <DeleteDialog id={id} name={name} onClose={close} />}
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
      {dialog === "import" && (
        <ImportDialog title={`Import into ${name}`} into={id} onImported={reportImport} onClose={close} />
      )}
      {dialog === "export" && <ExportDialog id={id} name={name} onClose={close} />}
    </>
  );
}
