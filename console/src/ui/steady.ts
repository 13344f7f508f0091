/** Lists that refresh without moving anything that a person may be about to press. */

import { useEffect, useState } from "react";

export interface Steady<Row> {
  key: string | number;
  row: Row;
  /** It has left the list, and only keeps its place. */
  isGone?: boolean;
  /** It belongs before a row that was there already, and stands last instead. */
  isLate?: boolean;
}

function merged<Row>(held: Steady<Row>[], fresh: Steady<Row>[]): Steady<Row>[] {
  const now = new Map(fresh.map(({ key, row }) => [key, row]));
  const known = new Set(held.map(({ key }) => key));
  const lastKnown = fresh.findLastIndex(({ key }) => known.has(key));
  return [
    ...held.map((each) => ({ ...each, row: now.get(each.key) ?? each.row, isGone: !now.has(each.key) })),
    ...fresh.flatMap((each, at) => (known.has(each.key) ? [] : [{ ...each, isLate: at < lastKnown }])),
  ];
}

/** While they are held, rows keep their places and new ones come last. The function tidies up. */
export function useSteadyRows<Row>(rows: Row[], keyOf: (row: Row) => string | number, isHeld = true) {
  const fresh = rows.map((row): Steady<Row> => ({ key: keyOf(row), row }));
  const [held, setHeld] = useState(fresh);
  const steady = isHeld ? merged(held, fresh) : fresh;
  if (steady.length !== held.length || steady.some(({ key, isLate }, at) => !isSame(held[at], key, isLate))) {
    setHeld(steady);
  }
  return [steady, () => setHeld(fresh)] as const;
}

const isSame = (held: Steady<unknown> | undefined, key: string | number, isLate?: boolean) =>
  held?.key === key && held.isLate === isLate;

/** Whether the person's last move, with the pointer or the keyboard, was in this element. */
export function useIsInUse(element: HTMLElement | null): boolean {
  const [isInUse, setInUse] = useState(false);
  useEffect(() => {
    if (!element) return;
    const listening = new AbortController();
    function follow(event: Event) {
      const target = event.type === "pointerout" ? (event as PointerEvent).relatedTarget : event.target;
      const hasFocus = !!element?.contains(document.activeElement);
      setInUse(hasFocus || !!element?.contains(target as Node | null));
    }
    for (const type of ["pointermove", "pointerout", "focusin", "input"]) {
      addEventListener(type, follow, { capture: true, signal: listening.signal });
    }
    return () => listening.abort();
  }, [element]);
  return isInUse;
}
