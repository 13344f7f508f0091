import { useQuery } from "@tanstack/react-query";
import { Pencil, Plus, ShieldCheck, Trash2 } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { Schemas } from "@/api";
import { Button, Confirm, IconButton } from "@/ui";
import { inWords } from "../wording";
import { CaseDialog } from "./CaseDialog";
import { CheckHistory } from "./CheckHistory";
import { Awaited, Card, Finding, Values } from "./Findings";
import { changeChecks, checksQuery, replaced, reportQuery, resultOf } from "./foresight";
import { RuleDialog } from "./RuleDialog";
import { useSubject } from "./subject";
import { Witness } from "./Witness";

type Rule = Schemas["Rule"];
type Case = Schemas["Case"];

/** The rules and cases that publishing requires, each with how this version does. */
export function Gate() {
  const { workflowId, version, canvas, canEdit } = useSubject();
  const checks = useQuery(checksQuery(workflowId));
  const report = useQuery(reportQuery(workflowId, version));
  const [dialog, setDialog] = useState<ReactNode>();
  const close = () => setDialog(undefined);

  const editRule = (kept?: Rule) => setDialog(<RuleDialog kept={kept} onClose={close} />);
  const editCase = (kept?: Case) =>
    setDialog(<CaseDialog workflowId={workflowId} canvas={canvas} kept={kept} onClose={close} />);
  const controls = (name: string, edit: () => void, removal: Parameters<typeof changeChecks>[1]) => {
    const confirm = (
      <Confirm
        title={`Remove “${name}”?`}
        action="Remove"
        onSubmit={() => changeChecks(workflowId, removal)}
        onClose={close}
      >
        Publishing will no longer require it, of this version or any other. If it guards the live version,
        only an admin can remove it.
      </Confirm>
    );
    return (
      canEdit && (
        <div className="review-controls">
          <IconButton icon={Pencil} size="small" label={`Edit ${name}`} onClick={edit} />
          <IconButton
            icon={Trash2}
            size="small"
            label={`Remove ${name}`}
            onClick={() => setDialog(confirm)}
          />
        </div>
      )
    );
  };

  return (
    <Card
      icon={ShieldCheck}
      title="Rules and cases"
      about="No version is published unless every rule holds and every case passes."
    >
      <Awaited query={checks} doing="Loading…">
        {({ rules, cases }) => (
          <>
            {!rules.length && !cases.length && (
              <p className="muted">
                None yet. A rule is proved for every input, such as “no payment without approval”. A case is
                one input with the result that you expect.
              </p>
            )}
            {rules.map((rule, index) => (
              <RuleFinding
                key={index}
                rule={rule}
                result={resultOf(rule, rules, report.data?.rules)}
                isPending={report.isPending}
                aside={controls(
                  rule.name,
                  () => editRule(rule),
                  (kept) => ({ rules: replaced(kept.rules, rule, undefined) }),
                )}
              />
            ))}
            {cases.map((each, index) => (
              <CaseFinding
                key={index}
                kept={each}
                result={resultOf(each, cases, report.data?.cases)}
                isPending={report.isPending}
                aside={controls(
                  each.name,
                  () => editCase(each),
                  (kept) => ({ cases: replaced(kept.cases, each, undefined) }),
                )}
              />
            ))}
          </>
        )}
      </Awaited>
      {canEdit && (
        <div className="row">
          <Button size="small" icon={Plus} onClick={() => editRule()}>
            Add a rule
          </Button>
          <Button size="small" icon={Plus} onClick={() => editCase()}>
            Add a case
          </Button>
        </div>
      )}
      <CheckHistory />
      {dialog}
    </Card>
  );
}

interface Judged<Result> {
  /** There is none for a version that is invalid. */
  result: Result | undefined;
  isPending?: boolean;
  aside?: ReactNode;
}

const heading = (name: string, verdict: string) => (
  <>
    {name} <span className="review-verdict">{verdict}</span>
  </>
);

function demandOf(rule: Rule, title: (id: string) => string): string {
  const { requires, monotonic, ignores } = rule;
  if (requires)
    return `${title(rule.node_id ?? "")} runs only after ${title(requires.node_id)} gives “${requires.outcome}”.`;
  if (monotonic)
    return `As ${monotonic.input} rises, ${monotonic.output} ${monotonic.direction.replace("_", " ")}.`;
  if (ignores) return `Nothing depends on ${ignores.join(" or ")}.`;
  return rule.never_fails ? "No run fails." : `Always: ${inWords(rule.always)}`;
}

export function RuleFinding({
  rule,
  result,
  isPending,
  aside,
}: Judged<Schemas["RuleResult"]> & { rule?: Rule }) {
  const { title } = useSubject();
  const verdicts: Record<string, string> = {
    holds: "holds",
    broken: "is broken",
    vacuous: "can never apply",
    unknown: "could not be proved",
  };
  const tone = result
    ? result.verdict === "holds"
      ? "success"
      : "danger"
    : isPending
      ? undefined
      : "neutral";
  return (
    <Finding
      tone={tone}
      title={heading((rule ?? result)?.name ?? "", verdicts[result?.verdict ?? ""] ?? "")}
      aside={aside}
    >
      {rule && <p className="muted small">{demandOf(rule, title)}</p>}
      {result?.reason && <p className="small">{result.reason}</p>}
      {result?.verdict === "broken" && <Witness witness={result} />}
      {result?.other_inputs && (
        <>
          <p className="muted small">Compared with:</p>
          <Witness witness={{ ...result, inputs: result.other_inputs, stand_ins: result.other_stand_ins }} />
        </>
      )}
    </Finding>
  );
}

function CaseFinding({ kept, result, isPending, aside }: Judged<Schemas["CaseResult"]> & { kept: Case }) {
  const tone = result ? (result.passed ? "success" : "danger") : isPending ? undefined : "neutral";
  return (
    <Finding
      tone={tone}
      title={heading(kept.name, result ? (result.passed ? "passes" : "fails") : "")}
      aside={aside}
    >
      {result?.reason && <p className="small">{result.reason}</p>}
      {result?.passed === false ? (
        <Witness witness={kept} />
      ) : (
        <Values label="Inputs" values={kept.inputs ?? {}} />
      )}
    </Finding>
  );
}
