import { edgeKey } from "@/graph/model";
import { isAt } from "../advice/findings";
import type { Suggestions } from "../advice/useSuggestions";
import { useEditor } from "../context";
import { edgeSections } from "../extensions";
import type { EditorHandle } from "../handle";
import { ContractInspector } from "./ContractInspector";
import { EdgeInspector } from "./EdgeInspector";
import type { InspectorProps } from "./Frame";
import { NodeInspector } from "./NodeInspector";

/** The inspector of whatever is selected. */
export function Inspector({
  handle,
  suggestions,
  ...props
}: InspectorProps & { handle: EditorHandle; suggestions: Suggestions }) {
  const { canvas, selection } = useEditor();
  const frame = { ...props, findings: props.findings.filter((finding) => isAt(finding, selection)) };
  if (selection?.kind === "contract") return <ContractInspector part={selection.id} {...frame} />;
  const node = selection?.kind === "node" && canvas.nodes?.find(({ id }) => id === selection.id);
  if (node) return <NodeInspector node={node} suggestions={suggestions} {...frame} />;
  const edge = canvas.edges?.find((each) => edgeKey(each) === selection?.id);
  if (!edge) return null;
  return (
    <EdgeInspector edge={edge} {...frame}>
      {edge.id &&
        edgeSections.map((Section, index) => <Section key={index} {...handle} edgeId={edgeKey(edge)} />)}
    </EdgeInspector>
  );
}
