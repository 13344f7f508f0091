import { CircleAlert, CircleCheck, X } from "lucide-react";
import { createPortal } from "react-dom";
import { messageOf } from "@/api";
import { Button, IconButton } from "./Button";
import { useTopDialog } from "./Dialog";
import { createStore } from "./store";

interface Toast {
  id: number;
  tone: "success" | "danger";
  message: string;
  action?: { label: string; run: () => void };
}

const toasts = createStore<Toast[]>([]);
let lastId = 0;

const dismiss = (id: number) => toasts.set(toasts.get().filter((each) => each.id !== id));

function show(tone: Toast["tone"], message: string, action?: Toast["action"]) {
  const id = ++lastId;
  const others = toasts.get().filter((each) => each.message !== message);
  toasts.set([...others.slice(-2), { id, tone, message, action }]);
  setTimeout(() => dismiss(id), tone === "danger" || action ? 12_000 : 4_000);
}

export const toast = {
  success: (message: string, action?: Toast["action"]) => show("success", message, action),
  error: (error: unknown) => show("danger", messageOf(error)),
};

export function Toasts() {
  return createPortal(
    <section className="toasts" aria-label="Notifications" aria-live="polite">
      {toasts.useValue().map(({ id, tone, message, action }) => (
        <div key={id} className="toast" data-tone={tone}>
          {tone === "success" ? <CircleCheck /> : <CircleAlert />}
          <p className="grow">{message}</p>
          {action && (
            <Button
              size="small"
              onClick={() => {
                dismiss(id);
                action.run();
              }}
            >
              {action.label}
            </Button>
          )}
          <IconButton icon={X} size="small" label="Dismiss" onClick={() => dismiss(id)} />
        </div>
      ))}
    </section>,
    useTopDialog() ?? document.body,
  );
}
