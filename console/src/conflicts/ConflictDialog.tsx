import { useId, useState, type ReactNode } from "react";
import { ApiError, type Schemas } from "@/api";
import { typedNumber, typeOf } from "@/api/json";
import type { Canvas } from "@/graph/model";
import { inWords } from "@/history/wording";
import { FormDialog, humanize, Input } from "@/ui";
import { isFields } from "@/ui/schema-form/schema";
import "./conflicts.css";
import { placeInWords } from "./places";

export interface Conflict {
  pointer: string;
  reason: string;
  base: unknown;
  ours: unknown;
  theirs: unknown;
}

export type Resolutions = NonNullable<Schemas["EditRequest"]["resolutions"]>;
type Resolution = Resolutions[string];

/** Those of a 409 `merge_conflict`. Any other error has none. */
export function conflictsIn(error: unknown): Conflict[] | undefined {
  const isOne = error instanceof ApiError && error.code === "merge_conflict";
  return isOne ? (error.problem.conflicts as Conflict[]) : undefined;
}

interface ConflictDialogProps {
  title: string;
  action: string;
  conflicts: Conflict[];
  /** It names the places. Best the one that both sides started from. */
  canvas: Canvas;
  /** What to call each side. `ours` is the one that is merged into. */
  sides: { ours: string; theirs: string };
  /** Settling some conflicts may bring others to light. Send these again with the answers to those. */
  onResolve: (resolutions: Resolutions) => Promise<unknown>;
  onClose: () => void;
  children?: ReactNode;
}

/** Shows a merge's conflicts side by side. Nothing is chosen for the person. */
export function ConflictDialog({
  conflicts,
  canvas,
  sides,
  onResolve,
  children,
  ...dialog
}: ConflictDialogProps) {
  const [chosen, setChosen] = useState<Resolutions>({});
  return (
    <FormDialog wide dismiss="Not now" onSubmit={() => onResolve(chosen)} {...dialog}>
      {children}
      {conflicts.map((conflict) => (
        <Choice
          key={conflict.pointer}
          conflict={conflict}
          place={placeInWords(conflict.pointer, canvas)}
          sides={sides}
          value={chosen[conflict.pointer]}
          onChange={(resolution) => setChosen({ ...chosen, [conflict.pointer]: resolution })}
        />
      ))}
    </FormDialog>
  );
}

interface ChoiceProps extends Pick<ConflictDialogProps, "sides"> {
  conflict: Conflict;
  place: string;
  value?: Resolution;
  onChange: (resolution: Resolution) => void;
}

function Choice({ conflict, place, sides, value, onChange }: ChoiceProps) {
  const { pointer, reason, base, ours, theirs } = conflict;
  const radio = { type: "radio", name: useId(), required: true };
  const [text, setText] = useState("");
  const kind = typeOf(ours);
  const takesOwn =
    ["number", "string"].includes(kind) && kind === typeOf(theirs) && !/\/(id|name)$/.test(pointer);
  const isOwn = typeof value === "object";
  function type(next: string) {
    setText(next);
    onChange({ value: kind === "number" ? typedNumber(next) : next });
  }
  return (
    <fieldset className="conflict">
      <legend className="strong">{place}</legend>
      <p className="muted small">
        {reason} {base != null && !isLarge(base) && `It was ${said(base)}.`}
      </p>
      <div className="conflict-sides">
        {(["ours", "theirs"] as const).map((side) => (
          <label key={side} className="conflict-side">
            <input {...radio} checked={value === side} onChange={() => onChange(side)} />
            <span className="strong">{sides[side]}</span>
            <Value value={conflict[side]} base={base} />
          </label>
        ))}
      </div>
      {takesOwn && (
        <div className="row">
          <label className="checkbox">
            <input {...radio} checked={isOwn} onChange={() => type(text)} />
            Something else
          </label>
          {isOwn && (
            <Input
              aria-label={`Your own value for ${place}`}
              className="grow"
              required
              {...(kind === "number" && { type: "number", step: "any" })}
              value={text}
              onChange={({ target }) => type(target.value)}
            />
          )}
        </div>
      )}
    </fieldset>
  );
}

const said = (value: unknown) => (typeof value === "string" ? value : inWords(value));
const isLarge = (value: unknown) => said(value).length > 80;

/** Of a large part, such as a node, only the fields that this side changed. */
function changedLines(value: unknown, base: unknown, names: string[] = []): string[] {
  if (JSON.stringify(value) === JSON.stringify(base)) return [];
  if (!isFields(value) || !isFields(base) || !isLarge(value))
    return [[names.join(" › "), value === undefined ? "Removed" : said(value)].filter(Boolean).join(": ")];
  return Object.keys({ ...base, ...value }).flatMap((name) =>
    changedLines(value[name], base[name], name === "config" ? names : [...names, humanize(name)]),
  );
}

function Value({ value, base }: { value: unknown; base: unknown }) {
  const text =
    value === null ? (base === null ? "Nothing" : "Removed") : changedLines(value, base).join("\n");
  return <span className="conflict-value">{text || (isLarge(value) ? "Kept as it was" : said(value))}</span>;
}
