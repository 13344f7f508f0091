import { Copy } from "lucide-react";
import { IconButton } from "./Button";
import { toast } from "./Toasts";

export async function copyText(text: string): Promise<void> {
  try {
    await navigator.clipboard.writeText(text);
    toast.success("Copied");
  } catch {
    toast.error("The browser does not allow copying here. Select the text instead.");
  }
}

export function CopyButton({ text, label = "Copy" }: { text: string | (() => string); label?: string }) {
  return (
    <IconButton
      icon={Copy}
      size="small"
      label={label}
      onClick={() => copyText(typeof text === "string" ? text : text())}
    />
  );
}
