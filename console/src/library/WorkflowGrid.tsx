import { useState } from "react";
import { Link } from "react-router";
import { Badge, Button, Time } from "@/ui";
import type { Summary } from "./queries";
import { WorkflowMenu } from "./WorkflowMenu";

const CARDS_AT_ONCE = 48;

export function WorkflowGrid({ label, workflows }: { label: string; workflows: Summary[] }) {
  const [shown, setShown] = useState(CARDS_AT_ONCE);
  return (
    <>
      <ul className="library-grid" aria-label={label}>
        {workflows.slice(0, shown).map((workflow) => (
          <Card key={workflow.workflow_id} workflow={workflow} />
        ))}
      </ul>
      {workflows.length > shown && (
        <Button className="library-more" onClick={() => setShown(shown + CARDS_AT_ONCE)}>
          Show more
        </Button>
      )}
    </>
  );
}

function Card({ workflow }: { workflow: Summary }) {
  const { workflow_id: id, name, description, tags, version, published_version: published } = workflow;
  return (
    <li className="card library-card">
      <div className="library-card-top">
        <Link to={`/workflows/${id}`} className="library-clamp grow">
          {name || id}
        </Link>
        <WorkflowMenu
          id={id}
          version={version}
          details={{ name, description, tags }}
          isArchived={!!workflow.archived_at}
        />
      </div>
      {description && <p className="library-clamp muted">{description}</p>}
      {tags.length > 0 && (
        <div className="row wrap">
          {[...new Set(tags)].map((tag) => (
            <Badge key={tag}>
              <span className="truncate">{tag}</span>
            </Badge>
          ))}
        </div>
      )}
      <div className="library-card-foot row muted small">
        <span className="grow">
          v{version} · <Time value={workflow.updated_at} />
        </span>
        {published ? (
          <Badge tone="success">{published === version ? "Published" : `v${published} published`}</Badge>
        ) : (
          "Draft"
        )}
      </div>
    </li>
  );
}
