/** CodeMirror in a shadow root. There it adopts its style sheets, and needs no `<style>` element. */

import { autocompletion, completionStatus, type Completion } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { javascriptLanguage } from "@codemirror/lang-javascript";
import { pythonLanguage } from "@codemirror/lang-python";
import {
  bracketMatching,
  HighlightStyle,
  indentOnInput,
  indentUnit,
  syntaxHighlighting,
} from "@codemirror/language";
import { Compartment, EditorState, Text, Transaction, type Extension } from "@codemirror/state";
import { Decoration, EditorView, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { completeName, feel } from "./feel";

export interface Options {
  label: string;
  value: string;
  onChange: (value: string) => void;
  /** `feel`, `python` or `javascript`. Any other is plain text. */
  language: string;
  /** For a program: its lines are numbered, and do not wrap. */
  isTall?: boolean;
  isReadOnly: boolean;
  placeholder?: string;
  /** The names that a formula can use. */
  names?: () => Completion[];
  /** Where each starts. */
  mistakes?: number[];
}

export interface Handle {
  update: (options: Options) => void;
  insert: (text: string) => void;
  destroy: () => void;
}

const LANGUAGES = new Map<string, Extension>([
  ["feel", feel],
  ["python", [pythonLanguage, indentUnit.of("    ")]],
  ["javascript", javascriptLanguage],
]);

const COLOURS = HighlightStyle.define([
  { tag: tags.keyword, color: "var(--accent)" },
  { tag: [tags.string, tags.regexp], color: "var(--success)" },
  { tag: [tags.number, tags.bool, tags.null], color: "var(--warning)" },
  { tag: tags.comment, color: "var(--text-muted)", fontStyle: "italic" },
  { tag: tags.function(tags.definition(tags.variableName)), fontWeight: "600" },
]);

const THEME = EditorView.theme({
  "&": { maxHeight: "50dvh" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { font: "inherit", overflow: "auto" },
  ".cm-content": { padding: "6px 0", caretColor: "var(--text)", minHeight: "var(--least-height)" },
  ".cm-line": { padding: "0 0 0 10px" },
  ".cm-placeholder": { color: "var(--text-muted)" },
  ".cm-gutters": {
    border: "0",
    borderRadius: "6px 0 0 6px",
    background: "var(--surface-sunken)",
    color: "var(--text-muted)",
  },
  ".cm-mistake": { textDecoration: "underline wavy var(--danger)", textUnderlineOffset: "3px" },
  ".cm-tooltip": {
    border: "1px solid var(--border)",
    borderRadius: "var(--radius)",
    background: "var(--surface-raised)",
    boxShadow: "var(--shadow-raised)",
  },
  ".cm-tooltip.cm-tooltip-autocomplete > ul": {
    maxWidth: "min(380px, 90vw)",
    padding: "4px",
    fontFamily: "inherit",
  },
  ".cm-tooltip.cm-tooltip-autocomplete > ul > li": { padding: "3px 6px", borderRadius: "5px" },
  ".cm-tooltip-autocomplete ul li[aria-selected]": { background: "var(--accent-soft)", color: "var(--text)" },
  ".cm-completionDetail": { color: "var(--text-muted)", font: "0.75rem var(--font)" },
  ".cm-tooltip.cm-completionInfo": { font: "0.75rem var(--font)", whiteSpace: "normal" },
});

/** A browser that types over coloured text tries to keep its colour in a `style` attribute, which is forbidden. */
const TYPING_OVER = EditorView.domEventHandlers({
  beforeinput(event, view) {
    const { selection, doc, readOnly } = view.state;
    const isOverSomething = !selection.main.empty || !doc.length; // or over the placeholder
    if (event.inputType !== "insertText" || !isOverSomething || readOnly) return false;
    view.dispatch(view.state.replaceSelection(event.data ?? ""), {
      userEvent: "input.type",
      scrollIntoView: true,
    });
    return true;
  },
});

const MISTAKE = Decoration.mark({ class: "cm-mistake" });

/** The word or sign at each place. One at the end marks the last character. */
function marks(text: string, places: number[]) {
  const ranges = places.map((place) => {
    const at = Math.min(place, text.trimEnd().length - 1);
    return [at, at + (/^(?:[\p{L}\p{N}_.]+|.)/su.exec(text.slice(at))?.[0].length ?? 0)] as const;
  });
  return Decoration.set(
    ranges.filter(([from, to]) => from >= 0 && to > from).map((range) => MISTAKE.range(...range)),
    true,
  );
}

const settingsOf = ({ label, language, isReadOnly, mistakes = [] }: Options) => ({
  label,
  language,
  isReadOnly,
  mistakes,
});

function configured({ label, language, isReadOnly, mistakes }: ReturnType<typeof settingsOf>): Extension {
  return [
    LANGUAGES.get(language) ?? [],
    EditorState.readOnly.of(isReadOnly),
    EditorView.contentAttributes.of({
      "aria-label": label,
      "aria-invalid": String(mistakes.length > 0),
      tabindex: "0",
    }),
    EditorView.decorations.compute(["doc"], ({ doc }) =>
      mistakes.length ? marks(doc.toString(), mistakes) : Decoration.none,
    ),
  ];
}

export function mount(host: HTMLElement, first: Options): Handle {
  let options = first;
  const root = host.shadowRoot ?? host.attachShadow({ mode: "open", delegatesFocus: true });
  const settings = new Compartment();
  const view = new EditorView({
    root,
    parent: root,
    doc: options.value,
    selection: { anchor: options.isTall ? 0 : Text.of(options.value.split(/\r\n?|\n/)).length },
    extensions: [
      settings.of(configured(settingsOf(options))),
      THEME,
      TYPING_OVER,
      syntaxHighlighting(COLOURS),
      history(),
      indentOnInput(),
      keymap.of([...defaultKeymap, ...historyKeymap]),
      options.isTall ? [lineNumbers(), bracketMatching()] : EditorView.lineWrapping,
      options.placeholder ? placeholder(options.placeholder) : [],
      options.names
        ? autocompletion({ icons: false, override: [(at) => completeName(at, options.names?.() ?? [])] })
        : [],
      EditorView.updateListener.of(({ state, docChanged, transactions }) => {
        host.toggleAttribute("data-completing", completionStatus(state) === "active");
        const isTyped = transactions.some((each) => !each.annotation(Transaction.remote));
        if (docChanged && isTyped) options.onChange(state.doc.toString());
      }),
    ],
  });
  return {
    update(next) {
      const [before, after] = [settingsOf(options), settingsOf(next)];
      const isChanged = JSON.stringify(before) !== JSON.stringify(after);
      const isReplaced = !view.state.toText(next.value).eq(view.state.doc);
      options = next;
      if (isChanged || isReplaced)
        view.dispatch({
          changes: isReplaced ? { from: 0, to: view.state.doc.length, insert: next.value } : [],
          effects: isChanged ? settings.reconfigure(configured(after)) : [],
          annotations: [Transaction.remote.of(true), Transaction.addToHistory.of(false)],
        });
    },
    insert: (text) => view.dispatch(view.state.replaceSelection(text)),
    destroy: () => view.destroy(),
  };
}
