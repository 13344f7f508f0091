import { useReactFlow } from "@xyflow/react";
import { absolute, beside, freeSpot, PADDING, type Box, type Layout } from "@/graph/layout";
import { isOn, titleOf, type Canvas, type CanvasEdge, type CanvasNode, type Point } from "@/graph/model";
import type { NodeType } from "@/graph/queries";
import { CARD } from "@/graph/shapes";
import { STARTER, TABLE_TYPE } from "@/tables/grid";
import { toast } from "@/ui";
import { useEditor } from "../context";
import { starterOf } from "../forms/settings";
import type { Change } from "../saving/change";
import { freeName } from "../values";
import {
  adding,
  connecting,
  keepingPlaces,
  moving,
  placeAt,
  removing,
  tidying,
  type LooseEnd,
  type Place,
} from "./changes";
import { clipOf, lackingFields, pasting, type Clip } from "./copies";

const NEW_CARD = { width: CARD.width, height: CARD.header };

export function mayBeIn(type: NodeType | undefined, parent?: string): boolean {
  return type?.placement !== (parent ? "top" : "container");
}

/** The container that a new node goes into: the selected one, or the one around the selected node. */
export function containerAt(box?: Box): string | undefined {
  return box?.face.kind === "container" ? box.id : box?.parent;
}

/** Beside `near`, or else after the others. */
function roomIn(layout: Layout, parent?: string, near?: Box): Place {
  const others = [...layout.values()].filter((box) => box.parent === parent);
  const anchor = near && others.includes(near) ? near : others.toSorted((a, b) => a.x - b.x).at(-1);
  const first = parent ? { x: PADDING, y: CARD.header } : { x: 0, y: 0 };
  return { parent, ...freeSpot({ ...NEW_CARD, ...(anchor ? beside(anchor) : first) }, others) };
}

/** What a person can do to the drawing, by mouse or by keyboard. */
export function useBoardActions() {
  const editor = useEditor();
  const { session, canvas, layout, catalog, selection, select } = editor;
  const flow = useReactFlow();
  const selected = selection?.kind === "node" ? layout.get(selection.id) : undefined;
  const nodeOf = (id: string) => canvas.nodes?.find((node) => node.id === id);
  const apply = (change: Change) => session.edit(keepingPlaces(editor, change));

  function isAllowed(typeName: string, { parent }: Place): boolean {
    const type = catalog.get(typeName);
    if (!mayBeIn(type, parent))
      toast.error(`${type?.name} can only be ${parent ? "outside" : "inside"} a container.`);
    return mayBeIn(type, parent);
  }

  function insert(
    fields: Omit<CanvasNode, "id"> & { type: string; label: string },
    { parent, x, y }: Place,
    from?: LooseEnd["from"],
  ): string {
    const nodes = canvas.nodes ?? [];
    const id = freeName(fields.type.replaceAll(/\W/g, "_"), layout.keys());
    const label = freeName(fields.label, nodes.map(titleOf), " ");
    void apply(adding({ ...fields, id, label, parent, position: { x, y } }, from));
    select({ kind: "node", id }, "");
    return id;
  }

  function place(verb: string, clip: (canvas: Canvas) => Clip, wish: Place) {
    const { change, firstId } = pasting(editor, verb, clip, wish);
    const isSaved = apply(change);
    if (firstId) select({ kind: "node", id: firstId }, "");
    return isSaved;
  }

  function placeFor(at?: Point, end?: LooseEnd): Place {
    if (at) {
      const { x, y } = flow.screenToFlowPosition(at);
      return placeAt(layout, { ...NEW_CARD, x: x - NEW_CARD.width / 2, y: y - NEW_CARD.height / 2 });
    }
    if (!end) return roomIn(layout, containerAt(selected), selected);
    const parent = layout.get(end.from.source)?.parent;
    if (!end.at) return roomIn(layout, parent, layout.get(end.from.source));
    const origin = absolute(layout, parent);
    return {
      parent,
      x: Math.round(end.at.x - origin.x),
      y: Math.round(end.at.y - origin.y - NEW_CARD.height / 2),
    };
  }

  function move(places: Map<string, Place>) {
    const isHome = ([id, place]: [string, Place]) => place.parent === layout.get(id)?.parent;
    if ([...places].every((each) => isHome(each) || isAllowed(nodeOf(each[0])?.type ?? "", each[1]))) {
      void apply(moving(editor, places));
    }
  }

  return {
    apply,
    container: containerAt(selected),

    /** At a point of the screen, else at the loose end, else beside the selection. Gives the new node's id. */
    add(type: NodeType, at?: Point, end?: LooseEnd): string | undefined {
      const place = placeFor(at, end);
      if (!isAllowed(type.type, place)) return undefined;
      return insert(
        {
          type: type.type,
          label: type.name,
          config: type.type === TABLE_TYPE ? STARTER : starterOf(type.config_schema),
        },
        place,
        end?.from,
      );
    },

    duplicate(id: string) {
      const box = layout.get(id);
      if (box) void place("Duplicated", (now) => clipOf(editor, now, [id]), box);
    },

    /** Beside the selection, or else after the others. */
    paste(clip: Clip) {
      const wish = roomIn(layout, selected?.parent, selected);
      if (!clip.nodes.every((node) => node.parent || isAllowed(node.type, wish))) return;
      const added = lackingFields(clip, canvas).map(({ scope, name }) => `the ${scope} ${name}`);
      void place("Pasted", () => clip, wish).then(
        (isSaved) => isSaved && added.length && toast.success(`Pasting also added ${added.join(", ")}`),
      );
    },

    onMove(positions: Map<string, Point>) {
      const places = [...positions].map(([id, { x, y }]) => {
        const from = layout.get(id)?.parent;
        const origin = absolute(layout, from);
        const rect = { ...absolute(layout, id), x: origin.x + x, y: origin.y + y };
        return [id, placeAt(layout, rect, [...positions.keys()], from)] as const;
      });
      move(new Map(places));
    },

    moveInto: (id: string, parent?: string) => move(new Map([[id, roomIn(layout, parent)]])),
    onConnect: (edge: CanvasEdge) => void apply(connecting(editor, edge)),

    /** Unsaved edits go with their node, and not before it. */
    async onRemove(nodeIds: string[], edgeIds: string[]) {
      if (!(nodeIds.length + edgeIds.length) || !(await apply(removing(editor, nodeIds, edgeIds)))) return;
      for (const { of } of session.drafts.get().values())
        if (!isOn(session.state.get().saved.canvas, of)) session.setDraft(of);
    },

    tidy: () => session.edit(tidying(editor)),
  };
}
