import "./runs.css";
import { keepPreviousData, useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { CirclePlay, SearchX } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router";
import { api, data, type Schemas } from "@/api";
import { HeaderActions, useWorkflow } from "@/app/WorkflowLayout";
import { statisticsQuery } from "@/tables/queries";
import { RuleCounts } from "@/tables/RuleCounts";
import {
  Badge,
  Button,
  Empty,
  humanize,
  Loaded,
  SearchInput,
  Select,
  Table,
  Time,
  useSettled,
  type Column,
} from "@/ui";
import { RunButton } from "./RunButton";
import { lasted, nameOfRun, StatusBadge } from "./status";

const STATUSES = ["queued", "running", "waiting", "paused", "succeeded", "failed", "cancelled"] as const;
const PAGE = 50;
const REFRESH_MILLISECONDS = 4000;

const COLUMNS: Column<Schemas["Run"]>[] = [
  {
    header: "Run",
    cell: (run) => (
      <span className="row wrap">
        <Link to={`/runs/${run.id}`}>{nameOfRun(run)}</Link>
        {run.dry_run && <Badge>Dry run</Badge>}
      </span>
    ),
  },
  { header: "Status", cell: (run) => <StatusBadge status={run.status} /> },
  {
    header: "Result",
    secondary: true,
    cell: (run) => (
      <div className="truncate run-result">{run.error?.message ?? run.outcome ?? run.waiting[0]?.prompt}</div>
    ),
  },
  { header: "Version", secondary: true, cell: (run) => run.version },
  {
    header: "By",
    secondary: true,
    cell: (run) => (run.trigger === "manual" ? run.started_by : humanize(run.trigger)),
  },
  { header: "Started", cell: (run) => <Time value={run.started_at} /> },
  { header: "Took", secondary: true, cell: lasted },
];

export default function RunsPage() {
  const workflow = useWorkflow();
  const [status, setStatus] = useState<(typeof STATUSES)[number]>();
  const [typed, setTyped] = useState("");
  const reference = useSettled(typed.trim(), 250) || undefined;
  const runs = useInfiniteQuery({
    queryKey: ["runs", workflow.id, status, reference],
    initialPageParam: undefined as string | undefined,
    queryFn: ({ pageParam: cursor }) =>
      data(
        api.GET("/workflows/{workflow_id}/runs", {
          params: { path: { workflow_id: workflow.id }, query: { status, reference, cursor, limit: PAGE } },
        }),
      ),
    getNextPageParam: (page) => page.next_cursor,
    placeholderData: keepPreviousData,
    refetchInterval: REFRESH_MILLISECONDS,
  });

  const statistics = useQuery({
    ...statisticsQuery(workflow.id),
    // It reads every run, so it is asked only where there can be rules.
    enabled: !!workflow.canvas.nodes?.some(({ type }) => /^(decision_table|sub_workflow|dmn)/.test(type)),
  });

  const empty =
    status || reference ? (
      <Empty icon={SearchX} title="No run matches">
        A reference must match in full.
      </Empty>
    ) : (
      <Empty
        icon={CirclePlay}
        title="It has not run yet"
        action={<RunButton workflow={workflow}>Start the first run</RunButton>}
      >
        Every run is listed here, whether a person, a program or a trigger starts it.
      </Empty>
    );
  return (
    <div className="page">
      <HeaderActions>
        <RunButton workflow={workflow} variant="primary" />
      </HeaderActions>
      <div className="row run-filters">
        <SearchInput
          label="Find by reference"
          maxLength={255}
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
        />
        <Select
          aria-label="Status"
          value={status ?? ""}
          onChange={({ target }) => setStatus(STATUSES.find((each) => each === target.value))}
        >
          <option value="">Any status</option>
          {STATUSES.map((each) => (
            <option key={each} value={each}>
              {humanize(each)}
            </option>
          ))}
        </Select>
      </div>
      <RuleCounts
        summary="How often each rule fired"
        rules={statistics.data?.rules ?? []}
        counts={[["Fired", (rule) => rule.fired]]}
      />
      <Loaded query={runs}>
        {({ pages }) => (
          <Table
            key={JSON.stringify([status, reference, runs.isPlaceholderData])}
            label="Runs"
            columns={COLUMNS}
            rows={pages.flatMap(({ items }) => items)}
            rowKey={({ id }) => id}
            empty={empty}
          />
        )}
      </Loaded>
      {runs.hasNextPage && (
        <div>
          <Button busy={runs.isFetchingNextPage} onClick={() => runs.fetchNextPage()}>
            Show earlier runs
          </Button>
        </div>
      )}
    </div>
  );
}
