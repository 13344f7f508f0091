import "../history.css";
import "./publish.css";
import { useMutation, useQuery } from "@tanstack/react-query";
import { Rocket } from "lucide-react";
import { useState } from "react";
import { api, data, messageOf, refreshWorkflow, workflowQuery, type Schemas } from "@/api";
import { isShare, shareOf, trialInWords, type Audience } from "@/rollouts/wording";
import { Button, ButtonLink, Checkbox, Dialog, Input, Loaded, Notice, Select, Time, toast } from "@/ui";
import { comparisonQuery } from "../comparison";
import { titlesOf } from "../wording";
import { Backtest } from "./Backtest";
import { Callers } from "./Callers";
import { Changes, repinned } from "./Changes";
import { refreshChecks, reportQuery, reviewedPublicationsQuery } from "./foresight";
import { Gate } from "./Gate";
import { Proofs } from "./Proofs";
import { SubjectContext, useSubject } from "./subject";
import { errorsIn, Verdict } from "./Verdict";

interface ReviewProps {
  workflowId: string;
  version: number;
  canEdit: boolean;
  /** Who gets it, at first. */
  audience?: Audience;
  onClose: () => void;
}

/** All that is known of a version before it goes live, and the button that makes it so. */
export function Review({ workflowId, version, canEdit, audience: offered = "all", onClose }: ReviewProps) {
  // Read anew, as a colleague may have published since the page loaded.
  const workflow = useQuery({ ...workflowQuery(workflowId, version), refetchOnMount: "always" });
  const report = useQuery(reportQuery(workflowId, version));
  const publications = useQuery(reviewedPublicationsQuery(workflowId));
  const replaced = publications.data?.at(-1);
  const live = replaced?.version ?? null;
  const comparison = useQuery({
    ...comparisonQuery(workflowId, live ?? 0, version),
    enabled: live !== null,
    placeholderData: undefined,
  });
  const [reason, setReason] = useState("");
  const [isConfirmed, setConfirmed] = useState(false);
  const [chosen, setChosen] = useState(offered);
  const [percent, setPercent] = useState("10");

  const canTry = live !== null && live !== version;
  const audience = canTry ? chosen : "all";
  const trial = { shadow: audience === "shadow", share: audience === "canary" ? shareOf(percent) : 0 };
  const lacks = report.data?.lacks;
  const goesBack = audience === "all" && live !== null && live > version;
  const confirmation = lacks ? "Drop the live changes" : goesBack && `Replace the newer version ${live}`;

  const publish = useMutation({
    mutationFn: () =>
      data(
        api.POST("/workflows/{workflow_id}/publish", {
          params: { path: { workflow_id: workflowId } },
          body: {
            version,
            reason: reason || undefined,
            force: !!lacks && isConfirmed,
            renew_pins: live === version,
            replaces: replaced?.number ?? 0,
            pins: report.data?.pins,
            shadow: trial.shadow,
            share: trial.share || undefined,
          },
        }),
      ),
    onSuccess() {
      onClose();
      toast.success(`Version ${version} is ${audience === "all" ? "live" : trialInWords(trial)}`);
      return refreshWorkflow(workflowId);
    },
    onError() {
      setConfirmed(false);
      void refreshChecks(workflowId);
      void refreshWorkflow(workflowId);
    },
  });

  const failure = publish.error ?? publications.error;
  const isReady = report.data?.passed && !report.data.needs_approval && publications.data;
  const footer = canEdit && (
    <>
      {failure && <Notice tone="danger">{messageOf(failure)}</Notice>}
      {confirmation && (
        <Checkbox
          label={confirmation}
          checked={isConfirmed}
          onChange={({ target }) => setConfirmed(target.checked)}
        />
      )}
      {canTry && (
        <Select
          className="review-audience"
          aria-label="Who gets it"
          value={audience}
          onChange={({ target }) => setChosen(target.value as Audience)}
        >
          <option value="all">Every run</option>
          <option value="canary">Some runs: a canary</option>
          <option value="shadow">No run: a shadow</option>
        </Select>
      )}
      {audience === "canary" && (
        <label className="row">
          <Input
            type="number"
            step="any"
            aria-invalid={!isShare(percent)}
            value={percent}
            onChange={({ target }) => setPercent(target.value)}
          />
          % of the runs{!isShare(percent) && " (above 0, below 100)"}
        </label>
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
        disabled={
          !isReady || (!!confirmation && !isConfirmed) || (audience === "canary" && !isShare(percent))
        }
        busy={publish.isPending}
        onClick={() => publish.mutate()}
      >
        {audience === "all" ? `Publish version ${version}` : `Start the ${audience}`}
      </Button>
    </>
  );
  const pins = repinned(replaced?.pins, report.data?.pins);
  return (
    <Dialog
      wide
      title={`${canEdit ? "Publish" : "Checks of"} version ${version}`}
      footer={footer}
      onClose={onClose}
    >
      <Loaded query={workflow}>
        {({ canvas, diagnostics, rollout }) => (
          <SubjectContext value={{ workflowId, version, live, canvas, canEdit, title: titlesOf(canvas) }}>
            <Verdict report={report}>
              {(found, tally) => (
                <Outlook
                  report={found}
                  tally={tally}
                  replaced={replaced}
                  audience={audience}
                  onLeave={onClose}
                />
              )}
            </Verdict>
            {rollout && (rollout.version !== version || audience === "all") && (
              <Notice tone="warning" title={`Version ${rollout.version} is ${trialInWords(rollout)}`}>
                {rollout.started_by} started that.{" "}
                {audience === "all" ? "Publishing ends it." : "Promote it or stop it first."}
              </Notice>
            )}
            <div className="review review-all">
              <div className="stack">
                {publications.data && (
                  <Changes
                    about={
                      live
                        ? `From live version ${live} to version ${version}.`
                        : "Nothing has been published yet."
                    }
                    comparison={live ? comparison : undefined}
                    pins={pins}
                  />
                )}
                <Gate />
                <Callers callers={report.data?.callers ?? []} />
              </div>
              {!errorsIn(report.data?.diagnostics ?? diagnostics).length && (
                <div className="stack">
                  {canEdit && <Backtest />}
                  {publications.data && <Proofs />}
                </div>
              )}
            </div>
          </SubjectContext>
        )}
      </Loaded>
    </Dialog>
  );
}

interface OutlookProps {
  report: Schemas["CheckReport"];
  tally: string;
  replaced?: Schemas["Publication"];
  audience: Audience;
  onLeave: () => void;
}

/** What publishing would do, for a version that passes its checks. */
function Outlook({
  report: { lacks, needs_approval, pins },
  tally,
  replaced,
  audience,
  onLeave,
}: OutlookProps) {
  const { workflowId, version, live } = useSubject();
  const whose = replaced && (
    <>
      {replaced.published_by} published version {live} on <Time exact value={replaced.published_at} />
      {replaced.reason ? `: “${replaced.reason}”.` : "."}
    </>
  );
  if (needs_approval) {
    const link = (
      <ButtonLink size="small" to={`/workflows/${workflowId}/reviews`} onClick={onLeave}>
        Go to the reviews
      </ButtonLink>
    );
    return (
      <Notice tone="warning" title="It needs an approval" action={link}>
        {tally} Someone other than its authors must approve it before it goes live.
      </Notice>
    );
  }
  if (lacks)
    return (
      <Notice tone="warning" title={`It lacks changes that are live in version ${lacks.to_version}`}>
        {whose} {lacks.summary} Make them in a new version, or confirm below that they are to be dropped.
      </Notice>
    );
  if (audience === "all" && live !== null && live > version)
    return (
      <Notice tone="warning" title={`It would replace a newer version, ${live}`}>
        {whose} {tally} Confirm below that you mean to go back.
      </Notice>
    );
  const again = repinned(replaced?.pins, pins).length
    ? "Publishing again takes up the changes listed below."
    : "Publishing again changes nothing.";
  const effects = {
    all:
      live === version
        ? `It is live already. ${again}`
        : `New runs will get it${live ? ` instead of version ${live}` : ", and later edits will not reach them"}.`,
    canary: `It will answer its share of the runs, and make real calls. Version ${live} answers the rest.`,
    shadow: `Version ${live} will still answer every run, and each is then replayed on this one.`,
  };
  return (
    <Notice tone="success" title="Ready to publish">
      {tally} {effects[audience]} {whose && <p className="muted">{whose}</p>}
    </Notice>
  );
}
