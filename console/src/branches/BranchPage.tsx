import "@/history/history.css";
import "@/history/publish/publish.css";
import { useQuery } from "@tanstack/react-query";
import { GitPullRequest } from "lucide-react";
import { useNavigate } from "react-router";
import { mainOf, useCan, workflowQuery } from "@/api";
import { useWorkflow } from "@/app/WorkflowLayout";
import { compared } from "@/history/comparison";
import { Backtest } from "@/history/publish/Backtest";
import { Changes } from "@/history/publish/Changes";
import { reportQuery } from "@/history/publish/foresight";
import { Gate } from "@/history/publish/Gate";
import { Proofs } from "@/history/publish/Proofs";
import { SubjectContext } from "@/history/publish/subject";
import { errorsIn, Verdict } from "@/history/publish/Verdict";
import { fetchDiff } from "@/history/queries";
import { titlesOf } from "@/history/wording";
import { AskForReview } from "@/reviews/AskForReview";
import { requestPath, requestsQuery } from "@/reviews/queries";
import { ButtonLink, Notice } from "@/ui";
import { Behind, MergeButton } from "./Merging";
import { branchesQuery, pathOf } from "./queries";

/** What a branch would bring to the main line, and how it fares. */
export function BranchPage({ name }: { name: string }) {
  const framed = useWorkflow();
  const { id, version, canvas, diagnostics, archived_at } = useQuery(workflowQuery(framed.id)).data ?? framed;
  const navigate = useNavigate();
  const canEdit = useCan("editor") && !archived_at;
  const main = useQuery(workflowQuery(mainOf(id))).data;
  const branch = useQuery(branchesQuery(id)).data?.find((each) => each.name === name);
  const requests = useQuery(requestsQuery(id)).data;
  const request = requests?.find((each) => each.status === "open" && each.branch === name);
  const report = useQuery(reportQuery(id, version));
  const comparison = useQuery({
    queryKey: ["workflow", id, "unmerged", version],
    queryFn: async () => compared(id, await fetchDiff(id)),
  });
  const live = main?.published_version ?? null;
  return (
    <SubjectContext value={{ workflowId: id, version, live, canvas, canEdit, title: titlesOf(canvas) }}>
      <div className="page-header">
        <div className="grow">
          <h2>The branch {name}</h2>
          <p className="muted">It is held to the rules, cases and past runs of the main line.</p>
        </div>
        <div className="row wrap">
          {canEdit && comparison.data && (
            <MergeButton
              workflowId={id}
              branch={name}
              version={comparison.data.to}
              onMerged={() => navigate(request ? requestPath(id, request.number) : `${pathOf(id)}/history`)}
            />
          )}
          {request && (
            <ButtonLink variant="primary" icon={GitPullRequest} to={requestPath(id, request.number)}>
              Change request {request.number}
            </ButtonLink>
          )}
          {canEdit && requests && !request && (
            <AskForReview workflowId={id} branch={name} variant="primary" />
          )}
        </div>
      </div>
      {branch?.is_behind && <Behind workflowId={id} branch={name} canEdit={canEdit} />}
      <Verdict report={report}>
        {(_, tally) => (
          <Notice tone="success" title="It passes the checks">
            {tally}
          </Notice>
        )}
      </Verdict>
      <div className="review">
        <div className="stack">
          <Changes about="What a merge would bring to the main line." comparison={comparison} />
          <Gate />
        </div>
        {!errorsIn(report.data?.diagnostics ?? diagnostics).length && (
          <div className="stack">
            {canEdit && <Backtest />}
            {main && <Proofs />}
          </div>
        )}
      </div>
    </SubjectContext>
  );
}
