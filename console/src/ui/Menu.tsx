import { Check, type LucideIcon } from "lucide-react";
import { DropdownMenu, Popover as Floating } from "radix-ui";
import { createContext, use, useRef, type ReactElement, type ReactNode } from "react";
import { DialogElement } from "./Dialog";

interface FloatingProps {
  /** A `Button` or an `IconButton`. */
  trigger: ReactElement;
  align?: "start" | "end";
  children: ReactNode;
}

const PLACEMENT = { sideOffset: 4, collisionPadding: 8 };

const Choose = createContext<(action: () => void) => void>(() => undefined);

export function Menu({ trigger, align = "end", children }: FloatingProps) {
  // An item acts once the focus is back on the trigger, so that a dialog which it opens returns it there.
  const chosen = useRef<() => void>(undefined);
  function act() {
    if (chosen.current) queueMicrotask(chosen.current);
    chosen.current = undefined;
  }
  return (
    // A modal menu would add a <style> element, which the content security policy forbids.
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger asChild>{trigger}</DropdownMenu.Trigger>
      <DropdownMenu.Portal container={use(DialogElement)}>
        <DropdownMenu.Content className="floating menu" align={align} onCloseAutoFocus={act} {...PLACEMENT}>
          <Choose value={(action) => (chosen.current = action)}>{children}</Choose>
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  );
}

interface MenuItemProps {
  icon?: LucideIcon;
  danger?: boolean;
  disabled?: boolean;
  onSelect: () => void;
  children: ReactNode;
}

export function MenuItem({ icon: Icon, danger, onSelect, children, ...rest }: MenuItemProps) {
  const choose = use(Choose);
  return (
    <DropdownMenu.Item
      className="menu-item"
      data-danger={danger || undefined}
      onSelect={() => choose(onSelect)}
      {...rest}
    >
      {Icon && <Icon />}
      {children}
    </DropdownMenu.Item>
  );
}

interface MenuChoiceProps<Value> {
  label: string;
  value: Value;
  options: { value: Value; label: string; icon: LucideIcon }[];
  onChange: (value: Value) => void;
}

export function MenuChoice<Value extends string>({
  label,
  value,
  options,
  onChange,
}: MenuChoiceProps<Value>) {
  return (
    <DropdownMenu.RadioGroup
      aria-label={label}
      value={value}
      onValueChange={(next) => onChange(next as Value)}
    >
      {options.map((option) => (
        <DropdownMenu.RadioItem key={option.value} value={option.value} className="menu-item">
          <option.icon />
          <span className="grow">{option.label}</span>
          {option.value === value && <Check />}
        </DropdownMenu.RadioItem>
      ))}
    </DropdownMenu.RadioGroup>
  );
}

export function MenuLabel({ children }: { children: ReactNode }) {
  return <DropdownMenu.Label className="menu-label">{children}</DropdownMenu.Label>;
}

export function MenuSeparator() {
  return <DropdownMenu.Separator className="menu-separator" />;
}

interface PopoverProps extends FloatingProps {
  label: string;
  open?: boolean;
  onOpenChange?: (open: boolean) => void;
}

export function Popover({ trigger, align = "start", label, children, ...state }: PopoverProps) {
  return (
    <Floating.Root {...state}>
      <Floating.Trigger asChild>{trigger}</Floating.Trigger>
      <Floating.Portal container={use(DialogElement)}>
        <Floating.Content className="floating popover" aria-label={label} align={align} {...PLACEMENT}>
          {children}
        </Floating.Content>
      </Floating.Portal>
    </Floating.Root>
  );
}
