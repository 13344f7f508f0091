import "@/history/publish/publish.css";
import { useQuery } from "@tanstack/react-query";
import { Bird, ChartNoAxesColumn, GitCompareArrows } from "lucide-react";
import { useEffect, useState } from "react";
import { Link, useSearchParams } from "react-router";
import { api, data, refreshWorkflow, useCan, workflowQuery, type Schemas } from "@/api";
import { useWorkflow } from "@/app/WorkflowLayout";
import { Chart } from "@/backtests/Chart";
import { DifferingRuns, Shifts, Verdicts } from "@/backtests/Moves";
import { comparisonQuery } from "@/history/comparison";
import { Changes, repinned } from "@/history/publish/Changes";
import { Card } from "@/history/publish/Findings";
import { Review } from "@/history/publish/Review";
import { SubjectContext } from "@/history/publish/subject";
import { rolloutsQuery } from "@/history/queries";
import { titlesOf } from "@/history/wording";
import { Badge, Button, count, Empty, humanize, Loaded, Table, Time } from "@/ui";
import { Decisions } from "./Decisions";
import { percentOf, trialInWords, type Audience } from "./wording";

type Rollout = Schemas["Rollout"];
type Report = Schemas["RolloutReport"];

const REFRESH_MILLISECONDS = 3000;

export default function RolloutPage() {
  const { id } = useWorkflow();
  const rollouts = useQuery(rolloutsQuery(id));
  const asked = Number(useSearchParams()[0].get("number"));
  return (
    <div className="page">
      <Loaded query={rollouts}>
        {(all) => {
          const current = all.find(({ ended_at }) => !ended_at);
          const shown = all.find(({ number }) => number === asked) ?? current;
          return (
            <>
              {shown ? <Trial key={shown.number} rollout={shown} /> : <Start />}
              {all.some((each) => each !== shown) && <AllRollouts rollouts={all} />}
            </>
          );
        }}
      </Loaded>
    </div>
  );
}

function Start() {
  const framed = useWorkflow();
  const {
    id,
    version,
    published_version: live,
    archived_at,
  } = useQuery(workflowQuery(framed.id)).data ?? framed;
  const [started, setStarted] = useState<{ audience: Audience; version: number }>();
  const canStart = useCan("editor") && !archived_at && live !== null && live !== version;
  const actions = (["shadow", "canary"] as const).map((audience) => (
    <Button key={audience} onClick={() => setStarted({ audience, version })}>
      Try version {version} as a {audience}
    </Button>
  ));
  return (
    <div className="card">
      <Empty icon={Bird} title="No version is on trial" action={canStart && actions}>
        A shadow answers nothing, and is compared with the live version on every run. A canary answers a share
        of the runs. {live === null && "Publish a version first."}
        {live === version && "The latest version is live, so there is nothing newer to try."}
      </Empty>
      {started && <Review workflowId={id} canEdit {...started} onClose={() => setStarted(undefined)} />}
    </div>
  );
}

