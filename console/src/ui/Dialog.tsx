import { useMutation } from "@tanstack/react-query";
import { X } from "lucide-react";
import { createContext, useId, useLayoutEffect, useState, type ReactNode } from "react";
import { messageOf } from "@/api";
import { Button, IconButton } from "./Button";
import { Notice } from "./States";
import { createStore } from "./store";

/** The open dialog. Whatever floats above it must be inside it, as the rest of the page is inert. */
export const DialogElement = createContext<HTMLElement | null>(null);

const openDialogs = createStore<HTMLElement[]>([]);

export const useTopDialog = () => openDialogs.useValue().at(-1);

interface DialogProps {
  title: string;
  onClose: () => void;
  wide?: boolean;
  footer?: ReactNode;
  children: ReactNode;
}

/** Modal, and open for as long as it is rendered. */
export function Dialog({ title, onClose, wide, footer, children }: DialogProps) {
  const [element, setElement] = useState<HTMLDialogElement | null>(null);
  const titleId = useId();
  useLayoutEffect(() => {
    if (!element) return;
    element.showModal();
    openDialogs.set([...openDialogs.get(), element]);
    (
      element.querySelector<HTMLElement>(".dialog-body :is(input, select, textarea):enabled") ?? element
    ).focus();
    return () => {
      element.close();
      openDialogs.set(openDialogs.get().filter((each) => each !== element));
    };
  }, [element]);

  return (
    <dialog
      ref={setElement}
      className="dialog"
      tabIndex={-1}
      data-wide={wide || undefined}
      aria-labelledby={titleId}
      onCancel={(event) => {
        if (event.target !== element) return; // a file chooser or an inner dialog was cancelled
        event.preventDefault();
        onClose();
      }}
    >
      <DialogElement value={element}>
        <div className="dialog-header">
          <h2 id={titleId}>{title}</h2>
          <IconButton icon={X} label="Close" onClick={onClose} />
        </div>
        <div className="dialog-body">{children}</div>
        {footer && <div className="dialog-footer">{footer}</div>}
      </DialogElement>
    </dialog>
  );
}

interface FormDialogProps extends Omit<DialogProps, "footer"> {
  action: string;
  /** The button that closes it, if "Cancel" could be mistaken. */
  dismiss?: string;
  danger?: boolean;
  /** The dialog closes once this resolves. If it throws, the dialog says why and keeps what was typed. */
  onSubmit: () => Promise<unknown>;
}

function bringIntoView(element: HTMLElement | null) {
  element?.scrollIntoView({ block: "nearest" });
}

export function FormDialog({
  action,
  dismiss = "Cancel",
  danger,
  onSubmit,
  children,
  ...dialog
}: FormDialogProps) {
  const formId = useId();
  const submit = useMutation({ mutationFn: onSubmit });
  const footer = (
    <>
      <Button onClick={dialog.onClose}>{dismiss}</Button>
      <Button type="submit" form={formId} variant={danger ? "danger" : "primary"} busy={submit.isPending}>
        {action}
      </Button>
    </>
  );
  return (
    <Dialog {...dialog} footer={footer}>
      <form
        id={formId}
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          event.stopPropagation();
          submit.mutate(undefined, { onSuccess: dialog.onClose });
        }}
      >
        {children}
        {submit.error && (
          <div ref={bringIntoView}>
            <Notice tone="danger">{messageOf(submit.error)}</Notice>
          </div>
        )}
      </form>
    </Dialog>
  );
}

/** Asks before something that is hard to take back. */
export function Confirm({ children, ...dialog }: FormDialogProps) {
  return (
    <FormDialog danger {...dialog}>
      <p>{children}</p>
    </FormDialog>
  );
}
