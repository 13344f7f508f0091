import { useEffect, useEffectEvent, type RefObject } from "react";
import { parseJson } from "@/api/json";
import { cellsOf, type Range } from "./cells";
import { cellsIn, textOf, unmarked } from "./clipboard";
import { commandsFor } from "./commands";
import type { Desk } from "./desk";
import type { Grid } from "./grid";

/** Spreadsheets ignore it, and a grid takes the cells from it as they were. */
const OWN_TYPE = "application/x-edgewise-cells";

/** Browsers send these events to the page, not to an element that only has the focus. */
export function useClipboard(sheet: RefObject<HTMLElement | null>, grid: Grid, range: Range, desk?: Desk) {
  const follow = useEffectEvent((event: ClipboardEvent) => {
    const { clipboardData: board, type } = event;
    if (!board || document.activeElement !== sheet.current) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    if (type === "paste") {
      const [own, text] = [board.getData(OWN_TYPE), board.getData("text/plain")];
      if (own) desk?.paste(range, parseJson(own) as string[][], true);
      else if (text)
        desk?.paste(
          range,
          cellsIn(text).map((cells) => cells.map(unmarked)),
          false,
        );
      return;
    }
    const cells = cellsOf(grid, range);
    board.setData("text/plain", textOf(cells));
    board.setData(OWN_TYPE, JSON.stringify(cells));
    const clear = type === "cut" && commandsFor(grid, range).find(({ keys }) => keys === "Delete")?.run;
    if (clear) desk?.change(...clear());
  });
  useEffect(() => {
    const listening = new AbortController();
    for (const type of ["copy", "cut", "paste"] as const) {
      addEventListener(type, (event) => follow(event), { capture: true, signal: listening.signal });
    }
    return () => listening.abort();
  }, []);
}
