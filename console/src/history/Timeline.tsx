import { useEffect, useRef, useState } from "react";
import type { Schemas } from "@/api";
import { Badge, Button, Segmented, Time } from "@/ui";
import { originOf } from "./wording";

const SHOWN_AT_ONCE = 100;

interface TimelineProps {
  /** Oldest first. */
  changes: Schemas["Change"][];
  publications: Schemas["Publication"][];
  live: number | null;
  chosen: number;
  onChoose: (version: number) => void;
}

export function Timeline({ changes, publications, live, chosen, onChoose }: TimelineProps) {
  const [filter, setFilter] = useState<"all" | "published">("all");
  const [wanted, setWanted] = useState(SHOWN_AT_ONCE);
  const current = useRef<HTMLButtonElement>(null);
  useEffect(() => void current.current?.scrollIntoView({ block: "nearest", inline: "nearest" }), [chosen]);

  const published = new Set(publications.map(({ version }) => version));
  const listed = changes.filter(({ version }) => filter === "all" || published.has(version)).reverse();
  const shown = Math.max(wanted, listed.findIndex(({ version }) => version === chosen) + 1);
  return (
    <nav className="timeline" aria-label="Versions">
      <div className="timeline-header not-on-phone">
        <h2 className="grow">Versions</h2>
        <Segmented
          label="Versions to list"
          value={filter}
          onChange={setFilter}
          options={[
            { value: "all", label: "All" },
            { value: "published", label: "Published" },
          ]}
        />
      </div>
      <ol>
        {listed.slice(0, shown).map((change) => (
          <li key={change.version} data-published={published.has(change.version) || undefined}>
            <button
              type="button"
              ref={change.version === chosen ? current : undefined}
              aria-current={change.version === chosen || undefined}
              onClick={() => onChoose(change.version)}
            >
              <span className="row">
                <span className="strong">Version {change.version}</span>{" "}
                {change.version === live ? (
                  <Badge tone="success">Published</Badge>
                ) : (
                  published.has(change.version) && <Badge>Replaced</Badge>
                )}
              </span>{" "}
              <span className="timeline-summary">{headline(change)}</span>{" "}
              <span className="muted small truncate">{change.user}</span>{" "}
              <span className="muted small">
                <Time exact value={change.timestamp} />
              </span>
            </button>
          </li>
        ))}
        {!listed.length && <li className="timeline-end muted">Nothing has been published yet.</li>}
        {listed.length > shown && (
          <li className="timeline-end">
            <Button size="small" onClick={() => setWanted(shown + SHOWN_AT_ONCE)}>
              Show earlier
            </Button>
          </li>
        )}
      </ol>
    </nav>
  );
}

function headline(change: Schemas["Change"]): string {
  // The assistant's reason names its conversation, which says less than what it changed.
  return (change.user !== "assistant" && change.reason) || (originOf(change) ?? change.summary);
}
