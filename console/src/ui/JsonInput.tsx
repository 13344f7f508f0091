import { useEffect, useRef, useState, type ComponentProps } from "react";
import { parseJson } from "@/api/json";
import { Notes, TextArea } from "./Field";

type JsonInputProps = Omit<ComponentProps<"textarea">, "value" | "onChange"> & {
  value: unknown;
  onChange: (value: unknown) => void;
  /** Whether text that is not JSON counts as a string. */
  takesText?: boolean;
};

const INVALID = Symbol();

function parse(text: string, takesText?: boolean): unknown {
  if (!text.trim()) return undefined;
  try {
    return parseJson(text);
  } catch {
    return takesText ? text : INVALID;
  }
}

function print(value: unknown, takesText?: boolean): string {
  const isPlainText = typeof value === "string" && parse(value, takesText) === value;
  return isPlainText ? value : (JSON.stringify(value, null, 2) ?? "");
}

/** Edits any value as JSON. Empty is `undefined`. Broken JSON stays on screen and stops its form. */
export function JsonInput({ value, onChange, takesText, ...rest }: JsonInputProps) {
  const element = useRef<HTMLTextAreaElement>(null);
  const [typed, setTyped] = useState<{ text: string; means?: string }>();
  const text = typed && typed.means === JSON.stringify(value) ? typed.text : print(value, takesText);
  const error = parse(text, takesText) === INVALID ? "This is not valid JSON." : "";
  useEffect(() => element.current?.setCustomValidity(error), [error]);

  function change(text: string) {
    const parsed = parse(text, takesText);
    setTyped({ text, means: JSON.stringify(parsed === INVALID ? value : parsed) });
    if (parsed !== INVALID) onChange(parsed);
  }
  return (
    <>
      <TextArea
        ref={element}
        className="mono"
        rows={1}
        spellCheck={false}
        value={text}
        onChange={(event) => change(event.target.value)}
        {...rest}
      />
      <Notes error={error} />
    </>
  );
}
