/** Which part of the canvas to look at. */

import type { Viewport } from "@xyflow/react";
import { boundsOf, type Rect } from "./layout";

type Size = Pick<Rect, "width" | "height">;

export const LEAST_ZOOM = 0.05;
export const LEGIBLE_ZOOM = 0.55;
const MARGIN = 32;

export function fitting(rect: Rect, screen: Size, mostZoom = 1): Viewport {
  const fit = Math.min((screen.width - 2 * MARGIN) / rect.width, (screen.height - 2 * MARGIN) / rect.height);
  const zoom = Math.max(LEAST_ZOOM, Math.min(mostZoom, fit));
  return {
    x: screen.width / 2 - (rect.x + rect.width / 2) * zoom,
    y: screen.height / 2 - (rect.y + rect.height / 2) * zoom,
    zoom,
  };
}

/** All of it if it can then be read, else its beginning. */
export function opening(rects: Rect[], first: Rect | undefined, screen: Size): Viewport {
  const all = boundsOf(rects);
  const whole = fitting(all, screen);
  if (whole.zoom >= LEGIBLE_ZOOM || !first) return whole;
  const zoom = LEGIBLE_ZOOM;
  const middle = all.height * zoom < screen.height ? all.y + all.height / 2 : first.y + first.height / 2;
  const left = all.width * zoom < screen.width ? all.x : first.x;
  return { x: MARGIN / 2 - left * zoom, y: screen.height / 2 - middle * zoom, zoom };
}

/** Moves as little as will bring `rect` into view. */
export function revealing(rect: Rect, now: Viewport, screen: Size): Viewport {
  const fit = fitting(rect, screen, Math.max(now.zoom, LEGIBLE_ZOOM));
  if (fit.zoom !== now.zoom) return fit;
  function along(offset: number, start: number, length: number, room: number): number {
    return Math.min(Math.max(offset, MARGIN - start * now.zoom), room - MARGIN - (start + length) * now.zoom);
  }
  return {
    x: along(now.x, rect.x, rect.width, screen.width),
    y: along(now.y, rect.y, rect.height, screen.height),
    zoom: now.zoom,
  };
}
