/** The picker's list: the inventory's entries in groups, nested, searched and sifted by type. */

import { groupBy, own } from "@/graph/model";
import { humanize, type JsonSchema } from "@/ui";
import type { PathEntry } from "./sources";
import { mayFit } from "./types";

export interface Choice extends PathEntry {
  depth: number;
  fits: boolean;
  /** Whether fields inside it can be chosen. */
  unfolds: boolean;
}

const GROUPS = {
  workflow_input: "Workflow input",
  workflow_output: "Result",
  workflow_state: "State",
  step_output: "Step output",
  runtime_context: "Runtime context",
};
const MOST_SHOWN = 200;

const isInside = (path: string, outer: string) =>
  path.startsWith(`${outer}.`) || path.startsWith(`${outer}[`);

export function choicesOf(
  entries: PathEntry[],
  wanted: JsonSchema | undefined,
  search: string,
  unfolded: string[],
) {
  const query = search.trim().toLowerCase();
  let around: Choice[] = [];
  // Each entry is followed by those inside it.
  const all = entries.map((entry) => {
    const outer = around.filter(({ path }) => isInside(entry.path, path));
    const choice = {
      ...entry,
      depth: query ? 0 : outer.length,
      fits: mayFit(entry.schema, wanted),
      unfolds: false,
    };
    for (const each of outer) each.unfolds ||= choice.fits && !query;
    around = [...outer, choice];
    const isInView = query
      ? `${entry.label}\n${entry.path}`.toLowerCase().includes(query)
      : outer.every(({ path }) => unfolded.includes(path));
    return { choice, isInView };
  });
  const inView = all.filter((each) => each.isInView).map((each) => each.choice);
  const useful = inView.filter((choice) => choice.fits || choice.unfolds);
  const rank = (choice: Choice) => Object.keys(GROUPS).indexOf(choice.origin);
  const shown = useful.toSorted((a, b) => rank(a) - rank(b)).slice(0, MOST_SHOWN);
  return {
    shown,
    groups: groupBy(shown, ({ origin }) => own(GROUPS, origin) ?? humanize(origin)),
    unfit: inView.length - useful.length,
    more: useful.length - shown.length,
  };
}
