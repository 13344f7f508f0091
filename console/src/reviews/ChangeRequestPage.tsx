import "@/history/history.css";
import "@/history/publish/publish.css";
import { useMutation, useQuery } from "@tanstack/react-query";
import { Check, Rocket } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router";
import { api, lineOf, messageOf, refreshWorkflow, useCan, useIdentity, type Schemas } from "@/api";
import { useWorkflow } from "@/app/WorkflowLayout";
import { Behind, MergeButton } from "@/branches/Merging";
import { pathOf } from "@/branches/queries";
import { compared } from "@/history/comparison";
import { Changes, repinned } from "@/history/publish/Changes";
import { Review } from "@/history/publish/Review";
import { SubjectContext } from "@/history/publish/subject";
import { titlesOf } from "@/history/wording";
import { Badge, Button, Confirm, humanize, Loaded, Notice, Time, type Tone } from "@/ui";
import { Comments } from "./Comments";
import { Evidence } from "./Evidence";
import { requestQuery } from "./queries";

type Request = Schemas["ChangeRequest"];

const REFRESH_MILLISECONDS = 10_000;
const TONES: Partial<Record<string, Tone>> = { open: "accent", merged: "warning", published: "success" };

export const StatusBadge = ({ status }: { status: string }) => (
  <Badge tone={TONES[status]}>{humanize(status)}</Badge>
);

export function ChangeRequestPage({ number }: { number: number }) {
  const request = useQuery({
    ...requestQuery(useWorkflow().id, number),
    refetchInterval: REFRESH_MILLISECONDS,
  });
  return <Loaded query={request}>{(found) => <RequestView request={found} />}</Loaded>;
}

function RequestView({ request }: { request: Request }) {
  const { id, archived_at } = useWorkflow();
  const { number, branch, status, diff, version } = request;
  const mayEdit = useCan("editor") && !archived_at;
  const canEdit = mayEdit && ["open", "merged"].includes(status);
  const live = diff.from_version || null;
  const comparison = useQuery({
    queryKey: ["comparison", id, live, version, diff.branch],
    staleTime: Infinity,
    queryFn: () => compared(id, diff),
  });
  const where = `version ${version} of ${diff.branch ?? "the main line"}`;
  const canvas = comparison.data?.newer ?? {};
  const subject = {
    workflowId: lineOf(id, diff.branch),
    version,
    live,
    canvas,
    canEdit,
    title: titlesOf(comparison.data?.union),
  };
  return (
    <SubjectContext value={subject}>
      <div className="page-header">
        <div className="grow">
          <h2 className="row wrap">
            {number}. {request.title} <StatusBadge status={status} />
          </h2>
          <p className="muted">
            {request.created_by} asked on <Time exact value={request.created_at} />. It is{" "}
            {status === "closed" ? (
              where
            ) : (
              <Link to={`${pathOf(id, diff.branch)}/history?version=${version}`}>{where}</Link>
            )}
            {branch && !diff.branch && `, merged from ${branch}`}.
          </p>
        </div>
        {canEdit && <Actions id={id} request={request} />}
      </div>
      {request.description && <p className="prose">{request.description}</p>}
      {branch && request.is_behind && <Behind workflowId={id} branch={branch} canEdit={canEdit} />}
      <Approvals id={id} request={request} canEdit={canEdit} />
      <div className="review">
        <div className="stack">
          <Changes
            about={
              live
                ? `All that goes live with it, in place of version ${live}.`
                : "Nothing was published before it."
            }
            comparison={comparison}
            pins={repinned(request.live_pins, request.pins)}
          />
          <Comments id={id} request={request} canComment={mayEdit} />
        </div>
        <div className="stack">
          <Evidence id={id} request={request} />
        </div>
      </div>
    </SubjectContext>
  );
}

interface PartProps {
  id: string;
  request: Request;
}

function Actions({ id, request: { number, branch, status, version } }: PartProps) {
  const [isClosing, setClosing] = useState(false);
  const [reviewed, setReviewed] = useState<number>();
  async function close() {
    await api.DELETE("/workflows/{workflow_id}/change-requests/{number}", {
      params: { path: { workflow_id: id, number } },
    });
    await refreshWorkflow(id);
  }
  return (
    <div className="row wrap">
      <Button onClick={() => setClosing(true)}>Close the request</Button>
      {branch && status === "open" ? (
        <MergeButton workflowId={id} branch={branch} version={version} variant="primary" />
      ) : (
        <Button variant="primary" icon={Rocket} onClick={() => setReviewed(version)}>
          Publish
        </Button>
      )}
      {reviewed && (
        <Review workflowId={id} version={reviewed} canEdit onClose={() => setReviewed(undefined)} />
      )}
      {isClosing && (
        <Confirm
          title={`Close change request ${number}?`}
          action="Close it"
          onSubmit={close}
          onClose={() => setClosing(false)}
        >
          It stays readable, but its approvals no longer count. No edit is undone.
        </Confirm>
      )}
    </div>
  );
}

function Approvals({ id, request, canEdit }: PartProps & { canEdit: boolean }) {
  const { number, revision, approvals, authors, is_approved, is_behind } = request;
  const { user } = useIdentity();
  // The page follows later edits, and an approval must not follow them unread.
  const [read, setRead] = useState(revision);
  const hasApproved = approvals.some(({ created_by, is_void }) => created_by === user && !is_void);
  const route = "/workflows/{workflow_id}/change-requests/{number}/approval";
  const params = { path: { workflow_id: id, number } };
  const answer = useMutation({
    mutationFn: async (approves: boolean) => {
      await (approves ? api.PUT(route, { params, body: { revision: read } }) : api.DELETE(route, { params }));
    },
    onSettled: () => refreshWorkflow(id),
  });
  const obstacle = authors.includes(user)
    ? "You had a hand in this change, so someone else must approve it."
    : user.startsWith("key:")
      ? "You signed in with a key that belongs to no user. Sign in as a user to approve."
      : is_behind && "It can be approved once the branch is updated.";
  const isUnread = canEdit && !obstacle && read !== revision;
  const button = canEdit && (hasApproved || (!obstacle && !isUnread)) && (
    <Button
      size="small"
      icon={hasApproved ? undefined : Check}
      busy={answer.isPending}
      onClick={() => answer.mutate(!hasApproved)}
    >
      {hasApproved ? "Take back my approval" : "Approve"}
    </Button>
  );
  return (
    <>
      {isUnread && (
        <Notice
          tone="warning"
          title="It has changed since you opened it"
          action={
            <Button
              size="small"
              onClick={() => {
                setRead(revision);
                answer.reset();
              }}
            >
              I have read it again
            </Button>
          }
        >
          What is below is how it stands now.
        </Notice>
      )}
      <Notice
        tone={is_approved ? "success" : "neutral"}
        title={is_approved ? "Approved" : "Not approved"}
        action={button}
      >
        {approvals.map(({ created_by, created_at, is_void }, index) => (
          <p key={index} className={is_void ? "muted" : undefined}>
            {created_by} approved {is_void ? "an earlier state of it" : "it"} on{" "}
            <Time exact value={created_at} />.
          </p>
        ))}
        <p className="muted">
          Its authors: {authors.join(", ")}. {canEdit && !is_approved && obstacle}
        </p>
      </Notice>
      {answer.error && !isUnread && <Notice tone="danger">{messageOf(answer.error)}</Notice>}
    </>
  );
}
