import { useMemo, useState } from "react";
import type { Schemas } from "@/api";
import { Button, count } from "@/ui";
import { changesInWords } from "./wording";

const SHOWN_AT_ONCE = 200;

interface FieldChangesProps {
  changes: Schemas["FieldChange"][];
  /** What the changes' pointers lead into. */
  older: unknown;
  newer: unknown;
}

export function FieldChanges({ changes, older, newer }: FieldChangesProps) {
  const worded = useMemo(() => changesInWords(changes, older, newer), [changes, older, newer]);
  const [shown, setShown] = useState(SHOWN_AT_ONCE);
  return (
    <>
      <dl className="field-changes">
        {worded.slice(0, shown).map(({ place, before, after, moved }, index) => (
          <div key={index}>
            <dt>{place}</dt>
            <dd>
              {moved && (
                <p className="field-moved" data-tone="warning">
                  {moved}
                </p>
              )}
              {before !== undefined && (
                <del data-tone="danger">
                  <span className="visually-hidden">Was </span>
                  {before}
                </del>
              )}
              {after !== undefined && (
                <ins data-tone="success">
                  <span className="visually-hidden">Now </span>
                  {after}
                </ins>
              )}
            </dd>
          </div>
        ))}
      </dl>
      {worded.length > shown && (
        <div>
          <Button size="small" onClick={() => setShown(shown + SHOWN_AT_ONCE)}>
            Show more of the {count(worded.length, "change")}
          </Button>
        </div>
      )}
    </>
  );
}