function Trial({ rollout }: { rollout: Rollout }) {
  const { id, archived_at } = useWorkflow();
  const canEdit = useCan("editor") && !archived_at;
  const { number, version, live_version: live } = rollout;
  const report = useQuery({
    queryKey: ["workflow", id, "rollout", number],
    queryFn: () =>
      data(
        api.GET("/workflows/{workflow_id}/rollout", {
          params: { path: { workflow_id: id }, query: { number } },
        }),
      ),
    refetchInterval: ({ state }) => (!state.data?.ended_at || state.data.pending > 0) && REFRESH_MILLISECONDS,
  });
  const comparison = useQuery(comparisonQuery(id, live, version));
  const canvas = comparison.data?.newer ?? {};
  const now = report.data ?? rollout; // a colleague may end it while it is watched
  const isNews = now.ended_at !== rollout.ended_at;
  useEffect(() => {
    if (isNews) void refreshWorkflow(id);
  }, [id, isNews]);
  return (
    <SubjectContext value={{ workflowId: id, version, live, canvas, canEdit, title: titlesOf(canvas) }}>
      <div className="page-header">
        <div className="grow">
          <h2>
            Version {version} {now.ended_at ? "was" : "is"} {trialInWords(now)}
          </h2>
          <p className="muted">
            Started by {now.started_by} on <Time exact value={now.started_at} />
            {now.reason && `: “${now.reason}”`}
          </p>
          {now.ended_at && (
            <p className="muted">
              {endOf(now)} by {now.ended_by} on <Time exact value={now.ended_at} />
              {now.end_reason && `: “${now.end_reason}”`}
            </p>
          )}
        </div>
        {canEdit && !now.ended_at && <Decisions rollout={now} />}
      </div>
      <Loaded query={report}>
        {(found) => (
          <div className="review">
            <div className="stack">
              <Sides report={found} />
              <Changes
                about={`From version ${live} to version ${version}.`}
                comparison={comparison}
                pins={repinned(found.live_pins, found.pins)}
              />
            </div>
            <Card
              icon={GitCompareArrows}
              title="Run by run"
              about="Each run is replayed on the version that did not answer it. Nothing is called."
            >
              <p className="backtest-headline">
                {found.compared
                  ? `${found.changed.toLocaleString("en")} of ${count(found.compared, "run")} ended differently`
                  : "No run has been compared yet"}
              </p>
              <Verdicts counts={found} pending={found.pending} />
              {found.pending > 0 && (
                <p className="muted small">{count(found.pending, "run")} still to compare.</p>
              )}
              <Shifts shifts={found.shifts} unit="run" />
              <DifferingRuns runs={found.runs} hasMore={!!found.next_cursor} title={titlesOf(canvas)} />
            </Card>
          </div>
        )}
      </Loaded>
    </SubjectContext>
  );
}

/** By shares, as a canary answers fewer runs than the live version. */
function Sides({ report: { live, candidate, shadow } }: { report: Report }) {
  const sides = [live, candidate];
  const row = (name: string, of: (side: Report["live"]) => number | undefined) => ({
    name,
    bars: sides.map((side) => {
      const [number, share] = [of(side) ?? 0, side.runs ? (of(side) ?? 0) / side.runs : 0];
      return { size: share, text: `${number.toLocaleString("en")} (${percentOf(share)})` };
    }),
  });
  const outcomes = Object.keys({ ...live.outcomes, ...candidate.outcomes });
  const heading = (role: string, { version, runs = 0 }: Report["live"]) =>
    `${role}, version ${version}: ${count(runs, "run")}`;
  return (
    <Card
      icon={ChartNoAxesColumn}
      title="Side by side"
      about={
        shadow ? "How the runs ended, and how they would have." : "How the runs that each answered ended."
      }
    >
      <Chart
        label="Outcomes of each version"
        heading="Outcome"
        series={[heading("Live", live), heading(shadow ? "Shadow" : "Canary", candidate)]}
        rows={[
          ...outcomes.map((name) => row(name, (side) => side.outcomes?.[name])),
          row("Failed", (side) => side.failures),
        ]}
      />
    </Card>
  );
}

const ENDINGS: Partial<Record<string, string>> = {
  withdrawn: "Stopped",
  adjusted: "Given another share",
  superseded: "Ended by a publication",
};

const endOf = ({ ended_as }: Rollout) => ENDINGS[ended_as ?? ""] ?? humanize(ended_as ?? "");

function AllRollouts({ rollouts }: { rollouts: Rollout[] }) {
  return (
    <>
      <h2>All rollouts</h2>
      <Table
        label="All rollouts"
        rows={rollouts.toReversed()}
        rowKey={({ number }) => number}
        columns={[
          {
            header: "Rollout",
            cell: (each) => (
              <Link to={`?number=${each.number}`}>
                Version {each.version} as {trialInWords(each)}
              </Link>
            ),
          },
          { header: "Started", secondary: true, cell: (each) => <Time exact value={each.started_at} /> },
          { header: "By", secondary: true, cell: (each) => each.started_by },
          {
            header: "End",
            cell: (each) => (each.ended_at ? endOf(each) : <Badge tone="accent">Under way</Badge>),
          },
        ]}
      />
    </>
  );
}
