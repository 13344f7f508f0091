import { Search } from "lucide-react";
import { createContext, use, useId, type ComponentProps, type ReactNode } from "react";
import { classes } from "./classes";

const ControlProps = createContext<{ id?: string; "aria-describedby"?: string; "aria-invalid"?: boolean }>(
  {},
);

interface FieldProps {
  label: ReactNode;
  hint?: ReactNode;
  error?: string;
  /** Shown at the end of the label's line. */
  aside?: ReactNode;
  children: ReactNode;
}

/** Labels and describes the one `Input`, `Select` or `TextArea` inside it. */
export function Field({ label, hint, error, aside, children }: FieldProps) {
  const id = useId();
  const control = {
    id,
    "aria-describedby": hint || error ? `${id}-notes` : undefined,
    "aria-invalid": !!error,
  };
  return (
    <div className="field">
      <div className="field-label">
        <label htmlFor={id}>{label}</label>
        {aside}
      </div>
      <ControlProps value={control}>{children}</ControlProps>
      <Notes id={`${id}-notes`} hint={hint} error={error} />
    </div>
  );
}

export function Notes({ id, hint, error }: { id?: string; hint?: ReactNode; error?: string }) {
  if (!hint && !error) return null;
  return (
    <div id={id} className="field-notes">
      {error && (
        <p role="alert" className="field-error">
          {error}
        </p>
      )}
      {hint && <p>{hint}</p>}
    </div>
  );
}

export function Input({ className, ...rest }: ComponentProps<"input">) {
  return <input className={classes("control", className)} {...use(ControlProps)} {...rest} />;
}

export function TextArea({ className, ...rest }: ComponentProps<"textarea">) {
  return <textarea className={classes("control", className)} rows={3} {...use(ControlProps)} {...rest} />;
}

export function Select({ className, ...rest }: ComponentProps<"select">) {
  return <select className={classes("control", className)} {...use(ControlProps)} {...rest} />;
}

export function SearchInput({ label, className, ...rest }: ComponentProps<"input"> & { label: string }) {
  return (
    <div className={classes("search-input", className)}>
      <Search />
      <Input type="search" aria-label={label} placeholder={label} autoComplete="off" {...rest} />
    </div>
  );
}

export function Checkbox({
  label,
  hint,
  error,
  ...rest
}: ComponentProps<"input"> & Pick<FieldProps, "label" | "hint" | "error">) {
  const id = useId();
  return (
    <div className="field">
      <label className="checkbox">
        <input type="checkbox" aria-describedby={hint || error ? id : undefined} {...rest} />
        {label}
      </label>
      <Notes id={id} hint={hint} error={error} />
    </div>
  );
}
