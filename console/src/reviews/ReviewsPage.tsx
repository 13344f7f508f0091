import { useQuery } from "@tanstack/react-query";
import { GitBranch, GitPullRequest, Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { Link, useSearchParams } from "react-router";
import { api, branchOf, lineOf, queryClient, refreshWorkflow, useCan, type Schemas } from "@/api";
import { useWorkflow } from "@/app/WorkflowLayout";
import { NewBranchDialog } from "@/branches/BranchMenu";
import { BranchPage } from "@/branches/BranchPage";
import { branchesQuery, pathOf } from "@/branches/queries";
import { Badge, Button, Confirm, Empty, FormDialog, IconButton, Loaded, Notice, Table, Time } from "@/ui";
import { AskForReview } from "./AskForReview";
import { ChangeRequestPage, StatusBadge } from "./ChangeRequestPage";
import { policyQuery, requestPath, requestsQuery } from "./queries";

export default function ReviewsPage() {
  const { id, archived_at } = useWorkflow();
  const canEdit = useCan("editor") && !archived_at;
  const branch = branchOf(id);
  const number = Number(useSearchParams()[0].get("request"));
  return (
    <div className="page" key={number}>
      {branch ? (
        <BranchPage name={branch} />
      ) : number ? (
        <ChangeRequestPage number={number} />
      ) : (
        <>
          <Policy id={id} />
          <Requests id={id} canEdit={canEdit} />
          <Branches id={id} canEdit={canEdit} />
        </>
      )}
    </div>
  );
}

interface ListProps {
  id: string;
  canEdit: boolean;
}

function Policy({ id }: { id: string }) {
  const policy = useQuery(policyQuery(id));
  const isAdmin = useCan("admin");
  const [wanted, setWanted] = useState<boolean>();
  const verb = (requires: boolean) => (requires ? "Require an approval" : "Stop requiring an approval");
  const meaning = (requires: boolean) =>
    requires
      ? "Nothing new goes live until someone other than its authors has approved it. That binds admins too."
      : "Any editor can publish without a review.";
  async function save(require_approval: boolean) {
    await api.PUT("/workflows/{workflow_id}/review-policy", {
      params: { path: { workflow_id: id } },
      body: { require_approval },
    });
    await refreshWorkflow(id);
  }
  return (
    <Loaded query={policy}>
      {({ require_approval: requires }) => (
        <>
          <Notice
            tone={requires ? "accent" : "neutral"}
            title={requires ? "Publishing needs an approval" : "Publishing needs no approval"}
            action={
              isAdmin && (
                <Button size="small" onClick={() => setWanted(!requires)}>
                  Change the policy
                </Button>
              )
            }
          >
            {meaning(requires)}
          </Notice>
          {wanted !== undefined && (
            <FormDialog
              title={`${verb(wanted)}?`}
              action={verb(wanted)}
              onSubmit={() => save(wanted)}
              onClose={() => setWanted(undefined)}
            >
              <p>{meaning(wanted)}</p>
            </FormDialog>
          )}
        </>
      )}
    </Loaded>
  );
}

function Requests({ id, canEdit }: ListProps) {
  const requests = useQuery(requestsQuery(id));
  const isAsked = requests.data?.some(({ status, branch }) => status === "open" && !branch);
  return (
    <>
      <div className="row">
        <h2 className="grow">Change requests</h2>
        {canEdit && !isAsked && <AskForReview workflowId={id} />}
      </div>
      <Loaded query={requests}>
        {(rows) => (
          <Table
            label="Change requests"
            rows={rows}
            rowKey={({ number }) => number}
            empty={<Empty icon={GitPullRequest} title="Nobody has asked for a review" />}
            columns={[
              {
                header: "Request",
                cell: ({ number, title }) => (
                  <Link to={requestPath(id, number)}>
                    {number}. {title}
                  </Link>
                ),
              },
              { header: "Status", cell: ({ status }) => <StatusBadge status={status} /> },
              { header: "Branch", secondary: true, cell: ({ branch }) => branch ?? "main" },
              { header: "By", secondary: true, cell: ({ created_by }) => created_by },
              { header: "Opened", secondary: true, cell: ({ created_at }) => <Time value={created_at} /> },
            ]}
          />
        )}
      </Loaded>
    </>
  );
}

function Branches({ id, canEdit }: ListProps) {
  const [isMaking, setMaking] = useState(false);
  const [doomed, setDoomed] = useState<Schemas["Branch"]>();
  async function remove({ name, has_changes }: Schemas["Branch"]) {
    const params = { path: { workflow_id: id, branch: name }, query: { force: has_changes } };
    await api
      .DELETE("/workflows/{workflow_id}/branches/{branch}", { params })
      .finally(() => refreshWorkflow(id));
    queryClient.removeQueries({ queryKey: ["workflow", lineOf(id, name)] });
  }
  return (
    <>
      <div className="row">
        <h2 className="grow">Branches</h2>
        {canEdit && (
          <Button icon={Plus} onClick={() => setMaking(true)}>
            New branch
          </Button>
        )}
      </div>
      <Loaded query={useQuery(branchesQuery(id))}>
        {(rows) => (
          <Table
            label="Branches"
            rows={rows}
            rowKey={({ name }) => name}
            empty={<Empty icon={GitBranch} title="There is only the main line" />}
            columns={[
              { header: "Branch", cell: ({ name }) => <Link to={pathOf(id, name)}>{name}</Link> },
              {
                header: "State",
                cell: ({ has_changes, is_behind }) => (
                  <span className="row wrap">
                    {has_changes ? (
                      <Badge tone="accent">Has unmerged edits</Badge>
                    ) : (
                      <Badge>Nothing to merge</Badge>
                    )}
                    {is_behind && <Badge tone="warning">Behind the main line</Badge>}
                  </span>
                ),
              },
              { header: "Made by", secondary: true, cell: ({ created_by }) => created_by },
              { header: "Changed", secondary: true, cell: ({ updated_at }) => <Time value={updated_at} /> },
              {
                header: "Actions",
                actions: true,
                cell: (branch) =>
                  canEdit && (
                    <IconButton
                      icon={Trash2}
                      size="small"
                      label={`Delete ${branch.name}`}
                      onClick={() => setDoomed(branch)}
                    />
                  ),
              },
            ]}
          />
        )}
      </Loaded>
      {isMaking && <NewBranchDialog workflowId={id} onClose={() => setMaking(false)} />}
      {doomed && (
        <Confirm
          title={`Delete the branch ${doomed.name}?`}
          action="Delete"
          onSubmit={() => remove(doomed)}
          onClose={() => setDoomed(undefined)}
        >
          {doomed.has_changes
            ? "Its unmerged edits are lost, and its change request is closed."
            : "It has no unmerged edits."}
        </Confirm>
      )}
    </>
  );
}
