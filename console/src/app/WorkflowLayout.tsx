import { useQuery } from "@tanstack/react-query";
import { ArrowLeft } from "lucide-react";
import { createContext, use, useState, type ReactNode } from "react";
import { createPortal } from "react-dom";
import { Outlet, useParams } from "react-router";
import { branchOf, mainOf, workflowQuery, type Schemas } from "@/api";
import { BranchMenu } from "@/branches/BranchMenu";
import { WorkflowMenu } from "@/library/WorkflowMenu";
import { Badge, ButtonLink, Loaded, TabLinks, useTitle } from "@/ui";

type Workflow = Schemas["Workflow"];

const Frame = createContext<{ workflow: Workflow; actions: HTMLElement | null } | null>(null);

/** The latest version of the workflow whose page this is. On a branch, its `id` names the branch too. */
export function useWorkflow(): Workflow {
  const frame = use(Frame);
  if (!frame) throw new Error("Only the pages of a workflow have one.");
  return frame.workflow;
}

/** Puts a page's buttons into the workflow's header. */
export function HeaderActions({ children }: { children: ReactNode }) {
  const actions = use(Frame)?.actions;
  return actions && createPortal(children, actions);
}

export function WorkflowLayout() {
  const { id = "" } = useParams();
  return (
    <Loaded query={useQuery(workflowQuery(id))}>
      {(workflow) => <Framed key={id} workflow={workflow} />}
    </Loaded>
  );
}

function Framed({ workflow }: { workflow: Workflow }) {
  const [actions, setActions] = useState<HTMLElement | null>(null);
  const name = workflow.canvas.name || mainOf(workflow.id);
  const branch = branchOf(workflow.id);
  const path = `/workflows/${workflow.id}`;
  useTitle(branch ? `${name}, ${branch}` : name);
  return (
    <Frame value={{ workflow, actions }}>
      <div className="workflow-header">
        <div className="row workflow-name">
          <ButtonLink
            to="/"
            variant="ghost"
            icon={ArrowLeft}
            className="button-icon workflow-back"
            aria-label="Back to the library"
          />
          <h1 className="truncate">{name}</h1>
          <BranchMenu workflow={workflow} />
          <Badge>v{workflow.version}</Badge>
          {workflow.published_version && (
            <Badge tone="success" className="not-on-phone">
              v{workflow.published_version} published
            </Badge>
          )}
          {workflow.rollout && (
            <Badge tone="accent" className="not-on-phone">
              v{workflow.rollout.version} {workflow.rollout.shadow ? "shadow" : "canary"}
            </Badge>
          )}
          {workflow.canvas.numbers === "binary" && <Badge>Binary numbers</Badge>}
          {workflow.archived_at && <Badge tone="warning">Archived</Badge>}
          {!branch && (
            <WorkflowMenu
              id={workflow.id}
              version={workflow.version}
              details={workflow.canvas}
              isArchived={!!workflow.archived_at}
            />
          )}
        </div>
        <TabLinks
          label="Workflow"
          links={[
            { to: path, label: "Canvas" },
            { to: `${path}/history`, label: "History" },
            { to: `${path}/runs`, label: "Runs" },
            { to: `${path}/reviews`, label: branch ? "Review" : "Reviews" },
            ...(branch ? [] : [{ to: `${path}/rollout`, label: "Rollout" }]),
            { to: `${path}/data-sets`, label: "Data sets" },
          ]}
        />
        <div className="row workflow-actions" ref={setActions} />
      </div>
      <Outlet />
    </Frame>
  );
}
