import { useQuery } from "@tanstack/react-query";
import { ShieldCheck } from "lucide-react";
import type { ReactNode } from "react";
import type { Schemas } from "@/api";
import { BacktestCard, BacktestResults } from "@/history/publish/Backtest";
import { Awaited, Card, Finding } from "@/history/publish/Findings";
import { backtestQuery } from "@/history/publish/foresight";
import { RuleFinding } from "@/history/publish/Gate";
import { ProofCard, ProofFindings } from "@/history/publish/Proofs";
import { useSubject } from "@/history/publish/subject";
import { errorsIn } from "@/history/publish/Verdict";
import { evidenceQuery } from "./queries";

type Kind = "check" | "proof" | "backtest";

/** As the server gathered it, which is also what a published request keeps. */
export function Evidence({ id, request }: { id: string; request: Schemas["ChangeRequest"] }) {
  const evidence = useQuery(evidenceQuery(id, request.number, request.revision, request.diff.from_version));
  const details = useQuery(backtestQuery(evidence.data?.backtest?.id)).data;
  function part<Name extends Kind>(
    name: Name,
    doing: string,
    show: (found: NonNullable<Schemas["Evidence"][Name]>) => ReactNode,
  ) {
    return (
      <Awaited query={evidence} doing={doing}>
        {(all) => {
          const found = all[name];
          return found ? (
            show(found)
          ) : (
            <Finding
              tone="neutral"
              title={
                request.status === "closed" && !all.check
                  ? "The request was closed before this was gathered"
                  : all.missing?.[name]
              }
            />
          );
        }}
      </Awaited>
    );
  }
  return (
    <>
      <Card
        icon={ShieldCheck}
        title="Rules and cases"
        about="It is not published unless it is valid, every rule holds and every case passes."
      >
        {part("check", "Checking…", (report) => (
          <Checked report={report} />
        ))}
      </Card>
      <BacktestCard>
        {part("backtest", "Replaying past runs…", (counts) => (
          <BacktestResults backtest={details ?? counts} />
        ))}
      </BacktestCard>
      <ProofCard>
        {part("proof", "Asking the solver…", (proof) => (
          <ProofFindings proof={proof} />
        ))}
      </ProofCard>
    </>
  );
}

function Checked({ report: { diagnostics, rules, cases } }: { report: Schemas["CheckReport"] }) {
  const { title } = useSubject();
  const errors = errorsIn(diagnostics);
  return (
    <>
      {errors.map(({ node_id, message }, index) => (
        <Finding key={index} tone="danger" title={node_id ? `${title(node_id)}: ${message}` : message} />
      ))}
      {!errors.length && (
        <Finding
          tone="success"
          title={`It is valid${rules.length + cases.length ? "" : ". There are no rules or cases"}`}
        />
      )}
      {rules.map((result, index) => (
        <RuleFinding key={index} result={result} />
      ))}
      {cases.map(({ name, passed, reason }, index) => (
        <Finding
          key={index}
          tone={passed ? "success" : "danger"}
          title={`${name} ${passed ? "passes" : "fails"}`}
        >
          {reason && <p className="small">{reason}</p>}
        </Finding>
      ))}
    </>
  );
}
