import { useLayoutEffect, useState } from "react";
import { Desk } from "./desk";
import type { Grid } from "./grid";

/** It begins with this row selected. */
export function useDesk(grid: Grid, onChange?: (grid: Grid) => void, row = 0): Desk {
  const [desk] = useState(() => new Desk(grid, row));
  useLayoutEffect(() => desk.follow(grid, onChange));
  return desk;
}
