import { ReactFlowProvider } from "@xyflow/react";
import { useMemo } from "react";
import { Loading } from "@/ui";
import { Diagram, type ViewProps } from "./Diagram";
import { layOut } from "./layout";
import type { Canvas } from "./model";
import { useCatalog, useOutline } from "./queries";
import { shapesOf } from "./shapes";

interface WorkflowGraphProps extends ViewProps {
  canvas: Canvas;
  /** With these, each node shows what it does and all its outcomes. */
  workflowId?: string;
  version?: number;
}

/** A canvas to look at. It fills its parent. */
export function WorkflowGraph({ canvas, workflowId, version, ...view }: WorkflowGraphProps) {
  const [catalog, outline] = [useCatalog(), useOutline(workflowId, version)];
  const isLoading = catalog.isLoading || outline.isLoading;
  const edges = useMemo(() => canvas.edges ?? [], [canvas]);
  const layout = useMemo(
    () => (isLoading ? undefined : layOut(shapesOf(canvas, catalog.data, outline.data), edges)),
    [isLoading, canvas, edges, catalog.data, outline.data],
  );
  if (!layout) return <Loading />;
  return (
    <ReactFlowProvider key={workflowId}>
      <Diagram layout={layout} edges={edges} {...view} />
    </ReactFlowProvider>
  );
}
