/** An edge that passed behind a node would read as that node's, so it takes a clear lane instead. */

import { boundsOf, type Rect } from "./layout";
import type { Point } from "./model";

export interface Lane {
  from: number;
  to: number;
  y: number;
}

const CLEARANCE = 14;

/** None if the plain curve is clear. */
export function laneFor(start: Point, end: Point, rects: Rect[]): Lane | undefined {
  const between = rects.filter(({ x, width }) => x > start.x && x + width < end.x);
  function heightAt(x: number): number {
    const along = (x - start.x) / (end.x - start.x);
    return start.y + (end.y - start.y) * along * along * (3 - 2 * along); // close to the curve that is drawn
  }
  const isInTheWay = ({ x, y, width, height }: Rect) => {
    const passes = [heightAt(x), heightAt(x + width)];
    return Math.max(...passes) > y && Math.min(...passes) < y + height;
  };
  if (!between.some(isInTheWay)) return undefined;

  const middle = (start.y + end.y) / 2;
  const y = between
    .flatMap((rect) => [rect.y - CLEARANCE, rect.y + rect.height + CLEARANCE])
    .toSorted((a, b) => Math.abs(a - middle) - Math.abs(b - middle))
    .find((level) => between.every((rect) => level < rect.y || level > rect.y + rect.height));
  const { x, width } = boundsOf(between);
  return y === undefined ? undefined : { from: x, to: x + width, y };
}

/** An SVG path, and its middle. */
export function pathThrough(start: Point, { from, to, y }: Lane, end: Point): [string, number, number] {
  const curve = (a: Point, b: Point) => `C${(a.x + b.x) / 2},${a.y} ${(a.x + b.x) / 2},${b.y} ${b.x},${b.y}`;
  const path = `M${start.x},${start.y}${curve(start, { x: from, y })}H${to}${curve({ x: to, y }, end)}`;
  return [path, (from + to) / 2, y];
}
