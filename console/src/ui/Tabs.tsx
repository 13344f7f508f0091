import { Tabs as Primitive } from "radix-ui";
import type { ReactNode } from "react";
import { NavLink } from "react-router";

interface Choice<Value> {
  label: string;
  value: Value;
  options: { value: Value; label: ReactNode }[];
  onChange: (value: Value) => void;
}

/** Its children are the content of the chosen tab. */
export function Tabs<Value extends string>({
  label,
  value,
  options,
  onChange,
  children,
}: Choice<Value> & { children: ReactNode }) {
  return (
    <Primitive.Root className="stack" value={value} onValueChange={(next) => onChange(next as Value)}>
      <Primitive.List className="tabs" aria-label={label}>
        {options.map((option) => (
          <Primitive.Trigger key={option.value} value={option.value} className="tab">
            {option.label}
          </Primitive.Trigger>
        ))}
      </Primitive.List>
      <Primitive.Content value={value} className="stack">
        {children}
      </Primitive.Content>
    </Primitive.Root>
  );
}

/** Tabs that are pages. */
export function TabLinks({ label, links }: { label: string; links: { to: string; label: string }[] }) {
  return (
    <nav className="tabs" aria-label={label}>
      {links.map((link) => (
        <NavLink key={link.to} to={link.to} end className="tab">
          {link.label}
        </NavLink>
      ))}
    </nav>
  );
}

/** One of a few modes or filters. */
export function Segmented<Value extends string>({ label, value, options, onChange }: Choice<Value>) {
  return (
    <div className="segmented" role="group" aria-label={label}>
      {options.map((option) => (
        <button
          key={option.value}
          type="button"
          aria-pressed={option.value === value}
          onClick={() => onChange(option.value)}
        >
          {option.label}
        </button>
      ))}
    </div>
  );
}
