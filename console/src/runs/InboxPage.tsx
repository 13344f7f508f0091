import { useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { Inbox } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router";
import { api, data, useCan, workflowQuery, type Schemas } from "@/api";
import { Button, Empty, Loaded, Page, Segmented } from "@/ui";
import { nameOfRun } from "./status";
import { WaitList } from "./WaitList";

const PAGE = 25;
const REFRESH_MILLISECONDS = 5000;

export default function InboxPage() {
  const mayAnswer = useCan("runner");
  const [whose, setWhose] = useState<"mine" | "all">(mayAnswer ? "mine" : "all");
  const waits = useInfiniteQuery({
    queryKey: ["waits", whose],
    initialPageParam: undefined as string | undefined,
    queryFn: ({ pageParam: cursor }) =>
      data(api.GET("/waits", { params: { query: { mine: whose === "mine", cursor, limit: PAGE } } })),
    getNextPageParam: (page) => page.next_cursor,
    refetchInterval: REFRESH_MILLISECONDS,
    gcTime: 0, // or an earlier visit's cards would stay
  });
  const filter = mayAnswer && (
    <Segmented
      label="Whose"
      value={whose}
      onChange={setWhose}
      options={[
        { value: "mine", label: "For me" },
        { value: "all", label: "For anyone" },
      ]}
    />
  );
  return (
    <Page title="Inbox" description="Approvals and forms that runs are waiting for." actions={filter}>
      <Loaded query={waits}>
        {({ pages }) => (
          <WaitList
            key={whose}
            mayClear
            waits={pages.flatMap(({ items }) => items)}
            source={(wait) => <Source wait={wait} />}
            empty={
              <div className="card">
                <Empty
                  icon={Inbox}
                  title={whose === "mine" ? "Nothing is waiting for you" : "Nothing is waiting"}
                >
                  When a run needs an approval or a form, it appears here.
                </Empty>
              </div>
            }
          />
        )}
      </Loaded>
      {waits.hasNextPage && (
        <div>
          <Button busy={waits.isFetchingNextPage} onClick={() => waits.fetchNextPage()}>
            Show more
          </Button>
        </div>
      )}
    </Page>
  );
}

function Source({ wait }: { wait: Schemas["Wait"] }) {
  const name = useQuery({ ...workflowQuery(wait.workflow_id), staleTime: 60_000 }).data?.canvas.name;
  return (
    <p className="row small">
      <span className="grow truncate muted strong">{name || wait.workflow_id}</span>
      <Link to={`/runs/${wait.run_id}`} className="truncate">
        {nameOfRun({ id: wait.run_id, reference: wait.reference })}
      </Link>
    </p>
  );
}
