import { useState } from "react";
import { lineage } from "@/graph/layout";
import { edgeKey, ERROR, own, type CanvasEdge, type CanvasNode } from "@/graph/model";
import { Button } from "@/ui";
import { useBoardActions } from "../board/useBoardActions";
import { useEditor, useTitleOf } from "../context";
import { Group, OneOf, Section, type Editable, type Options } from "../forms/controls";

/** Which outcome of a node takes an edge. */
export function OutcomeChoice({ nodeId, ...field }: Editable<string | undefined> & { nodeId: string }) {
  const outcomes = own(useEditor().outline?.nodes, nodeId)?.outcomes ?? [];
  const options: Options = [
    ...(outcomes.length > 1 ? outcomes : []).map((name): Options[number] => [name, name]),
    [ERROR, "A failure"],
  ];
  return (
    <Group label={field.label}>
      <OneOf {...field} none="Any success" options={options} />
    </Group>
  );
}

/** A node's edges and its container, for those who do not drag. */
export function Connections({ node }: { node: CanvasNode }) {
  const { canvas, layout, canEdit, select } = useEditor();
  const board = useBoardActions();
  const titleOf = useTitleOf();
  const [outcome, setOutcome] = useState<string>();
  const [target, setTarget] = useState<string>();
  const others = [...layout.values()].filter(
    (box) => !lineage(layout, box.id).some(({ id }) => id === node.id),
  );
  const parent = layout.get(node.id)?.parent;
  const named = (boxes: typeof others): Options => boxes.map(({ id, face }) => [id, face.title]);
  const containers = others.filter(({ face }) => face.kind === "container");

  function list(end: "source" | "target", words: (edge: CanvasEdge) => string) {
    const edges = canvas.edges?.filter((edge) => edge[end] === node.id) ?? [];
    return (
      <div className="editor-list">
        {edges.map((edge) => (
          <button
            key={edgeKey(edge)}
            type="button"
            className="editor-item"
            onClick={() => select({ kind: "edge", id: edgeKey(edge) }, "")}
          >
            <span className="truncate grow">{words(edge)}</span>
            <span className="muted small">{edge.outcome}</span>
          </button>
        ))}
        {!edges.length && <p className="muted">Nothing</p>}
      </div>
    );
  }

  function connect(to: string) {
    board.onConnect({ source: node.id, outcome, target: to });
    setTarget(undefined);
  }

  return (
    <>
      <Group label="Comes from">{list("target", (edge) => titleOf(edge.source))}</Group>
      <Group label="Leads to">{list("source", (edge) => titleOf(edge.target))}</Group>
      {canEdit && (
        <Section title="New edge">
          <OutcomeChoice label="Taken on" nodeId={node.id} value={outcome} onChange={setOutcome} />
          <div className="row">
            <OneOf
              label="To"
              value={target}
              options={named(others.filter((box) => box.parent === parent && box.face.hasWayIn))}
              onChange={setTarget}
            />
            <Button aria-disabled={!target} onClick={() => target && connect(target)}>
              Connect
            </Button>
          </div>
        </Section>
      )}
      {canEdit && containers.length > 0 && (
        <Group label="Container" hint="Edges that would cross its border are removed.">
          <OneOf
            label="Container"
            none="None"
            value={parent}
            options={named(containers)}
            onChange={(next) => board.moveInto(node.id, next)}
          />
        </Group>
      )}
    </>
  );
}
