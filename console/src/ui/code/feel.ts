/** Colours and completes formulas. What one means is the server's to say. */

import type { Completion, CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import { StreamLanguage } from "@codemirror/language";

const KEYWORD =
  /^(?:and|or|if|then|else|for|in|return|some|every|satisfies|between|instance of|function)(?![\p{L}\d_])/u;

export const feel = StreamLanguage.define({
  name: "feel",
  startState: () => ({ isInComment: false }),
  token(stream, state) {
    if (state.isInComment || stream.match("/*")) {
      state.isInComment = !stream.match(/^.*?\*\//);
      if (state.isInComment) stream.skipToEnd();
      return "comment";
    }
    if (stream.match(/^\/\/.*/)) return "comment";
    if (stream.match(/^@?"(?:[^"\\]|\\.)*"?/)) return "string";
    if (stream.match(/^(?:\d+(?:\.\d+)?|(?:true|false|null)\b)/)) return "number";
    if (stream.match(KEYWORD)) return "keyword";
    if (!stream.match(/^(?:`[^`]*`?|[\p{L}_][\p{L}\d_.]*)/u)) stream.next();
    return null;
  },
});

const LONGEST_NAME = 200;
const plain = (text: string) => text.replaceAll("`", "").toLowerCase();

/** A name may have spaces, so what is being completed is the longest run of words that starts one. */
export function completeName(context: CompletionContext, options: Completion[]): CompletionResult | null {
  if (context.tokenBefore(["string", "comment"])) return null;
  const before = context.state.sliceDoc(Math.max(context.pos - LONGEST_NAME, 0), context.pos);
  for (const { index } of before.matchAll(/(?<![\p{L}\d_.`])[\p{L}_]/gu)) {
    const typed = plain(before.slice(index));
    const isOneWord = /^[\p{L}\d_]+$/u.test(typed);
    const found = options.filter(({ label }) => plain(label).startsWith(typed));
    // A field is also found by its own name, without `input.` before it.
    if (isOneWord) found.unshift(...options.filter(({ label }) => plain(label).includes(`.${typed}`)));
    const isWhole = !context.explicit && found.some(({ label }) => label === before.slice(index).trim());
    if (isWhole || (isOneWord && KEYWORD.test(typed))) return null;
    if (found.length)
      return { from: context.pos - before.length + index, options: [...new Set(found)], filter: false };
  }
  return context.explicit ? { from: context.pos, options, filter: false } : null;
}
