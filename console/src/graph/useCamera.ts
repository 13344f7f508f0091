import { useReactFlow, type Viewport } from "@xyflow/react";
import { useEffect, useEffectEvent, type RefObject } from "react";
import { fitting, LEGIBLE_ZOOM, opening, revealing } from "./camera";
import { elementIdOf, type NodeElement } from "./elements";
import { absolute, boundsOf, type Layout, type Rect } from "./layout";
import type { Selection } from "./model";

/** Node ids, or anything that can be selected. */
export type Reveal = (string | Selection)[];

/** How far the view shrinks by itself in order to keep the whole canvas in it. */
const LEAST_SHRINK = 0.8;
const GLIDE_MS = 250;
const RELAYOUT_MS = 50;

export function useCamera(
  frame: RefObject<HTMLElement | null>,
  layout: Layout,
  elements: NodeElement[],
  reveal?: Reveal,
) {
  const flow = useReactFlow();
  const screen = () => ({ width: frame.current?.clientWidth ?? 0, height: frame.current?.clientHeight ?? 0 });
  const rectOf = ({ position, width = 0, height = 0 }: NodeElement): Rect => ({ ...position, width, height });
  const outermost = () => elements.filter((element) => !element.parentId).map(rectOf);

  function glide(viewport: Viewport) {
    const duration = matchMedia("(prefers-reduced-motion)").matches ? 0 : GLIDE_MS;
    void flow.setViewport(viewport, { duration, interpolate: "linear" });
  }

  function revealed(): Rect[] {
    return (reveal ?? []).flatMap((each) => {
      const id = typeof each === "string" ? each : each?.kind === "node" ? each.id : undefined;
      if (id !== undefined) return layout.has(id) ? [absolute(layout, id)] : [];
      return elements.filter((element) => element.id === elementIdOf(each as Selection)).map(rectOf);
    });
  }

  function open() {
    const steps = [...layout.values()].filter((box) => !box.parent && box.face.kind !== "note");
    const first = steps.find((box) => box.face.kind === "entry") ?? steps.toSorted((a, b) => a.x - b.x)[0];
    const [view, rects] = [opening(outermost(), first ?? outermost()[0], screen()), revealed()];
    void flow.setViewport(rects.length ? revealing(boundsOf(rects), view, screen()) : view);
  }

  const follow = useEffectEvent(() => {
    const rects = revealed();
    if (!rects.length || !flow.viewportInitialized) return;
    const [now, all] = [flow.getViewport(), boundsOf(outermost())];
    const isAllLegible =
      now.zoom >= LEGIBLE_ZOOM &&
      fitting(all, screen(), now.zoom).zoom >= Math.max(now.zoom * LEAST_SHRINK, LEGIBLE_ZOOM);
    glide(revealing(isAllLegible ? all : boundsOf(rects), now, screen()));
  });
  useEffect(() => {
    const frame = requestAnimationFrame(() => follow()); // a sheet that opens with it has taken its room by then
    return () => cancelAnimationFrame(frame);
  }, [reveal]);

  /** A sheet has taken some of the room. What was selected and in view must not end up behind it. */
  const makeRoom = useEffectEvent((formerWidth: number) => {
    const rects = revealed();
    if (!rects.length) return;
    const [rect, now] = [boundsOf(rects), flow.getViewport()];
    const right = now.x + (rect.x + rect.width) * now.zoom;
    if (screen().width < right && right <= formerWidth) glide(revealing(rect, now, screen()));
  });

  // Only a new width of the window starts the view afresh: a phone's keyboard must not move the drawing about.
  const reopen = useEffectEvent(open);
  useEffect(() => {
    let [width, room] = [innerWidth, 0];
    const observer = new ResizeObserver(() => {
      if (width !== innerWidth) setTimeout(() => reopen(), RELAYOUT_MS);
      else makeRoom(room);
      [width, room] = [innerWidth, frame.current?.clientWidth ?? 0];
    });
    if (frame.current) observer.observe(frame.current);
    return () => observer.disconnect();
  }, [frame]);

  return { open, fit: () => glide(fitting(boundsOf(outermost()), screen())) };
}
