import type { NodeChangeset } from "@xyflow/react";
import { useCallback, useEffect, useEffectEvent, useState } from "react";
import { canvasId, elementIdOf, type NodeElement } from "./elements";
import type { Point, Selection } from "./model";

/** Arrow keys move a node in many small steps, which make one move once they pause. */
const NUDGE_PAUSE_MS = 500;

/** What lasts only as long as a gesture: the nodes that are picked together, and where they are being dragged. */
export function useGestures(selection: Selection, onMove?: (positions: Map<string, Point>) => void) {
  const selected = elementIdOf(selection);
  const [picks, setPicks] = useState({ under: selected, ids: new Set(selected ? [selected] : []) });
  if (picks.under !== selected) setPicks({ under: selected, ids: new Set(selected ? [selected] : []) });
  const [move, setMove] = useState<{ to: Map<string, Point>; isDrag: boolean }>();

  const onNodesChange = useCallback((changes: NodeChangeset<NodeElement>) => {
    const [selections, positions] = [changes.getByType("select"), changes.getByType("position")];
    if (selections.length) {
      setPicks(({ under, ids }) => {
        const next = new Set(ids);
        for (const change of selections) next[change.selected ? "add" : "delete"](change.id);
        return { under, ids: next };
      });
    }
    if (positions.length) {
      const to = positions.flatMap(({ id, position }) => (position ? [[id, position] as const] : []));
      setMove((last) => ({
        to: new Map([...(last?.to ?? []), ...to]),
        isDrag: !!last?.isDrag || positions.some((each) => each.dragging),
      }));
    }
  }, []);

  const [drops, setDrops] = useState(0);
  const onDragStop = useCallback(() => setDrops((count) => count + 1), []);
  const finish = useEffectEvent(() => {
    if (move) onMove?.(new Map([...move.to].map(([id, position]) => [canvasId(id), position])));
    setMove(undefined);
  });
  useEffect(() => finish(), [drops]);
  useEffect(() => {
    if (!move || move.isDrag) return;
    const timer = setTimeout(() => finish(), NUDGE_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [move]);

  return { picked: picks.ids, moved: move?.to, onNodesChange, onDragStop };
}
