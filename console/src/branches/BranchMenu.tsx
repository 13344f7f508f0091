import { useQuery } from "@tanstack/react-query";
import { Check, ChevronDown, Download, FileUp, GitBranch, Plus } from "lucide-react";
import { useState } from "react";
import { useNavigate } from "react-router";
import { api, ApiError, branchOf, data, mainOf, refreshWorkflow, useCan, type Schemas } from "@/api";
import { ExportDialog } from "@/library/ExportDialog";
import { ImportDialog } from "@/library/ImportDialog";
import { Button, Field, FormDialog, Input, Menu, MenuItem, MenuSeparator, toast } from "@/ui";
import { branchesQuery, pathOf } from "./queries";

/** Says which line is on show, and leads to the others. */
export function BranchMenu({ workflow: { id, archived_at, canvas } }: { workflow: Schemas["Workflow"] }) {
  const navigate = useNavigate();
  const canEdit = useCan("editor") && !archived_at;
  const [dialog, setDialog] = useState<"new" | "import" | "export">();
  const close = () => setDialog(undefined);
  const current = branchOf(id);
  const trigger = (
    <Button
      size="small"
      icon={GitBranch}
      className="workflow-branch"
      data-is-branch={current}
      aria-label={`Branch: ${current ?? "main"}`}
    >
      <span className="truncate">{current ?? "main"}</span>
      <ChevronDown />
    </Button>
  );
  const imported = ({ changed, version, losses }: Schemas["Imported"]) =>
    toast.success(
      [
        changed ? `Imported as version ${version}.` : "The file changes nothing.",
        ...losses.map(({ message }) => message),
      ].join(" "),
    );
  return (
    <>
      <Menu align="start" trigger={trigger}>
        <Lines id={id} onChoose={(name) => void navigate(pathOf(id, name))} />
        {(canEdit || current) && <MenuSeparator />}
        {canEdit && (
          <MenuItem icon={Plus} onSelect={() => setDialog("new")}>
            New branch…
          </MenuItem>
        )}
        {canEdit && current && (
          <MenuItem icon={FileUp} onSelect={() => setDialog("import")}>
            Import into this branch…
          </MenuItem>
        )}
        {current && (
          <MenuItem icon={Download} onSelect={() => setDialog("export")}>
            Export this branch…
          </MenuItem>
        )}
      </Menu>
      {dialog === "new" && <NewBranchDialog workflowId={mainOf(id)} onClose={close} />}
      {dialog === "import" && (
        <ImportDialog title={`Import into ${current}`} into={id} onImported={imported} onClose={close} />
      )}
      {dialog === "export" && (
        <ExportDialog id={id} name={`${canvas.name || mainOf(id)}, ${current}`} onClose={close} />
      )}
    </>
  );
}

/** Read each time that the menu opens. */
function Lines({ id, onChoose }: { id: string; onChoose: (branch?: string) => void }) {
  const names = useQuery(branchesQuery(id)).data?.map(({ name }) => name) ?? [];
  return [undefined, ...names].map((name) => (
    <MenuItem
      key={name ?? ""}
      icon={name === branchOf(id) ? Check : GitBranch}
      onSelect={() => onChoose(name)}
    >
      {name ?? "main"}
    </MenuItem>
  ));
}

export function NewBranchDialog({ workflowId, onClose }: { workflowId: string; onClose: () => void }) {
  const navigate = useNavigate();
  const [name, setName] = useState("");
  const [from, setFrom] = useState("");
  async function create() {
    const body = { name: name.trim(), from_version: Number(from) || undefined };
    const params = { path: { workflow_id: workflowId } };
    const made = await data(api.POST("/workflows/{workflow_id}/branches", { params, body })).catch(
      (error: unknown) => {
        const fault = error instanceof ApiError && error.fieldErrors()["/name"];
        throw fault ? new Error(`${fault}.`) : error;
      },
    );
    void refreshWorkflow(workflowId);
    await navigate(pathOf(workflowId, made.name));
  }
  return (
    <FormDialog title="New branch" action="Make the branch" onSubmit={create} onClose={onClose}>
      <p>
        A branch is a copy that you can edit, run and check. Nothing reaches the main line until you merge it.
      </p>
      <Field label="Name" hint="With no spaces, such as stricter-limit.">
        <Input required value={name} onChange={({ target }) => setName(target.value)} />
      </Field>
      <Field label="Start from version" hint="Of the main line.">
        <Input
          type="number"
          min={1}
          placeholder="The latest"
          value={from}
          onChange={({ target }) => setFrom(target.value)}
        />
      </Field>
    </FormDialog>
  );
}
