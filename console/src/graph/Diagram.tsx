import {
  Background,
  MiniMap,
  Panel,
  ReactFlow,
  useReactFlow,
  useViewportStore,
  type Connection,
  type FinalConnectionState,
} from "@xyflow/react";
import "@xyflow/react/base.css";
import { Maximize, Minus, Plus } from "lucide-react";
import { useMemo, useRef, useState, type KeyboardEvent, type ReactNode } from "react";
import { IconButton, useIsPhone } from "@/ui";
import { LEAST_ZOOM } from "./camera";
import {
  canvasId,
  edgeElements,
  elementId,
  projectionElements,
  selectionOf,
  stepElements,
  wayOutOf,
  type EdgeElement,
  type NodeElement,
  type Projection,
} from "./elements";
import "./graph.css";
import { absolute, overlap, type Layout } from "./layout";
import type { Marks } from "./marks";
import type { CanvasEdge, Point, Selection } from "./model";
import { ProjectionCard, StepCard } from "./NodeCards";
import { EdgeTools, RelationLine } from "./RelationLine";
import { useCamera, type Reveal } from "./useCamera";
import { useGestures } from "./useGestures";
import { useSteady } from "./useSteady";

export interface Editing {
  /** By node, its new position within the container that it was in. */
  onMove: (positions: Map<string, Point>) => void;
  onConnect: (edge: CanvasEdge) => void;
  /** An edge was drawn to a point of the canvas where there is no node. */
  onLooseEnd: (from: Pick<CanvasEdge, "source" | "outcome">, at: Point) => void;
  onRemove: (nodeIds: string[], edgeIds: string[]) => void;
}

export interface ViewProps {
  /** Its accessible name. */
  label: string;
  marks?: Marks;
  dimUnmarked?: boolean;
  selection?: Selection;
  onSelect?: (selection: Selection) => void;
  /** Brought into view whenever this array is a new one. */
  reveal?: Reveal;
}

interface DiagramProps extends ViewProps {
  layout: Layout;
  edges: CanvasEdge[];
  projections?: Projection[];
  edgeTools?: Map<string, ReactNode>;
  editing?: Editing;
}

const NODE_TYPES = { step: StepCard, projection: ProjectionCard };
const EDGE_TYPES = { relation: RelationLine };
const GRID: [number, number] = [8, 8];
const READ_ONLY_HELP = {
  "node.a11yDescription.default": "Press Enter to select it.",
  "edge.a11yDescription.default": "Press Enter to select it.",
};
const MAP_SIZE = { width: 160, height: 100 };
const FEWEST_NODES_FOR_A_MAP = 16;
const MOST_NODES_DRAWN_UNSEEN = 100;
const LEAST_ZOOM_FOR_TEXT = 0.25;

