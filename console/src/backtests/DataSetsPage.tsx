import "@/history/publish/publish.css";
import { useQuery } from "@tanstack/react-query";
import { FileSpreadsheet, Trash2 } from "lucide-react";
import { useState } from "react";
import { Link, useSearchParams } from "react-router";
import { allPages, api, mainOf, queryClient, useCan, type Schemas } from "@/api";
import { useWorkflow } from "@/app/WorkflowLayout";
import { backtestQuery } from "@/history/publish/foresight";
import { Button, Confirm, count, Empty, IconButton, Loaded, Table } from "@/ui";
import { DataSetDialog, NO_CHOICES } from "./DataSetDialog";
import { DataSetReport, versionsOf } from "./DataSetReport";

type Summary = Schemas["BacktestSummary"];

export default function DataSetsPage() {
  const { id, archived_at } = useWorkflow();
  const canEdit = useCan("editor") && !archived_at;
  const [params, setParams] = useSearchParams();
  const shown = params.get("backtest") ?? undefined;
  const backtest = useQuery(backtestQuery(shown));
  const queryKey = ["backtests", mainOf(id)];
  const listed = useQuery({
    queryKey: [...queryKey, backtest.data?.status],
    queryFn: () =>
      allPages((cursor) =>
        api.GET("/workflows/{workflow_id}/backtests", {
          params: { path: { workflow_id: mainOf(id) }, query: { cursor } },
        }),
      ),
    select: (all) => all.filter((each) => each.compare_to != null && each.workflow_id === id),
  });
  // Kept here, so that the same file can be tried in another way without choosing all again.
  const [choices, setChoices] = useState(NO_CHOICES);
  const [isOpen, setOpen] = useState(false);
  const [doomed, setDoomed] = useState<Summary>();

  async function remove(backtest_id: string) {
    await api.DELETE("/backtests/{backtest_id}", { params: { path: { backtest_id } } });
    if (backtest_id === shown) setParams({});
    await queryClient.invalidateQueries({ queryKey });
  }
  const empty = (
    <Empty icon={FileSpreadsheet} title="No data set has been tried">
      A file needs a row for each case, and a column for each input.
    </Empty>
  );
  return (
    <div className="page">
      <div className="row wrap">
        <p className="grow muted">
          Take a file of past cases through two versions, and see what would change. Nothing is called.
        </p>
        {canEdit && (
          <Button variant="primary" icon={FileSpreadsheet} onClick={() => setOpen(true)}>
            Try a data set
          </Button>
        )}
      </div>
      {shown && (
        <Loaded query={backtest}>{(found) => <DataSetReport key={found.id} backtest={found} />}</Loaded>
      )}
      <h2>Data sets tried</h2>
      <Loaded query={listed}>
        {(rows) => (
          <Table
            label="Data sets tried"
            rows={rows}
            rowKey={(each) => each.id}
            empty={empty}
            columns={[
              {
                header: "Backtest",
                cell: (each) => <Link to={`?backtest=${each.id}`}>{versionsOf(each).title}</Link>,
              },
              { header: "Size", cell: (each) => count(each.total, "row") },
              {
                header: "Changed",
                cell: (each) =>
                  each.status === "finished" ? each.changed.toLocaleString("en") : each.status,
              },
              {
                header: "Actions",
                actions: true,
                cell: (each) =>
                  canEdit && (
                    <IconButton
                      icon={Trash2}
                      size="small"
                      label={`Delete ${versionsOf(each).title}`}
                      onClick={() => setDoomed(each)}
                    />
                  ),
              },
            ]}
          />
        )}
      </Loaded>
      {isOpen && (
        <DataSetDialog
          choices={choices}
          onChange={setChoices}
          onStarted={(started) => setParams({ backtest: started })}
          onClose={() => setOpen(false)}
        />
      )}
      {doomed && (
        <Confirm
          title="Delete this backtest?"
          action="Delete"
          onSubmit={() => remove(doomed.id)}
          onClose={() => setDoomed(undefined)}
        >
          Its {count(doomed.total, "row")} and their results are deleted for good.
        </Confirm>
      )}
    </div>
  );
}
