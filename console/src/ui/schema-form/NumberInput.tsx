import { useState, type ComponentProps } from "react";
import { NO_NUMBER, typedNumber } from "@/api/json";
import { Input, Notes } from "../Field";

interface NumberProps extends Omit<ComponentProps<"input">, "value" | "onChange"> {
  value: number | undefined;
  /** `undefined` if it is empty, and `NO_NUMBER` if what it holds is no number. */
  onChange: (value: number | undefined) => void;
}

export function NumberInput({ value, onChange, ...rest }: NumberProps) {
  // What was typed is kept while it means the value, so that "1.0" can become "1.05".
  const [typed, setTyped] = useState<{ text: string; means: unknown }>();
  const isMissing = value === NO_NUMBER;
  return (
    <>
      <Input
        type="number"
        step="any"
        {...rest}
        {...(isMissing && { "aria-invalid": true })}
        value={typed && typed.means === value ? typed.text : String(value ?? "")}
        // A browser gives "" for "1e" as for nothing, and React sees no change between the two.
        onChange={() => undefined}
        onInput={({ currentTarget: { value: text, validity } }) => {
          const means = validity.badInput ? NO_NUMBER : typedNumber(text);
          setTyped({ text, means });
          onChange(means);
        }}
      />
      <Notes hint={isMissing && <span className="field-error">Enter a number.</span>} />
    </>
  );
}
