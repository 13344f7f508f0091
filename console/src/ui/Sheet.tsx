import { X } from "lucide-react";
import { useId, type ReactNode } from "react";
import { IconButton } from "./Button";
import { classes } from "./classes";

interface SheetProps {
  title: ReactNode;
  onClose?: () => void;
  actions?: ReactNode;
  footer?: ReactNode;
  className?: string;
  children: ReactNode;
}

/** A panel beside the content of a `.split`. On a phone it covers the lower part of the screen. */
export function Sheet({ title, onClose, actions, footer, className, children }: SheetProps) {
  const titleId = useId();
  return (
    <aside className={classes("sheet", className)} aria-labelledby={titleId}>
      <div className="sheet-header">
        <h2 id={titleId} className="truncate">
          {title}
        </h2>
        {actions}
        {onClose && <IconButton icon={X} label="Close" onClick={onClose} />}
      </div>
      <div className="sheet-body">{children}</div>
      {footer && <div className="sheet-footer">{footer}</div>}
    </aside>
  );
}
