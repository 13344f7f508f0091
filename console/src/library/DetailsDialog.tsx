import { useState } from "react";
import type { Schemas } from "@/api";
import { Checkbox, Field, FormDialog, Input, TextArea } from "@/ui";

export type Details = Pick<Schemas["Canvas"], "name" | "description" | "tags" | "numbers">;

interface DetailsDialogProps {
  title: string;
  action: string;
  initial?: Details;
  onSubmit: (details: Details) => Promise<void>;
  onClose: () => void;
}

export function DetailsDialog({ initial = {}, onSubmit, ...dialog }: DetailsDialogProps) {
  // Only what was touched is sent, so that a tag with a comma survives a change of name.
  const [changed, setChanged] = useState<Details>({});
  const change = (details: Details) => setChanged({ ...changed, ...details });
  return (
    <FormDialog {...dialog} onSubmit={() => onSubmit(changed)}>
      <Field label="Name">
        <Input
          required
          defaultValue={initial.name}
          onChange={({ target }) => change({ name: target.value })}
        />
      </Field>
      <Field label="Description" hint="Search by meaning reads it.">
        <TextArea
          defaultValue={initial.description}
          onChange={({ target }) => change({ description: target.value })}
        />
      </Field>
      <Field label="Tags" hint="With commas between them.">
        <Input
          defaultValue={initial.tags?.join(", ")}
          onChange={({ target }) => change({ tags: tagsIn(target.value) })}
        />
      </Field>
      {initial.numbers && (
        <Checkbox
          label="Binary numbers"
          hint="Calculates with floats, as LEMON does, in which 0.1 + 0.2 is not 0.3."
          checked={(changed.numbers ?? initial.numbers) === "binary"}
          onChange={({ target }) => change({ numbers: target.checked ? "binary" : "decimal" })}
        />
      )}
    </FormDialog>
  );
}

function tagsIn(text: string): string[] {
  return [...new Set(text.split(",").map((tag) => tag.trim()))].filter(Boolean);
}
