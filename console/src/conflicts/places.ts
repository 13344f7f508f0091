/** Names the place of a conflict as its author would. */

import { titleOf, type Canvas } from "@/graph/model";
import { inWords, isComparison } from "@/history/wording";
import { humanize } from "@/ui";
import { isFields } from "@/ui/schema-form/schema";

const UNSAID = new Set([
  "nodes",
  "edges",
  "contract",
  "config",
  "properties",
  "branches",
  "rules",
  "when",
  "then",
  "value",
  "all",
  "any",
]);

/** In a pointer, an id or a name may stand for a position. */
function childOf(value: unknown, key: string): unknown {
  if (!Array.isArray(value)) return isFields(value) && Object.hasOwn(value, key) ? value[key] : undefined;
  return value.find((item) => isFields(item) && (item.id ?? item.name) === key) ?? value[Number(key)];
}

/** Positions in a pointer are those of the canvas that both sides started from, so `canvas` is best that one. */
export function placeInWords(pointer: string, canvas: Canvas): string {
  const title = (id: string) => titleOf(canvas.nodes?.find((node) => node.id === id) ?? { id });
  const keys = pointer
    .split("/")
    .slice(1)
    .map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
  const names: string[] = [];
  let value: unknown = canvas;
  for (const [depth, key] of keys.entries()) {
    const [around, before] = [value, keys[depth - 1]];
    value = childOf(around, key);
    const item = isFields(value) ? value : {};
    if (depth === 1 && before === "nodes") names.push(title(key));
    else if (depth === 1 && before === "edges")
      names.push(
        item.source ? `${title(String(item.source))} → ${title(String(item.target))}` : "A new edge",
      );
    else if (before === "rules") names.push(`Rule ${key}`);
    else if (isComparison(value)) names.push(inWords(value));
    else if (isComparison(around)) names.push(key === "op" ? "Operator" : `${humanize(key)} side`);
    else if (key.startsWith("+") && Array.isArray(around)) names.push("A new item");
    else if (Array.isArray(around)) names.push(String(item.outcome ?? item.name ?? Number(key) + 1));
    else if (!UNSAID.has(key))
      names.push(
        depth === 0 || before === "config" || (depth === 2 && keys[0] === "nodes")
          ? humanize(key === "label" ? "name" : key)
          : key,
      );
  }
  return names.join(" › ");
}
