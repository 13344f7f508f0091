import { useQuery } from "@tanstack/react-query";
import { useMemo, useState } from "react";
import type { Schemas } from "@/api";
import { edgeKey, own } from "@/graph/model";
import { count, toast } from "@/ui";
import { connecting, keepingPlaces } from "../board/changes";
import { useEditor, type Editor } from "../context";
import type { Change, Operation } from "../saving/change";
import { reason, sendFeedback } from "./reasoner";

export type Offer = Schemas["Suggestion"];
export type Suggestions = ReturnType<typeof useSuggestions>;

interface Question {
  /** Without one, how to complete the whole canvas. */
  nodeId?: string;
  version: number;
  rejected: string[];
}

const MOST_EACH_WAY = 2;

/** The edges that the reasoner suggests: for one node while it is selected, or for the whole canvas. */
export function useSuggestions() {
  const editor = useEditor();
  const { saved, canvas, layout, selection } = editor;
  const [question, setQuestion] = useState<Question>();
  const { nodeId } = question ?? {};
  const isOpen =
    !!question && (nodeId === undefined || (selection?.kind === "node" && selection.id === nodeId));
  // A node's suggestions follow its edits. They leave the language model out, so as to come at once.
  const body =
    nodeId === undefined
      ? { version: question?.version }
      : { version: saved.version, node_id: nodeId, use_model: false };
  const { data, error, isFetching } = useQuery({
    queryKey: ["suggestions", saved.workflow_id, body],
    queryFn: () => reason(saved.workflow_id, body),
    enabled: isOpen && (nodeId === undefined || !!saved.canvas.nodes?.some((node) => node.id === nodeId)),
    gcTime: 0,
  });

  const offers = useMemo(() => {
    if (!isOpen) return [];
    const edges = canvas.edges ?? [];
    const settled = new Set([...question.rejected, ...edges.map((edge) => edgeKey({ ...edge, id: null }))]);
    const open = (data?.suggested_edges ?? []).filter(
      (offer) => !settled.has(edgeKey(offer)) && layout.has(offer.source) && layout.has(offer.target),
    );
    if (nodeId === undefined) return open;
    const hasWayIn = edges.some((edge) => edge.target === nodeId);
    const isLedOn = (offer: Offer) =>
      edges.some((edge) => edge.source === nodeId && (edge.outcome ?? null) === offer.outcome);
    const isOutdone = ({ source, target, confidence }: Offer) =>
      open.some(
        (other) => other.source === target && other.target === source && other.confidence > confidence,
      );
    const best = (isWanted: (offer: Offer) => boolean) =>
      open.filter((offer) => isWanted(offer) && !isOutdone(offer)).slice(0, MOST_EACH_WAY);
    return [
      ...best((offer) => offer.target === nodeId && !hasWayIn),
      ...best((offer) => offer.source === nodeId && !isLedOn(offer)),
    ];
  }, [isOpen, question, nodeId, data, canvas, layout]);

  return useMemo(
    () => ({
      isOpen,
      nodeId,
      offers,
      isFetching,
      error,
      ask: (about?: string) => setQuestion({ nodeId: about, version: editor.saved.version, rejected: [] }),
      close: () => setQuestion(undefined),
      async accept(chosen: Offer[]) {
        const change = accepting(editor, chosen);
        // Nodes that nobody has placed are best laid out by the edges that complete the canvas.
        const isSaved = await editor.session.edit(
          nodeId === undefined ? change : keepingPlaces(editor, change),
        );
        if (isSaved) await sendFeedback(editor.saved.workflow_id, "accepted", chosen).catch(toast.error);
      },
      reject(offer: Offer) {
        setQuestion((last) => last && { ...last, rejected: [...last.rejected, edgeKey(offer)] });
        sendFeedback(editor.saved.workflow_id, "rejected", [offer]).catch(toast.error);
      },
    }),
    [editor, isOpen, nodeId, offers, isFetching, error],
  );
}

function accepting(editor: Editor, offers: Offer[]): Change {
  const edges = offers.map(({ source, outcome, target, relation_label, worded_by_model }) =>
    connecting(editor, {
      source,
      outcome,
      target,
      relation_label: worded_by_model ? relation_label : undefined,
    }),
  );
  return {
    label: edges.length === 1 && edges[0] ? edges[0].label : `Accepted ${count(edges.length, "suggestion")}`,
    operations: (canvas) => [
      ...edges.flatMap((edge) => edge.operations(canvas)),
      ...offers.flatMap(({ target, bindings }) => {
        const node = canvas.nodes?.find(({ id }) => id === target);
        const ports = node?.ports?.inputs ?? editor.catalog.get(node?.type ?? "")?.inputs;
        // A bundle is left for the save to fill in, so that it takes in later edges too.
        return Object.entries(bindings)
          .filter(([name]) => !own(node?.inputs, name) && !own(ports, name)?.bundle)
          .map(([name, expression]): Operation => ({ op: "set_input", node_id: target, name, expression }));
      }),
    ],
  };
}
