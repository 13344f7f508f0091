import { useMemo, useState } from "react";

/** Keeps the identity of each element that has not changed, so that React Flow redraws only the others. */
export function useSteady<Element extends { id: string }>(elements: Element[]): Element[] {
  const [known] = useState(() => new Map<string, { print: string; element: Element }>());
  return useMemo(
    () =>
      elements.map((element) => {
        const [print, last] = [JSON.stringify(element), known.get(element.id)];
        if (last?.print === print) return last.element;
        known.set(element.id, { print, element });
        return element;
      }),
    [elements, known],
  );
}
