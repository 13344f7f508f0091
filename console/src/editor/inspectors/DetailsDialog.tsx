import { useState } from "react";
import { Field, FormDialog, Input, TextArea } from "@/ui";
import { useEditor } from "../context";
import { differences } from "../values";

export function DetailsDialog({ onClose }: { onClose: () => void }) {
  const { session, saved } = useEditor();
  const { name = "", description = "", domain = "", tags = [] } = saved.canvas;
  const [base] = useState({ name, description, domain, tags: tags.join(", ") });
  const [form, setForm] = useState(base);
  const bind = (field: keyof typeof form) => ({
    value: form[field],
    onChange: ({ target }: { target: { value: string } }) => setForm({ ...form, [field]: target.value }),
  });

  async function save() {
    const listed = (text = "") =>
      text
        .split(",")
        .map((tag) => tag.trim())
        .filter(Boolean);
    const details = Object.fromEntries(
      differences(base, form).map(([field, text]) => [field, field === "tags" ? listed(text) : text]),
    );
    // Not awaited: an obstacle shows on the canvas, which the dialog would cover.
    void session.edit({ label: "Edited the details", operations: () => [{ op: "set_details", ...details }] });
  }

  return (
    <FormDialog title="Workflow details" action="Save" onSubmit={save} onClose={onClose}>
      <Field label="Name">
        <Input {...bind("name")} />
      </Field>
      <Field label="Description" hint="Search and suggestions read it. Name the steps in their order.">
        <TextArea {...bind("description")} />
      </Field>
      <Field label="Domain">
        <Input {...bind("domain")} />
      </Field>
      <Field label="Tags" hint="With commas between them.">
        <Input {...bind("tags")} />
      </Field>
    </FormDialog>
  );
}
