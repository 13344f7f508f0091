import { useQuery, type UseQueryResult } from "@tanstack/react-query";
import { GitCompareArrows } from "lucide-react";
import type { Schemas } from "@/api";
import { count } from "@/ui";
import { ChangeList } from "../ChangeList";
import { comparisonQuery, type Comparison } from "../comparison";
import { Awaited, Card, Finding } from "./Findings";
import { useSubject } from "./subject";

type Pins = Schemas["Pins"];

interface Repinned {
  kind: "workflows" | "activities";
  name: string;
  was?: number;
  now: number;
}

/** Each sub-workflow and activity that gets another version, wherever it is called from. */
export function repinned(live: Pins | null | undefined, next: Pins | undefined): Repinned[] {
  if (!live || !next) return [];
  const own = (["workflows", "activities"] as const).flatMap((kind) => {
    const before = new Map(Object.entries(live[kind] ?? {}));
    return Object.entries(next[kind] ?? {}).map(([name, now]) => ({
      kind,
      name,
      was: before.get(name),
      now,
    }));
  });
  const inner = Object.keys({ ...live.within, ...next.within }).flatMap((name) =>
    repinned(live.within?.[name] ?? { ...live, within: {} }, next.within?.[name] ?? { ...next, within: {} })
      // Where one side has no pins of its own there, it also has those that this sub-workflow does not use.
      .filter(({ was }) => was !== undefined),
  );
  const changed = [...own, ...inner].filter(({ was, now }) => was !== now);
  return [...new Map(changed.map((each) => [JSON.stringify(each), each])).values()];
}

interface ChangesProps {
  about: string;
  /** None if nothing is live. */
  comparison?: UseQueryResult<Comparison>;
  pins?: Repinned[];
}

export function Changes({ about, comparison, pins = [] }: ChangesProps) {
  const { canvas } = useSubject();
  return (
    <Card icon={GitCompareArrows} title="What changes" about={about}>
      {pins.map((pin, index) => (
        <PinChange key={index} {...pin} />
      ))}
      {comparison ? (
        <Awaited query={comparison} doing="Comparing…">
          {(found) => (
            <div className="review-changes" role="region" aria-label="List of changes" tabIndex={0}>
              <ChangeList
                comparison={found}
                ifSame={pins.length ? "Its own canvas is the same." : undefined}
              />
            </div>
          )}
        </Awaited>
      ) : (
        <p>
          All of it goes live: {count(canvas.nodes?.length ?? 0, "node")} and{" "}
          {count(canvas.edges?.length ?? 0, "edge")}.
        </p>
      )}
    </Card>
  );
}

function PinChange({ kind, name, was, now }: Repinned) {
  const hasDiff = kind === "workflows" && was !== undefined;
  const comparison = useQuery({
    ...comparisonQuery(name, was ?? 0, now),
    enabled: hasDiff,
    placeholderData: undefined,
  });
  const how = was === undefined ? `comes in at version ${now}` : `goes from version ${was} to version ${now}`;
  return (
    <Finding
      tone="warning"
      title={`The ${kind === "workflows" ? "sub-workflow" : "activity"} ${name} ${how}`}
    >
      {hasDiff && (
        <Awaited query={comparison} doing="Comparing…">
          {(found) => <ChangeList comparison={found} />}
        </Awaited>
      )}
    </Finding>
  );
}
