import { useQuery } from "@tanstack/react-query";
import { api, data, messageOf } from "@/api";
import type { NodeType } from "@/graph/queries";
import { TypeIcon } from "@/graph/TypeIcon";
import type { LooseEnd } from "../board/changes";
import { mayBeIn } from "../board/useBoardActions";
import { useEditor, useTitleOf } from "../context";
import { Confidence } from "./Confidence";

const MOST_SHOWN = 3;

/** The likeliest types to follow a node. It keeps its height while it loads, so the palette below stays still. */
export function NextNodes({ after, onAdd }: { after: LooseEnd["from"]; onAdd: (type: NodeType) => void }) {
  const { saved, catalog, layout } = useEditor();
  const { workflow_id, version } = saved;
  const query = { after: after.source, outcome: after.outcome ?? undefined, version };
  const { data: found, error } = useQuery({
    queryKey: ["next nodes", workflow_id, query],
    queryFn: () =>
      data(
        api.GET("/workflows/{workflow_id}/reason/next-nodes", { params: { path: { workflow_id }, query } }),
      ),
    enabled: !!saved.canvas.nodes?.some(({ id }) => id === after.source),
  });
  const offers = (found?.suggestions ?? []).flatMap((offer) => {
    const type = catalog.get(offer.type);
    return type && mayBeIn(type, layout.get(after.source)?.parent) ? [{ ...offer, type }] : [];
  });
  const title = `Likely after ${useTitleOf()(after.source)}${after.outcome ? ` (${after.outcome})` : ""}`;
  return (
    <section className="editor-list editor-next" aria-label={title}>
      <h3 className="truncate">{title}</h3>
      {offers.slice(0, MOST_SHOWN).map(({ type, confidence, reason }) => (
        <button key={type.type} type="button" className="editor-item" onClick={() => onAdd(type)}>
          <TypeIcon icon={type.icon} hue={type.hue} />
          <span className="grow truncate">{type.name}</span> <Confidence value={confidence} />{" "}
          <span className="muted small editor-reason">{reason}</span>
        </button>
      ))}
      {error && <p className="muted small editor-inset">{messageOf(error)}</p>}
    </section>
  );
}
