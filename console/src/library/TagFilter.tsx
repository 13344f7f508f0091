import { useState } from "react";
import { Button } from "@/ui";
import type { Summary } from "./queries";

const TAGS_AT_FIRST = 10;

interface TagFilterProps {
  workflows: Summary[];
  chosen: string | null;
  onChoose: (tag: string | null) => void;
}

export function TagFilter({ workflows, chosen, onChoose }: TagFilterProps) {
  const [showsAll, setShowsAll] = useState(false);
  const uses = new Map<string, number>(chosen ? [[chosen, 0]] : []);
  for (const tag of workflows.flatMap((each) => [...new Set(each.tags)]))
    uses.set(tag, (uses.get(tag) ?? 0) + 1);
  if (!uses.size) return null;

  const shown = [...uses]
    .sort(([a, usesOfA], [b, usesOfB]) => usesOfB - usesOfA || a.localeCompare(b))
    .filter(([tag], place) => showsAll || place < TAGS_AT_FIRST || tag === chosen);
  return (
    <div className="row wrap" role="group" aria-label="Tags">
      {shown.map(([tag, number]) => (
        <Button
          key={tag}
          size="small"
          className="library-tag"
          aria-pressed={tag === chosen}
          onClick={() => onChoose(tag === chosen ? null : tag)}
        >
          <span className="truncate">{tag}</span> <span className="muted">{number}</span>
        </Button>
      ))}
      {shown.length < uses.size && (
        <Button size="small" variant="ghost" onClick={() => setShowsAll(true)}>
          {uses.size - shown.length} more
        </Button>
      )}
    </div>
  );
}
