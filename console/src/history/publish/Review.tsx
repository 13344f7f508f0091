import "../history.css";
import "./publish.css";
import { useMutation, useQuery, type UseQueryResult } from "@tanstack/react-query";
import { GitCompareArrows, Rocket } from "lucide-react";
import { useState } from "react";
import { api, data, messageOf, refreshWorkflow, workflowQuery, type Schemas } from "@/api";
import { Button, Checkbox, count, Dialog, Input, Loaded, Notice, toast } from "@/ui";
import { ChangeList } from "../ChangeList";
import { comparisonQuery } from "../comparison";
import { titlesOf } from "../wording";
import { Backtest } from "./Backtest";
import { Callers } from "./Callers";
import { Awaited, Card } from "./Findings";
import { refreshChecks, reportQuery, reviewedPublicationsQuery } from "./foresight";
import { Gate } from "./Gate";
import { Proofs } from "./Proofs";
import { SubjectContext, useSubject } from "./subject";

interface ReviewProps {
  workflowId: string;
  version: number;
  canEdit: boolean;
  onClose: () => void;
}

/** All that is known of a version before it goes live, and the button that makes it so. */
export function Review({ workflowId, version, canEdit, onClose }: ReviewProps) {
  // Read anew, as a colleague may have published since the page loaded.
  const workflow = useQuery({ ...workflowQuery(workflowId, version), refetchOnMount: "always" });
  const report = useQuery(reportQuery(workflowId, version));
  const publications = useQuery(reviewedPublicationsQuery(workflowId));
  const replaced = publications.data?.at(-1);
  const wasLive = publications.data?.some((each) => each.version === version) ?? false;
  const lacks = report.data?.lacks;
  const [reason, setReason] = useState("");
  const [force, setForce] = useState(false);
  const publish = useMutation({
    mutationFn: () =>
      data(
        api.POST("/workflows/{workflow_id}/publish", {
          params: { path: { workflow_id: workflowId } },
          body: {
            version,
            reason: reason || undefined,
            force,
            renew_pins: replaced?.version === version,
            replaces: replaced?.number ?? 0,
          },
        }),
      ),
    onSuccess() {
      onClose();
      toast.success(`Version ${version} is live`);
      return refreshWorkflow(workflowId);
    },
    onError() {
      setForce(false);
      void refreshChecks(workflowId);
      void refreshWorkflow(workflowId);
    },
  });

  const failure = publish.error ?? publications.error;
  const footer = canEdit && (
    <>
      {failure && <Notice tone="danger">{messageOf(failure)}</Notice>}
      {lacks && (
        <Checkbox
          label="Drop the live changes"
          checked={force}
          onChange={({ target }) => setForce(target.checked)}
        />
      )}
      <Input
        className="review-reason"
        aria-label="Reason"
        placeholder="Why it is published (optional)"
        value={reason}
        onChange={(event) => setReason(event.target.value)}
      />
      <Button onClick={onClose}>Cancel</Button>
      <Button
        variant="primary"
        icon={Rocket}
        disabled={!report.data?.passed || !publications.data || (!!lacks && !force)}
        busy={publish.isPending}
        onClick={() => publish.mutate()}
      >
        Publish version {version}
      </Button>
    </>
  );
  return (
    <Dialog
      wide
      title={`${canEdit ? "Publish" : "Checks of"} version ${version}`}
      footer={footer}
      onClose={onClose}
    >
      <Loaded query={workflow}>
        {({ canvas, published_version: live, diagnostics }) => (
          <SubjectContext value={{ workflowId, version, live, canvas, canEdit, title: titlesOf(canvas) }}>
            <Verdict report={report} wasLive={wasLive} />
            <div className="review review-all">
              <div className="stack">
                <Changes />
                <Gate />
                <Callers callers={report.data?.callers ?? []} />
              </div>
              {!errorsIn(report.data?.diagnostics ?? diagnostics).length && (
                <div className="stack">
                  {canEdit && <Backtest />}
                  <Proofs />
                </div>
              )}
            </div>
          </SubjectContext>
        )}
      </Loaded>
    </Dialog>
  );
}

const errorsIn = (diagnostics: Schemas["Diagnostic"][]) =>
  diagnostics.filter(({ severity }) => severity === "error");

function Verdict({ report, wasLive }: { report: UseQueryResult<Schemas["CheckReport"]>; wasLive: boolean }) {
  const { version, live, title } = useSubject();
  if (report.isPending)
    return (
      <Notice title="Checking this version…">Validating it, proving its rules and trying its cases.</Notice>
    );
  return (
    <Awaited query={report} doing="Checking…">
      {({ passed, diagnostics, rules, cases, lacks }) => {
        const errors = errorsIn(diagnostics);
        if (errors.length) {
          return (
            <Notice tone="danger" title={`It cannot be published: it has ${count(errors.length, "error")}`}>
              <ul>
                {errors.map(({ node_id, message, remedy }, index) => (
                  <li key={index}>
                    {node_id && `${title(node_id)}: `}
                    {message} <span className="muted">{remedy}</span>
                  </li>
                ))}
              </ul>
            </Notice>
          );
        }
        const tally = [
          rules.length > 0 &&
            `${rules.filter(({ verdict }) => verdict === "holds").length} of ${count(rules.length, "rule")} proved.`,
          cases.length > 0 &&
            `${cases.filter((each) => each.passed).length} of ${count(cases.length, "case")} passed.`,
        ].filter(Boolean);
        if (!passed)
          return (
            <Notice tone="danger" title="It cannot be published yet">
              {tally.join(" ")}
            </Notice>
          );
        if (lacks)
          return (
            <Notice tone="warning" title={`It lacks changes that are live in version ${lacks.to_version}`}>
              {lacks.summary} Make them in a new version, or confirm below that they are to be dropped.
            </Notice>
          );
        const rollback =
          wasLive && live !== version && "Its sub-workflows go back to the versions that it had.";
        const effect =
          live === version
            ? "It is live already. Publishing again takes up the changes to its sub-workflows."
            : `New runs will get it${live ? ` instead of version ${live}` : ", and later edits will not reach them"}.`;
        return (
          <Notice tone="success" title="Ready to publish">
            {["It is valid.", ...tally, effect, rollback].filter(Boolean).join(" ")}
          </Notice>
        );
      }}
    </Awaited>
  );
}

function Changes() {
  const { workflowId, version, live, canvas } = useSubject();
  const comparison = useQuery({ ...comparisonQuery(workflowId, live ?? 0, version), enabled: live !== null });
  const about = live ? `From live version ${live} to version ${version}.` : "Nothing has been published yet.";
  return (
    <Card icon={GitCompareArrows} title="What changes" about={about}>
      {live ? (
        <Awaited query={comparison} doing="Comparing…">
          {(found) => (
            <div className="review-changes" role="region" aria-label="List of changes" tabIndex={0}>
              <ChangeList comparison={found} />
            </div>
          )}
        </Awaited>
      ) : (
        <p>
          All of it goes live: {count(canvas.nodes?.length ?? 0, "node")} and{" "}
          {count(canvas.edges?.length ?? 0, "edge")}.
        </p>
      )}
    </Card>
  );
}
