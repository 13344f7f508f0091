import { useQuery } from "@tanstack/react-query";
import { Wrench } from "lucide-react";
import { messageOf, type Schemas } from "@/api";
import { own } from "@/graph/model";
import { Button, humanize } from "@/ui";
import { useBoardActions } from "../board/useBoardActions";
import { useEditor } from "../context";
import { reason } from "./reasoner";

type Fault = Schemas["IncompatibleEdge"];
type Repair = Schemas["Repair"];

const WORDS = {
  transformer: ["Add transformer", "Added a transformer"],
  mapping: ["Map the data", "Mapped an input"],
  reversal: ["Turn it round", "Turned an edge round"],
  dependency: ["Keep for order only", "Kept an edge for its order only"],
};

function wordsFor({ kind }: Repair) {
  const [action = humanize(kind), done = "Repaired an edge"] = own(WORDS, kind) ?? [];
  return { action, done };
}

function useRepairs(edgeId: string, { target }: Fault) {
  const { workflow_id, version } = useEditor().saved;
  const { apply } = useBoardActions();
  const query = useQuery({
    queryKey: ["repairs", workflow_id, version],
    queryFn: () => reason(workflow_id, { version, suggest: false, use_model: false }),
    staleTime: Infinity,
  });
  const concerns = (repair: Repair) =>
    repair.input
      ? repair.node_id === target
      : repair.operations.some((each) => "id" in each && each.id === edgeId);
  return {
    query,
    repairs: query.data?.repairs?.filter(concerns) ?? [],
    repair: (chosen: Repair) =>
      void apply({ label: wordsFor(chosen).done, operations: () => chosen.operations }),
  };
}

/** On an incompatible edge: its one repair, or the way to the choice. */
export function RepairButton({ edgeId, fault }: { edgeId: string; fault: Fault }) {
  const { select } = useEditor();
  const { repairs, repair } = useRepairs(edgeId, fault);
  const only = repairs.length === 1 ? repairs[0] : undefined;
  return (
    <Button
      variant="ghost"
      size="small"
      title={fault.reason}
      onClick={() => (only ? repair(only) : select({ kind: "edge", id: edgeId }, ""))}
    >
      {only ? wordsFor(only).action : "Incompatible"}
    </Button>
  );
}

export function RepairList({ edgeId, fault }: { edgeId: string; fault: Fault }) {
  const { query, repairs, repair } = useRepairs(edgeId, fault);
  if (query.error) return <p className="muted">Repairs could not be worked out. {messageOf(query.error)}</p>;
  return repairs.map((each, index) => (
    <div key={index} className="field">
      <Button icon={Wrench} onClick={() => repair(each)}>
        {wordsFor(each).action}
      </Button>
      <p className="field-notes">{each.reason}</p>
    </div>
  ));
}
