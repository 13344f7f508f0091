import { Variable } from "lucide-react";
import { useId, useRef } from "react";
import { flushSync } from "react-dom";
import { IconButton, TextArea } from "@/ui";
import { useEditor } from "../context";
import type { Editable } from "./controls";
import { PathPicker } from "./PathPicker";
import { useSources } from "./sources";

/** A diagnostic has this many characters of its formula. */
const QUOTED = 1000;
const AROUND = 30;

/** Where the saved version's first mistake in this text is, counted as a text area counts. */
function useMistake(formula: string): number | undefined {
  const { saved, selection } = useEditor();
  const nodeId = selection?.kind === "node" ? selection.id : null;
  const characters = Array.from(formula);
  const quoted = characters.slice(0, QUOTED).join("");
  const position = saved.diagnostics.find(
    (found) => (found.node_id ?? null) === nodeId && found.position?.formula === quoted,
  )?.position;
  return position ? characters.slice(0, position.character - 1).join("").length : undefined;
}

export function FormulaInput({ label, value, onChange }: Editable<string>) {
  const id = useId();
  const area = useRef<HTMLTextAreaElement>(null);
  const { entries } = useSources();
  const mistake = useMistake(value);

  function insert(path: string) {
    const name = entries?.find((entry) => entry.path === path)?.formula ?? path;
    const { selectionStart = value.length, selectionEnd = value.length } = area.current ?? {};
    flushSync(() => onChange(value.slice(0, selectionStart) + name + value.slice(selectionEnd)));
    area.current?.setSelectionRange(selectionStart + name.length, selectionStart + name.length);
  }

  return (
    <div className="stack tight">
      <div className="editor-text">
        <TextArea
          ref={area}
          className="mono"
          aria-label={label}
          aria-invalid={mistake !== undefined}
          aria-describedby={mistake === undefined ? undefined : id}
          data-mistake={mistake}
          placeholder="input.debt / input.income"
          rows={1}
          spellCheck={false}
          autoCapitalize="off"
          value={value}
          onChange={(event) => onChange(event.target.value)}
        />
        <PathPicker
          label={label}
          onPick={insert}
          trigger={
            <IconButton
              size="small"
              className="editor-tool"
              icon={Variable}
              label={`Insert a variable into ${label}`}
            />
          }
        />
      </div>
      {mistake !== undefined && <Mistake id={id} formula={value} at={mistake} />}
    </div>
  );
}

/** The part of a formula around a mistake, with the word or sign at that place marked. */
function Mistake({ id, formula, at }: { id: string; formula: string; at: number }) {
  const word = /^(?:[\p{L}\p{N}_.]+|.)/su.exec(formula.slice(at))?.[0] ?? "";
  const end = at + word.length;
  return (
    <p id={id} className="editor-mistake mono small" data-tone="danger">
      {at > AROUND && "…"}
      {formula.slice(Math.max(at - AROUND, 0), at)}
      <span className="visually-hidden">Mistake here: </span>
      <mark>{word.trim() || "\u00a0"}</mark>
      {formula.slice(end, end + AROUND)}
      {formula.length > end + AROUND && "…"}
    </p>
  );
}
