import { useState } from "react";
import { refreshWorkflow, type Schemas } from "@/api";
import { Field, FormDialog, Input, Select } from "@/ui";
import { type ImportOptions, isSpreadsheet, send } from "./importing";
import { refreshLibrary } from "./queries";
import { useTableChoice } from "./TableChoice";

const HIT_POLICIES = {
  unique: "Unique: only one rule may match",
  first: "First: the first rule that matches",
  any: "Any: all that match must agree",
  priority: "Priority: by the order of the allowed results",
  collect: "Collect: the results of all that match",
  rule_order: "Rule order: as collect",
  output_order: "Output order: all, by priority",
  collect_sum: "The sum of the results",
  collect_min: "The least result",
  collect_max: "The greatest result",
  collect_count: "The number of rules that match",
};

interface ImportDialogProps {
  title: string;
  /** Without one, the dialog asks for it. */
  file?: File;
  /** The workflow to make a version of. */
  into?: string;
  onImported: (imported: Schemas["Imported"]) => void;
  onClose: () => void;
}

/** Imports one file, with a say in how a spreadsheet is read. */
export function ImportDialog({ title, file: given, into, onImported, onClose }: ImportDialogProps) {
  const [file, setFile] = useState(given);
  const [options, setOptions] = useState<ImportOptions>({});
  const table = useTableChoice(into);
  const set =
    (name: keyof ImportOptions) =>
    ({ target }: { target: { value: string } }) =>
      setOptions({ ...options, [name]: target.value || undefined });

  async function submit() {
    if (!file) return;
    const { imported } = await send(file, { ...options, workflow_id: into, node_id: table.nodeId });
    await Promise.all([refreshLibrary(), refreshWorkflow(imported.id)]);
    onImported(imported);
  }
  return (
    <FormDialog title={title} action="Import" onSubmit={submit} onClose={onClose}>
      {!given && (
        <Field label="File" hint="A spreadsheet replaces the decision table. Any other file replaces it all.">
          <Input type="file" required onChange={({ target }) => setFile(target.files?.[0])} />
        </Field>
      )}
      {file && isSpreadsheet(file) && (
        <>
          {table.control}
          <Field label="Output columns" hint="With commas between them. Otherwise, the last column.">
            <Input onChange={({ target }) => setOptions({ ...options, outputs: [target.value] })} />
          </Field>
          <Field label="Hit policy">
            <Select onChange={set("hit_policy")}>
              <option value="">As the sheet says, or else {into ? "as before" : "unique"}</option>
              {Object.entries(HIT_POLICIES).map(([value, label]) => (
                <option key={value} value={value}>
                  {label}
                </option>
              ))}
            </Select>
          </Field>
          {/\.xls[xm]$/i.test(file.name) && (
            <Field label="Sheet" hint="Its name, if several hold a table.">
              <Input onChange={set("sheet")} />
            </Field>
          )}
        </>
      )}
    </FormDialog>
  );
}
