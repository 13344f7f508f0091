import { useState } from "react";
import type { Column, Side } from "@/tables/grid";
import { Field, FormDialog, Input } from "@/ui";
import { Group } from "../forms/controls";
import { FormulaInput } from "../forms/FormulaInput";

interface ColumnDialogProps {
  side: Side;
  /** Undefined for a new one. */
  column?: Column;
  /** Those of its side. */
  columns: Column[];
  canEdit: boolean;
  onSubmit: (column: Column) => void;
  onClose: () => void;
}

export function ColumnDialog({ side, column, columns, canEdit, onSubmit, onClose }: ColumnDialogProps) {
  const [form, setForm] = useState<Column>(column ?? { name: "", ...(side === "inputs" && { formula: "" }) });
  const text = (key: "default" | "allowed" | "note", label: string, hint?: string) => (
    <Field label={label} hint={hint}>
      <Input
        value={form[key] ?? ""}
        onChange={({ target }) => setForm({ ...form, [key]: target.value || undefined })}
      />
    </Field>
  );
  async function submit() {
    const name = form.name.trim();
    if (!name) throw new Error("It needs a name.");
    if (columns.some((each) => each !== column && each.name === name)) throw new Error("That name is taken.");
    if (canEdit) onSubmit({ ...form, name });
  }
  return (
    <FormDialog
      title={column ? `The column ${column.name}` : `Add an ${side.slice(0, -1)}`}
      action={column ? "Done" : "Add"}
      onSubmit={submit}
      onClose={onClose}
    >
      <fieldset className="stack editor-form" disabled={!canEdit} role="presentation">
        <Field label="Name">
          <Input value={form.name} onChange={({ target }) => setForm({ ...form, name: target.value })} />
        </Field>
        {side === "inputs" ? (
          <Group label="The value that it tests">
            <FormulaInput
              label="The value that it tests"
              value={form.formula ?? ""}
              onChange={(formula) => setForm({ ...form, formula })}
            />
          </Group>
        ) : (
          text("default", "Default", "A formula for when no rule matches.")
        )}
        {text("allowed", "Allowed values", 'Tests, as in a cell: "low", "high" or [0..100].')}
        {text("note", "Note")}
      </fieldset>
    </FormDialog>
  );
}
