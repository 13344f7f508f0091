import { Keyboard } from "lucide-react";
import { useEffect, useEffectEvent } from "react";
import { IconButton, Popover } from "@/ui";

const MODIFIER = /Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘" : "Ctrl";

/** `mod` is Ctrl, or ⌘ on a Mac. */
const SHORTCUTS = {
  Tab: "Go from node to node",
  Enter: "Select; again, go to the inspector",
  Arrows: "Move the selected nodes",
  "shift+drag": "Select several nodes",
  Delete: "Remove the selection",
  Escape: "Close the inspector",
  "mod+k": "Add a node",
  "mod+f": "Find a node",
  "mod+c": "Copy the selected nodes",
  "mod+x": "Cut them",
  "mod+v": "Paste, also in another workflow",
  "mod+d": "Duplicate the node",
  "mod+s": "Save the inspector's edits",
  "mod+z": "Undo",
  "mod+shift+z": "Redo",
};

const LEFT_TO_TEXT_FIELDS = ["mod+z", "mod+shift+z", "mod+d", "Enter"];

/** A command that gives false leaves the key to the browser. */
export function useShortcuts(
  commands: Partial<Record<keyof typeof SHORTCUTS, (target: Element) => unknown>>,
): void {
  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    const target = event.target as Element;
    const withModifier = `mod+${event.shiftKey ? "shift+" : ""}${event.key?.toLowerCase()}`;
    const keys = event.ctrlKey || event.metaKey ? withModifier : event.key;
    const isTyping =
      target.matches("input, textarea, select, .code-editor") && LEFT_TO_TEXT_FIELDS.includes(keys);
    if (
      isTyping ||
      event.altKey ||
      target.closest("dialog") ||
      document.querySelector(".floating, [data-completing]")
    )
      return;
    const command = commands[keys as keyof typeof SHORTCUTS];
    if (command && command(target) !== false) event.preventDefault();
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent) => onKeyDown(event);
    addEventListener("keydown", listener, true);
    return () => removeEventListener("keydown", listener, true);
  }, []);
}

export function ShortcutHelp() {
  const trigger = (
    <IconButton size="small" icon={Keyboard} label="Keyboard shortcuts" className="not-on-phone" />
  );
  return (
    <Popover label="Keyboard shortcuts" align="end" trigger={trigger}>
      <dl className="editor-shortcuts">
        {Object.entries(SHORTCUTS).map(([keys, meaning]) => (
          <div key={keys} className="row">
            <dt className="grow">{meaning}</dt>
            <dd>
              <kbd>
                {keys.replace("mod", MODIFIER).replaceAll(/\b[a-z]/g, (letter) => letter.toUpperCase())}
              </kbd>
            </dd>
          </div>
        ))}
      </dl>
    </Popover>
  );
}
