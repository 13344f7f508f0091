import { createContext, use, useState } from "react";
import { typeOf } from "@/api/json";
import { Button } from "./Button";
import { CopyButton } from "./CopyButton";
import { count } from "./format";

const ENTRIES_AT_ONCE = 100;

/** The words for a part that reads better as one line, if it does. */
type Say = (part: unknown) => string | undefined;

const Saying = createContext<Say | undefined>(undefined);

/** Any value as a tree, with `depth` levels unfolded. */
export function JsonView({
  value,
  depth = 2,
  label = "JSON",
  say,
}: {
  value: unknown;
  depth?: number;
  label?: string;
  say?: Say;
}) {
  return (
    <div className="json" role="group" aria-label={label}>
      <div className="json-tree">
        <Saying value={say}>
          {isBranch(value) ? <Entries value={value} depth={depth - 1} /> : <Leaf value={value} />}
        </Saying>
      </div>
      <CopyButton label={`Copy ${label}`} text={() => JSON.stringify(value, null, 2)} />
    </div>
  );
}

function isBranch(value: unknown): value is object {
  return typeOf(value) === "object" && value !== null && Object.keys(value as object).length > 0;
}

function Leaf({ value }: { value: unknown }) {
  return (
    <span data-type={typeOf(value)}>
      {typeof value === "string" ? `"${value}"` : JSON.stringify(value ?? null)}
    </span>
  );
}

function Entries({ value, depth }: { value: object; depth: number }) {
  const [shown, setShown] = useState(ENTRIES_AT_ONCE);
  const entries = Object.entries(value);
  const say = use(Saying);
  return (
    <>
      {entries.slice(0, shown).map(([name, item]) =>
        isBranch(item) && !say?.(item) ? (
          <Branch key={name} name={name} value={item} depth={depth} />
        ) : (
          <div key={name}>
            <span className="muted">{name}:</span> {say?.(item) ?? <Leaf value={item} />}
          </div>
        ),
      )}
      {entries.length > shown && (
        <Button size="small" onClick={() => setShown(shown + ENTRIES_AT_ONCE)}>
          Show more
        </Button>
      )}
    </>
  );
}

function Branch({ name, value, depth }: { name: string; value: object; depth: number }) {
  const [open, setOpen] = useState(depth > 0);
  return (
    <details open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary className="muted">
        {name}: {count(Object.keys(value).length, Array.isArray(value) ? "item" : "field")}
      </summary>
      <div className="json-children">{open && <Entries value={value} depth={depth - 1} />}</div>
    </details>
  );
}
