/** What forms are laid out with. */

import "./form.css";
import { ArrowUp, Plus, X } from "lucide-react";
import { useRef, type MouseEvent, type ReactNode } from "react";
import { flushSync } from "react-dom";
import { Button, IconButton } from "../Button";

export interface Editable<Value> {
  label: string;
  value: Value;
  onChange: (value: Value) => void;
}

/** Hands the focus to the row that it adds, which is the one before it. */
export function AddButton({ onClick, children }: { onClick: () => void; children: ReactNode }) {
  function add({ currentTarget: button }: MouseEvent) {
    const rows = button.parentElement?.children ?? [];
    flushSync(onClick);
    const added = button.isConnected
      ? button.previousElementSibling
      : [...rows].findLast((row) => row.querySelector(".control"));
    const control = added?.querySelector<HTMLElement>(".control");
    control?.focus();
    if (control instanceof HTMLInputElement) control.select();
  }
  return (
    <Button variant="ghost" size="small" icon={Plus} className="form-add form-tool" onClick={add}>
      {children}
    </Button>
  );
}

export function RemoveButton({ label, onClick }: { label: string; onClick: () => void }) {
  return (
    <IconButton size="small" icon={X} className="form-tool" label={`Remove ${label}`} onClick={onClick} />
  );
}

export function Folded({ title, children }: { title: string; children: ReactNode }) {
  return (
    <details className="form-folded">
      <summary>{title}</summary>
      <div className="stack">{children}</div>
    </details>
  );
}

interface ItemsProps<Item> extends Editable<Item[]> {
  /** What a new item starts as. */
  fresh: () => Item;
  least?: number;
  /** The words on the button that adds one. */
  adding?: string;
  /** `tools` move the item up and remove it. */
  children: (item: Editable<Item>, tools: ReactNode, index: number) => ReactNode;
}

/** A list whose order matters. `label` names one item. */
export function Items<Item>({
  label,
  value,
  onChange,
  fresh,
  least = 0,
  adding,
  children,
}: ItemsProps<Item>) {
  const list = useRef<HTMLDivElement>(null);
  /** The button that was pressed goes, or is now another item's, so the focus moves on to this place. */
  function rearrange(next: Item[], index: number) {
    flushSync(() => onChange(next));
    const place = list.current?.children[index] as HTMLElement | undefined;
    (place?.querySelector<HTMLElement>(".control") ?? place)?.focus();
  }
  return (
    <div ref={list} className="stack tight">
      {value.map((item, index) => {
        const name = `${label} ${index + 1}`;
        const moveUp = () => rearrange(value.toSpliced(index, 1).toSpliced(index - 1, 0, item), index - 1);
        const tools = (
          <>
            {index > 0 && (
              <IconButton
                size="small"
                icon={ArrowUp}
                className="form-tool"
                label={`Move ${name} up`}
                onClick={moveUp}
              />
            )}
            {value.length > least && (
              <RemoveButton label={name} onClick={() => rearrange(value.toSpliced(index, 1), index)} />
            )}
          </>
        );
        return (
          <div key={index}>
            {children(
              { label: name, value: item, onChange: (next) => onChange(value.with(index, next)) },
              tools,
              index,
            )}
          </div>
        );
      })}
      <AddButton onClick={() => onChange([...value, fresh()])}>
        {adding ?? `Add ${label.toLowerCase()}`}
      </AddButton>
    </div>
  );
}
