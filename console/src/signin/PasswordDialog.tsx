import { useState, type ChangeEvent } from "react";
import { api } from "@/api";
import { Field, FormDialog, Input, toast } from "@/ui";

export function PasswordDialog({ onClose }: { onClose: () => void }) {
  const [typed, setTyped] = useState({ password: "", new_password: "", again: "" });
  const field = (name: keyof typeof typed) => ({
    type: "password",
    required: true,
    value: typed[name],
    onChange: ({ target }: ChangeEvent<HTMLInputElement>) => setTyped({ ...typed, [name]: target.value }),
  });
  async function save() {
    const { again, ...body } = typed;
    if (again !== body.new_password) throw new Error("The two new passwords differ.");
    await api.POST("/me/password", { body });
    toast.success("Your password is changed");
  }
  return (
    <FormDialog title="Change your password" action="Change it" onSubmit={save} onClose={onClose}>
      <Field label="Present password">
        <Input autoComplete="current-password" {...field("password")} />
      </Field>
      <Field label="New password" hint="At least 12 characters. Other browsers are signed out.">
        <Input autoComplete="new-password" minLength={12} {...field("new_password")} />
      </Field>
      <Field label="New password again">
        <Input autoComplete="new-password" {...field("again")} />
      </Field>
    </FormDialog>
  );
}
