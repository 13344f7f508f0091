import { Workflow, X } from "lucide-react";
import { useMemo, type DragEvent, type ReactNode } from "react";
import { Diagram, type Editing } from "@/graph/Diagram";
import type { Marks } from "@/graph/marks";
import { edgeKey, type Point } from "@/graph/model";
import type { NodeType } from "@/graph/queries";
import type { Reveal } from "@/graph/useCamera";
import { Button, Empty } from "@/ui";
import { marksOf, type Finding } from "../advice/findings";
import { RepairButton } from "../advice/Repairs";
import { SuggestionButtons } from "../advice/Suggestions";
import type { Suggestions } from "../advice/useSuggestions";
import { useEditor } from "../context";
import { Obstacle } from "../saving/Obstacle";
import { DRAGGED_TYPE } from "./Palette";
import { projectionsOf } from "./projections";
import { useBoardActions } from "./useBoardActions";

interface BoardProps {
  findings: Finding[];
  suggestions: Suggestions;
  highlight?: Marks;
  reveal?: Reveal;
  onClearHighlight: () => void;
  onLooseEnd: Editing["onLooseEnd"];
  onAdd: (type: NodeType, at?: Point) => void;
}

/** The drawing, with all that is laid over it. */
export function Board({
  findings,
  suggestions,
  highlight,
  reveal,
  onClearHighlight,
  onLooseEnd,
  onAdd,
}: BoardProps) {
  const { canvas, layout, catalog, canEdit, selection, select } = useEditor();
  const actions = useBoardActions();
  const { offers } = suggestions;

  const marks = useMemo(() => marksOf(findings, offers), [findings, offers]);
  const projections = useMemo(
    () => projectionsOf(canvas).map((part) => ({ ...part, mark: (highlight ?? marks).contract?.[part.id] })),
    [canvas, highlight, marks],
  );
  const edges = useMemo(() => {
    const suggested = offers.map(({ source, outcome, target }) => ({ source, outcome, target }));
    return [...(canvas.edges ?? []), ...suggested];
  }, [canvas, offers]);
  const edgeTools = useMemo(() => {
    const tools = new Map<string, ReactNode>();
    for (const { at, fault } of canEdit ? findings : [])
      if (at && fault) tools.set(at.id, <RepairButton edgeId={at.id} fault={fault} />);
    for (const offer of offers)
      tools.set(edgeKey(offer), <SuggestionButtons offer={offer} suggestions={suggestions} isBrief />);
    return tools;
  }, [canEdit, findings, offers, suggestions]);

  function onDrop(event: DragEvent) {
    const type = catalog.get(event.dataTransfer.getData(DRAGGED_TYPE));
    if (type) onAdd(type, { x: event.clientX, y: event.clientY });
  }

  const entry = [...catalog.values()].find((type) => type.kind === "entry");
  return (
    <div
      className="fill editor-board"
      onDragOver={(event) => event.dataTransfer.types.includes(DRAGGED_TYPE) && event.preventDefault()}
      onDrop={onDrop}
    >
      <Diagram
        label="Canvas"
        layout={layout}
        edges={edges}
        projections={projections}
        marks={highlight ?? marks}
        dimUnmarked={!!highlight}
        edgeTools={edgeTools}
        selection={selection}
        onSelect={select}
        reveal={reveal}
        editing={canEdit ? { ...actions, onLooseEnd } : undefined}
      />
      {!layout.size && canEdit && entry && (
        <div className="editor-welcome">
          <Empty
            icon={Workflow}
            title="An empty workflow"
            action={
              <Button variant="primary" onClick={() => onAdd(entry)}>
                Add a start
              </Button>
            }
          >
            Declare what it takes under Input, then add nodes from the palette.
          </Empty>
        </div>
      )}
      {highlight && (
        <Button className="editor-clear" size="small" icon={X} onClick={onClearHighlight}>
          Clear highlight
        </Button>
      )}
      <Obstacle />
    </div>
  );
}
