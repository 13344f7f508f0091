/** The small controls that the inspectors' forms share. */

import "./forms.css";
import { useId, useState, type ReactNode } from "react";
import { Input, Select } from "@/ui";
import type { Editable } from "@/ui/schema-form/parts";

export { NumberInput } from "@/ui/schema-form/NumberInput";
export { AddButton, Folded, Items, RemoveButton, type Editable } from "@/ui/schema-form/parts";

/** Passes on only a name that is not empty and not taken, and says so of any other. */
export function NameInput({ label, value, onChange, taken }: Editable<string> & { taken: string[] }) {
  const [typed, setTyped] = useState<string>();
  const faultOf = (name: string) =>
    !name ? "It needs a name." : name !== value && taken.includes(name) ? "That name is taken." : undefined;
  const fault = faultOf(typed ?? value);
  function type(name: string) {
    setTyped(name);
    // A key that is a whole number would jump to the front of its object in the middle of typing.
    if (!faultOf(name) && !/^\d+$/.test(name)) onChange(name);
  }
  function leave() {
    if (typed !== undefined && typed !== value && !fault) onChange(typed);
    setTyped(undefined);
  }
  return (
    <div className="field grow">
      <Input
        aria-label={label}
        aria-invalid={!!fault}
        spellCheck={false}
        value={typed ?? value}
        onChange={(event) => type(event.target.value)}
        onBlur={leave}
      />
      {fault && (
        <p role="alert" className="field-error small">
          {fault}
        </p>
      )}
    </div>
  );
}

export type Options = [value: string, words: string][];

/** A value that is not among the options stays on show, so that it can be mended. */
export function OneOf({
  label,
  value,
  onChange,
  options,
  none,
}: Editable<string | undefined> & { options: Options; none?: string }) {
  const isListed = value === undefined || options.some(([each]) => each === value);
  return (
    <Select
      aria-label={label}
      value={value ?? ""}
      onChange={(event) => onChange(event.target.value || undefined)}
    >
      {(none ?? value === undefined) && <option value="">{none ?? "Choose…"}</option>}
      {[...options, ...(isListed ? [] : [[value, value]])].map(([each, words]) => (
        <option key={each} value={each}>
          {words}
        </option>
      ))}
    </Select>
  );
}

/** Any text, with these to choose from. */
export function Suggesting({
  label,
  value = "",
  onChange,
  options,
  placeholder,
}: Editable<string | undefined> & { options: string[]; placeholder?: string }) {
  const id = useId();
  return (
    <>
      <Input
        aria-label={label}
        list={id}
        placeholder={placeholder}
        value={value}
        onChange={(event) => onChange(event.target.value || undefined)}
      />
      <datalist id={id}>
        {options.map((option) => (
          <option key={option} value={option} />
        ))}
      </datalist>
    </>
  );
}

interface GroupProps {
  label: string;
  hint?: ReactNode;
  aside?: ReactNode;
  /** As a diagnostic names it. */
  field?: string;
  children: ReactNode;
}

export function Group({ label, hint, aside, field, children }: GroupProps) {
  return (
    <div className="field" role="group" aria-label={label} data-field={field}>
      <div className="field-label">
        <span>{label}</span>
        {aside}
      </div>
      {children}
      {hint && <p className="field-notes">{hint}</p>}
    </div>
  );
}

export function Section({ title, field, children }: { title: string; field?: string; children: ReactNode }) {
  return (
    <section className="stack editor-section" data-field={field}>
      <h3>{title}</h3>
      {children}
    </section>
  );
}
