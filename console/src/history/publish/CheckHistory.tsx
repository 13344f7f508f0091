import { useQuery } from "@tanstack/react-query";
import type { Schemas } from "@/api";
import { Time } from "@/ui";
import { Awaited } from "./Findings";
import { checkChangesQuery } from "./foresight";
import { useSubject } from "./subject";

const namesIn = ({ rules = [], cases = [] }: Schemas["CheckList"]) =>
  [...rules, ...cases].map(({ name }) => `“${name}”`);

function inWords(change: Schemas["CheckChange"]): string {
  const [added, removed] = [new Set(namesIn(change.added)), new Set(namesIn(change.removed))];
  return Object.entries({
    added: [...added].filter((name) => !removed.has(name)),
    changed: [...added].filter((name) => removed.has(name)),
    removed: [...removed].filter((name) => !added.has(name)),
  })
    .flatMap(([verb, names]) => (names.length ? [`${verb} ${names.join(", ")}`] : []))
    .join("; ");
}

/** Who added, changed and removed which checks, newest first. */
export function CheckHistory() {
  const changes = useQuery(checkChangesQuery(useSubject().workflowId));
  return (
    <Awaited query={changes} doing="Loading…">
      {(found) =>
        found.length > 0 && (
          <details>
            <summary>Who changed them</summary>
            <ol className="stack tight small" aria-label="Changes to the checks">
              {found.toReversed().map((change) => (
                <li key={change.number}>
                  {change.changed_by ?? "Someone"} {inWords(change)}{" "}
                  <span className="muted">
                    {change.changed_at ? <Time value={change.changed_at} /> : "before changes were recorded"}
                  </span>
                </li>
              ))}
            </ol>
          </details>
        )
      }
    </Awaited>
  );
}
