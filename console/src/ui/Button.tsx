import { LoaderCircle, type LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";
import { Link } from "react-router";
import { classes } from "./classes";

interface Look {
  variant?: "primary" | "secondary" | "ghost" | "danger";
  size?: "small" | "medium";
  icon?: LucideIcon;
}

type ButtonProps = ComponentProps<"button"> & Look & { busy?: boolean };

export function Button({
  variant = "secondary",
  size,
  icon: Icon,
  busy,
  className,
  children,
  onClick,
  ...rest
}: ButtonProps) {
  return (
    <button
      type="button"
      className={classes("button", className)}
      data-variant={variant}
      data-size={size}
      aria-disabled={busy || undefined} // unlike `disabled`, this keeps the focus
      onClick={busy ? (event) => event.preventDefault() : onClick}
      {...rest}
    >
      {busy ? <LoaderCircle className="spin" /> : Icon && <Icon />}
      {children}
    </button>
  );
}

export function IconButton({ label, className, ...rest }: ButtonProps & { label: string; icon: LucideIcon }) {
  return (
    <Button
      variant="ghost"
      aria-label={label}
      title={label}
      className={classes("button-icon", className)}
      {...rest}
    />
  );
}

export function ButtonLink({
  variant = "secondary",
  size,
  icon: Icon,
  className,
  children,
  ...rest
}: ComponentProps<typeof Link> & Look) {
  return (
    <Link className={classes("button", className)} data-variant={variant} data-size={size} {...rest}>
      {Icon && <Icon />}
      {children}
    </Link>
  );
}
