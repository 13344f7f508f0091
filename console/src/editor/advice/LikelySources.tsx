import { useQuery } from "@tanstack/react-query";
import { api, data } from "@/api";
import { own, type CanvasNode } from "@/graph/model";
import { Button, humanize } from "@/ui";
import { useEditor } from "../context";
import { useInventory } from "../forms/sources";
import { freeName } from "../values";
import { Confidence } from "./Confidence";

const MOST_SHOWN = 3;

/** What a connected node will probably read: in each input that it still needs, or as its first named input. */
export function LikelySources({ node }: { node: CanvasNode }) {
  const { session, saved, catalog, outline, canEdit } = useEditor();
  const { workflow_id, version, canvas } = saved;
  const inventory = useInventory();
  const needed = (inventory?.step_input_targets ?? []).filter(
    ({ path, required }) => required && !own(node.inputs, path),
  );
  const isBlank =
    !!catalog.get(node.type)?.takes_any_input &&
    !Object.keys(node.inputs ?? {}).length &&
    !own(outline?.nodes, node.id)?.reads.length;
  const isWanted =
    canEdit && (needed.length > 0 || isBlank) && !!canvas.edges?.some(({ target }) => target === node.id);
  const query = { node_id: node.id, version };
  const { data: found } = useQuery({
    queryKey: ["likely sources", workflow_id, query],
    queryFn: () =>
      data(api.GET("/workflows/{workflow_id}/reason/bindings", { params: { path: { workflow_id }, query } })),
    enabled: isWanted,
  });
  if (!isWanted || !found) return null;

  const labelOf = (path: string) =>
    inventory?.readable_sources.find((each) => each.path === path)?.label ?? path;
  const lists = needed.length
    ? needed.map(({ path }) => ({ input: path, sources: own(found.inputs, path) ?? [] }))
    : [{ input: undefined, sources: found.fields }];
  return lists.map(({ input, sources }) => {
    const title = input ? `Likely for ${humanize(input)}` : "Likely to be read";
    return (
      sources.length > 0 && (
        <section key={title} className="stack tight editor-section" aria-label={title}>
          <h3>{title}</h3>
          {sources.slice(0, MOST_SHOWN).map(({ path, expression, confidence, reason }) => {
            const name =
              input ?? freeName(/([^."[\]]+)["\]]*$/.exec(path)?.[1] ?? "value", Object.keys(found.inputs));
            const use = () =>
              session.edit({
                label: `Bound ${name} to ${labelOf(path)}`,
                operations: () => [{ op: "set_input", node_id: node.id, name, expression }],
              });
            return (
              <div key={path} className="row">
                <p className="grow">
                  {labelOf(path)} <Confidence value={confidence} />
                  <span className="muted small editor-reason">{reason}</span>
                </p>
                <Button size="small" aria-label={`Use ${labelOf(path)}`} onClick={() => void use()}>
                  Use
                </Button>
              </div>
            );
          })}
        </section>
      )
    );
  });
}
