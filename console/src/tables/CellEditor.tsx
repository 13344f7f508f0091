import { useRef, type KeyboardEvent } from "react";
import { keysOf } from "./commands";

interface CellEditorProps {
  label: string;
  text: string;
  /** It was opened by typing over the cell, so the arrows leave it. */
  isQuick: boolean;
  /** With no text if it was cancelled, and with no keys if the focus left. */
  onEnd: (text: string | undefined, keys?: string) => void;
}

const ENDING = ["Enter", "Shift+Enter", "Tab", "Shift+Tab", "Up", "Down", "Ctrl+S"];

function takeFocus(area: HTMLTextAreaElement | null) {
  area?.focus({ preventScroll: true });
  area?.setSelectionRange(area.value.length, area.value.length);
}

/** It keeps its own text, so a key costs the same in a table of any size. */
export function CellEditor({ label, text, isQuick, onEnd }: CellEditorProps) {
  const hasEnded = useRef(false);
  function end(typed: string | undefined, keys?: string) {
    if (hasEnded.current) return;
    hasEnded.current = true;
    onEnd(typed, keys);
  }
  function onKeyDown(event: KeyboardEvent<HTMLTextAreaElement>) {
    const keys = keysOf(event);
    if (keys !== "Ctrl+S") event.stopPropagation();
    const ends = keys === "Escape" || ENDING.includes(keys) || (isQuick && ["Left", "Right"].includes(keys));
    if (!ends || event.nativeEvent.isComposing) return;
    event.preventDefault();
    end(keys === "Escape" ? undefined : event.currentTarget.value, keys);
  }
  return (
    <textarea
      ref={takeFocus}
      className="rule-input"
      aria-label={label}
      rows={1}
      spellCheck={false}
      autoCapitalize="off"
      defaultValue={text}
      onKeyDown={onKeyDown}
      onBlur={({ target }) => document.hasFocus() && end(target.value)}
    />
  );
}
