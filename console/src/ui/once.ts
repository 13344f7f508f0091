/** Makes one intent one action, for every control on the page. No button or form needs a guard of its own. */

import type { Mutation } from "@tanstack/react-query";
import { queryClient } from "@/api";

const ACTS = "button, a, summary, [role=button], [role^=menuitem], [role=option], [role=tab]";
const TOGGLES = "label, [type=checkbox], [type=radio]";

/** By button or form, the mutation that it last began. */
const begun = new WeakMap<Element, Mutation<unknown, unknown>>();
let latest: { control: Element; event: Event } | undefined;
let firstClicked: Element | null = null;

function swallow(event: Event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

/** React shows a control as busy only a moment later. */
function unlessBusy(event: Event, control: Element) {
  if (begun.get(control)?.state.status === "pending") swallow(event);
  else latest = { control, event };
}

/** A double click's second half does nothing, whatever has come under the pointer since the first. */
function onClick(event: MouseEvent) {
  const control = (event.target as Element).closest(`${ACTS}, ${TOGGLES}`);
  if (event.detail === 1) firstClicked = control;
  if (!control) return;
  const mayRepeat = control === firstClicked && control.matches(`[data-repeats], ${TOGGLES}`);
  if (event.detail > 1 && !mayRepeat) swallow(event);
  else unlessBusy(event, control);
}

/** Nor does a key that is held down, wherever the focus has gone. */
function onKeyDown(event: KeyboardEvent) {
  if (!event.repeat) return;
  const target = event.target as Element;
  const presses = event.key === "Enter" ? `${ACTS}, input` : event.key === " " && ACTS;
  if (presses && target.matches(presses) && !target.matches("[data-repeats]")) swallow(event);
}

/** A button that people press many times on purpose, such as Zoom in, has `data-repeats`. */
export function actOnce(): void {
  addEventListener("click", onClick, true);
  addEventListener("keydown", onKeyDown, true);
  addEventListener("submit", (event) => unlessBusy(event, event.target as Element), true);
  queryClient.getMutationCache().subscribe(({ type, mutation }) => {
    if (type === "added" && latest && latest.event.eventPhase !== Event.NONE)
      begun.set(latest.control, mutation);
  });
}
