import { BaseEdge, EdgeLabelRenderer, getBezierPath, getSmoothStepPath, type EdgeProps } from "@xyflow/react";
import { createContext, use, type ReactNode } from "react";
import { WAY_OUT, type EdgeElement } from "./elements";
import { pathThrough } from "./lanes";
import { marked } from "./NodeCards";

/** By edge, buttons to show on it. */
export const EdgeTools = createContext<Map<string, ReactNode> | undefined>(undefined);

const ARROW = 7;
const DETOUR = 52;

export function RelationLine({
  data,
  selected,
  sourceHandleId,
  sourceX,
  sourceY,
  sourcePosition,
  targetX,
  targetY,
  targetPosition,
}: EdgeProps<EdgeElement>) {
  const ends = { sourceX, sourceY, sourcePosition, targetX: targetX - ARROW, targetY, targetPosition };
  // A curve that leads backwards would pass behind its nodes, and seem to lead forwards.
  const centerY = Math.abs(targetY - sourceY) < 2 * DETOUR ? Math.max(sourceY, targetY) + DETOUR : undefined;
  const lane = data?.lane;
  const [path, x, y] =
    targetX < sourceX
      ? getSmoothStepPath({ ...ends, centerY, borderRadius: 12 })
      : lane && sourceX < lane.from && lane.to < targetX // an end that is being dragged may have passed it
        ? pathThrough({ x: sourceX, y: sourceY }, lane, { x: ends.targetX, y: targetY })
        : getBezierPath(ends);
  const tools = data?.hasTools ? use(EdgeTools)?.get(data.key) : undefined;
  const label = tools ?? data?.mark?.note ?? (selected ? data?.wording : undefined);
  // Rival suggestions from one node's outcomes would share a middle, so each stays by its own row.
  const isByRow = data?.mark?.tone === "suggested" && sourceHandleId !== WAY_OUT;
  const translate = isByRow ? `calc(${sourceX}px + 50%) ${sourceY}px` : `${x}px ${y}px`;
  return (
    <g className="relation" {...marked(data?.mark)}>
      <BaseEdge path={path} />
      <path className="relation-arrow" d={`M${targetX},${targetY}l${-ARROW},-4v8z`} />
      {label && (
        <EdgeLabelRenderer>
          <div
            className="relation-label nodrag nopan"
            data-has-tools={data?.hasTools || undefined}
            style={{ translate }}
            {...marked(data?.mark)}
          >
            {label}
          </div>
        </EdgeLabelRenderer>
      )}
    </g>
  );
}