/** Needs a `ReactFlowProvider` around it. */
export function Diagram(props: DiagramProps) {
  const { layout, edges, projections, marks, edgeTools, editing, selection = null, onSelect } = props;
  const frame = useRef<HTMLDivElement>(null);
  const flow = useReactFlow();
  const isPhone = useIsPhone();
  const isFar = useViewportStore((view) => view.transform[2] < LEAST_ZOOM_FOR_TEXT);
  const [isOpen, setIsOpen] = useState(false);

  const drawn = useSteady<NodeElement>(
    useMemo(
      () => [...projectionElements(layout, projections ?? []), ...stepElements(layout, marks)],
      [layout, projections, marks],
    ),
  );
  const lines = useSteady(
    useMemo(() => edgeElements(layout, edges, marks, edgeTools), [layout, edges, marks, edgeTools]),
  );
  const { picked, moved, onNodesChange, onDragStop } = useGestures(selection, editing?.onMove);
  const camera = useCamera(frame, layout, drawn, props.reveal);

  const nodes = useMemo(
    () =>
      drawn.map((node) => {
        const [selected, position] = [picked.has(node.id), moved?.get(node.id)];
        return selected || position ? { ...node, selected, position: position ?? node.position } : node;
      }),
    [drawn, picked, moved],
  );
  const selectedEdge = selection?.kind === "edge" ? elementId(selection.id) : undefined;
  const shownLines = useMemo(
    () => lines.map((line) => (line.id === selectedEdge ? { ...line, selected: true } : line)),
    [lines, selectedEdge],
  );

  // Every node and edge is handed these, and would be redrawn whenever one was made anew.
  const handlers = useMemo(
    () => ({
      onNodeClick: (event: { ctrlKey: boolean; metaKey: boolean }, node: NodeElement) => {
        if (!event.ctrlKey && !event.metaKey) onSelect?.(selectionOf(node.id));
      },
      onEdgeClick: (_: unknown, edge: EdgeElement) => onSelect?.({ kind: "edge", id: canvasId(edge.id) }),
      onPaneClick: () => onSelect?.(null),
    }),
    [onSelect],
  );

  function onConnect({ source, sourceHandle, target }: Connection) {
    if (source !== target)
      editing?.onConnect({ ...wayOutOf(source, sourceHandle), target: canvasId(target) });
  }

  /** The whole of a node is as good a target as its handle. */
  function onConnectEnd(event: MouseEvent | TouchEvent, { isValid, fromHandle }: FinalConnectionState) {
    const pointer = "changedTouches" in event ? event.changedTouches[0] : event;
    if (isValid || fromHandle?.type !== "source" || !pointer) return;
    const from = wayOutOf(fromHandle.nodeId, fromHandle.id);
    const at = flow.screenToFlowPosition({ x: pointer.clientX, y: pointer.clientY });
    const under = [...layout.values()].findLast(({ id }) =>
      overlap(absolute(layout, id), { ...at, width: 0, height: 0 }),
    );
    if (under?.id === layout.get(from.source)?.parent) editing?.onLooseEnd(from, at);
    else if (under?.face.hasWayIn && under.id !== from.source)
      editing?.onConnect({ ...from, target: under.id });
  }

  function onKeyDown({ key, target }: KeyboardEvent) {
    const element = target as HTMLElement;
    const { id } = element.dataset;
    if ((key === "Enter" || key === " ") && id) {
      onSelect?.(element.matches(".react-flow__edge") ? { kind: "edge", id: canvasId(id) } : selectionOf(id));
    } else if (key === "Delete" || key === "Backspace") {
      const steps = drawn.filter((node) => node.type === "step" && picked.has(node.id));
      editing?.onRemove(
        steps.map((node) => canvasId(node.id)),
        selection?.kind === "edge" ? [selection.id] : [],
      );
    }
  }

  return (
    <div
      ref={frame}
      className="diagram"
      data-open={isOpen || undefined}
      data-dim={props.dimUnmarked || undefined}
      data-far={isFar || undefined}
      data-editing={editing ? true : undefined}
    >
      <EdgeTools value={edgeTools}>
        <ReactFlow<NodeElement, EdgeElement>
          aria-label={props.label}
          tabIndex={-1}
          nodes={nodes}
          edges={shownLines}
          nodeTypes={NODE_TYPES}
          edgeTypes={EDGE_TYPES}
          {...handlers}
          onInit={() => {
            camera.open();
            setIsOpen(true);
          }}
          onKeyDown={onKeyDown}
          onNodesChange={onNodesChange}
          onNodeDragStop={onDragStop}
          onSelectionDragStop={onDragStop}
          onConnect={onConnect}
          onConnectEnd={onConnectEnd}
          nodesDraggable={!!editing}
          nodesConnectable={!!editing}
          elementsSelectable={!!onSelect}
          ariaLabelConfig={editing ? undefined : READ_ONLY_HELP}
          onlyRenderVisibleElements={layout.size > MOST_NODES_DRAWN_UNSEEN}
          selectNodesOnDrag={false}
          elevateNodesOnSelect={false}
          deleteKeyCode={null}
          connectionRadius={48}
          snapToGrid
          snapGrid={GRID}
          minZoom={LEAST_ZOOM}
          maxZoom={1.75}
          zoomOnDoubleClick={false}
        >
          {!isFar && <Background gap={24} size={1.5} />}
          <Panel position="bottom-left" className="diagram-controls">
            <IconButton
              size="small"
              icon={Minus}
              label="Zoom out"
              data-repeats
              onClick={() => void flow.zoomOut()}
            />
            <IconButton
              size="small"
              icon={Plus}
              label="Zoom in"
              data-repeats
              onClick={() => void flow.zoomIn()}
            />
            <IconButton size="small" icon={Maximize} label="Show everything" onClick={camera.fit} />
          </Panel>
          {layout.size >= FEWEST_NODES_FOR_A_MAP && !isPhone && (
            <MiniMap pannable zoomable style={MAP_SIZE} />
          )}
        </ReactFlow>
      </EdgeTools>
    </div>
  );
}
