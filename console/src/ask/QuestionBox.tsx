import "./ask.css";
import { useState } from "react";
import { Button, SearchInput } from "@/ui";

interface QuestionBoxProps {
  label: string;
  /** The question whose answer is on show. */
  asked: string;
  busy: boolean;
  /** Offered until something has been asked. */
  examples: string[];
  onAsk: (question: string) => void;
}

export function QuestionBox({ label, asked, busy, examples, onAsk }: QuestionBoxProps) {
  const [typed, setTyped] = useState({ after: asked, text: asked });
  const text = typed.after === asked ? typed.text : asked;
  return (
    <>
      <form
        className="row"
        onSubmit={(event) => {
          event.preventDefault();
          if (text.trim()) onAsk(text.trim());
        }}
      >
        <SearchInput
          className="grow"
          label={label}
          value={text}
          onChange={({ target }) => setTyped({ after: asked, text: target.value })}
        />
        <Button type="submit" variant="primary" busy={busy}>
          Ask
        </Button>
      </form>
      {!asked && (
        <ul className="ask-examples" aria-label="Questions to try">
          {examples.map((example) => (
            <li key={example}>
              <button type="button" onClick={() => onAsk(example)}>
                {example}
              </button>
            </li>
          ))}
        </ul>
      )}
    </>
  );
}
