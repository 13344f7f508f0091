/** The small controls that the inspectors' forms share. */

import { ArrowUp, Plus, X } from "lucide-react";
import { useId, useState, type ComponentProps, type MouseEvent, type ReactNode } from "react";
import { flushSync } from "react-dom";
import { typedNumber } from "@/api/json";
import { Button, IconButton, Input, Select } from "@/ui";

export interface Editable<Value> {
  label: string;
  value: Value;
  onChange: (value: Value) => void;
}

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

export function NumberInput({
  value,
  onChange,
  ...rest
}: Omit<ComponentProps<"input">, "value" | "onChange"> & Omit<Editable<number | undefined>, "label">) {
  const [typed, setTyped] = useState<string>();
  return (
    <Input
      type="number"
      step="any"
      value={typed ?? String(value ?? "")}
      onChange={({ target }) => {
        setTyped(target.value);
        onChange(typedNumber(target.value));
      }}
      onBlur={() => setTyped(undefined)}
      {...rest}
    />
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

/** Hands the focus to the row that it adds, which is the one before it. */
export function AddButton({ onClick, children }: { onClick: () => void; children: ReactNode }) {
  function add({ currentTarget: button }: MouseEvent) {
    flushSync(onClick);
    const control = button.previousElementSibling?.querySelector<HTMLElement>(".control");
    control?.focus();
    if (control instanceof HTMLInputElement) control.select();
  }
  return (
    <Button variant="ghost" size="small" icon={Plus} className="editor-add editor-tool" onClick={add}>
      {children}
    </Button>
  );
}

export function RemoveButton({ label, onClick }: { label: string; onClick: () => void }) {
  return (
    <IconButton size="small" icon={X} className="editor-tool" label={`Remove ${label}`} onClick={onClick} />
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

export function Folded({ title, children }: { title: string; children: ReactNode }) {
  return (
    <details className="editor-folded">
      <summary>{title}</summary>
      <div className="stack">{children}</div>
    </details>
  );
}

interface ItemsProps<Item> extends Editable<Item[]> {
  /** What a new item starts as. */
  fresh: () => Item;
  least?: number;
  /** `tools` move the item up and remove it. */
  children: (item: Editable<Item>, tools: ReactNode) => ReactNode;
}

/** A list whose order matters. `label` names one item. */
export function Items<Item>({ label, value, onChange, fresh, least = 0, children }: ItemsProps<Item>) {
  return (
    <div className="stack tight">
      {value.map((item, index) => {
        const name = `${label} ${index + 1}`;
        const moveUp = () => onChange(value.toSpliced(index, 1).toSpliced(index - 1, 0, item));
        const tools = (
          <>
            {index > 0 && (
              <IconButton
                size="small"
                icon={ArrowUp}
                className="editor-tool"
                label={`Move ${name} up`}
                onClick={moveUp}
              />
            )}
            {value.length > least && (
              <RemoveButton label={name} onClick={() => onChange(value.toSpliced(index, 1))} />
            )}
          </>
        );
        return (
          <div key={index}>
            {children(
              { label: name, value: item, onChange: (next) => onChange(value.with(index, next)) },
              tools,
            )}
          </div>
        );
      })}
      <AddButton onClick={() => onChange([...value, fresh()])}>Add {label.toLowerCase()}</AddButton>
    </div>
  );
}
