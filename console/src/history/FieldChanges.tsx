import type { Schemas } from "@/api";
import { changesInWords } from "./wording";

interface FieldChangesProps {
  changes: Schemas["FieldChange"][];
  /** What the changes' pointers lead into. */
  older: unknown;
  newer: unknown;
}

export function FieldChanges({ changes, older, newer }: FieldChangesProps) {
  return (
    <dl className="field-changes">
      {changesInWords(changes, older, newer).map(({ place, before, after }, index) => (
        <div key={index}>
          <dt>{place}</dt>
          <dd>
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
  );
}
