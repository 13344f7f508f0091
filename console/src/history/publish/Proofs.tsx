import { useQuery } from "@tanstack/react-query";
import { Sigma } from "lucide-react";
import type { ReactNode } from "react";
import type { Schemas } from "@/api";
import { count } from "@/ui";
import { Awaited, Card, Finding } from "./Findings";
import { proofQuery } from "./foresight";
import { useSubject } from "./subject";
import { TableFindings } from "./TableFindings";
import { Witness } from "./Witness";

export function Proofs() {
  const { workflowId, version, live } = useSubject();
  const proof = useQuery(proofQuery(workflowId, version, live));
  return (
    <ProofCard>
      <Awaited query={proof} doing="Asking the solver…">
        {(found) => <ProofFindings proof={found} />}
      </Awaited>
    </ProofCard>
  );
}

export function ProofCard({ children }: { children: ReactNode }) {
  return (
    <Card icon={Sigma} title="Proofs" about="A solver considers every input that the contract allows.">
      {children}
    </Card>
  );
}

export function ProofFindings({ proof: found }: { proof: Schemas["Proof"] }) {
  return (
    <>
      {found.comparison && <Equivalence comparison={found.comparison} />}
      {found.tables?.map((table) => (
        <TableFindings key={table.node_id} table={table} />
      ))}
      <Failures failures={found.failures ?? []} />
      <Reach proof={found} />
    </>
  );
}

function Equivalence({ comparison }: { comparison: Schemas["Equivalence"] }) {
  const { live } = useSubject();
  if (comparison.verdict === "same") {
    return <Finding tone="success" title={`Behaves as live version ${live}, for every input`} />;
  }
  if (comparison.verdict === "different") {
    return (
      <Finding tone="warning" title={`Behaves differently from live version ${live}, for example with`}>
        <Witness witness={comparison} compare />
      </Finding>
    );
  }
  return (
    <Finding tone="neutral" title={`It is not known whether it behaves as live version ${live}`}>
      <p className="muted small">{comparison.reason}</p>
    </Finding>
  );
}

function Failures({ failures }: { failures: Schemas["Failure"][] }) {
  const { title } = useSubject();
  if (!failures.length) return <Finding tone="success" title="No input was found that fails a run" />;
  return failures.map((failure, index) => (
    <Finding
      key={index}
      tone="warning"
      title={failure.node_id ? `${title(failure.node_id)} can fail` : "A run can fail"}
    >
      <p className="muted small">{failure.message}</p>
      <Witness witness={failure} />
    </Finding>
  ));
}

function Reach({ proof }: { proof: Schemas["Proof"] }) {
  const { title } = useSubject();
  const { examples = [], unreachable = [], unknown = [], reasons = {} } = proof;
  const total = examples.length + unreachable.length + unknown.length;
  return (
    <>
      {unreachable.map((id) => (
        <Finding key={id} tone="warning" title={`${title(id)} can never run`} />
      ))}
      {unknown.length > 0 && (
        <Finding tone="neutral" title={`It is not known whether ${count(unknown.length, "node")} can run`}>
          {[...new Set(Object.values(reasons))].map((reason) => (
            <p key={reason} className="muted small">
              {unknown
                .filter((id) => reasons[id] === reason)
                .map(title)
                .join(", ")}
              : {reason}
            </p>
          ))}
        </Finding>
      )}
      {examples.length > 0 && (
        <Finding
          tone="success"
          title={
            examples.length === total
              ? "Every node can be reached"
              : `${examples.length} of ${total} nodes can be reached`
          }
        >
          <details>
            <summary className="muted small">An example for each</summary>
            <ul className="change-list">
              {examples.map((example) => (
                <li key={example.node_id}>
                  <p>{title(example.node_id)}</p>
                  <Witness
                    witness={example}
                    asCase={{
                      name: `Reaches ${title(example.node_id)}`,
                      expect: { reaches: [example.node_id] },
                    }}
                  />
                </li>
              ))}
            </ul>
          </details>
        </Finding>
      )}
    </>
  );
}
