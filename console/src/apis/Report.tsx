import { useState } from "react";
import { Link } from "react-router";
import { lineOf, type Schemas } from "@/api";
import { groupBy } from "@/graph/model";
import { Badge, count, humanize, Notice, SearchInput, Table, type Tone } from "@/ui";

const MOST_SHOWN = 50;
const TONES: Record<string, Tone> = {
  removed: "danger",
  changed: "warning",
  added: "success",
  unchanged: "neutral",
};

export function Report({ report }: { report: Schemas["ApiImport"] }) {
  const [search, setSearch] = useState("");
  const byChange = groupBy(report.operations, ({ change }) => change);
  const groups = Object.keys(TONES).map((change) => ({ change, members: byChange.get(change) ?? [] }));
  const found = groups
    .flatMap(({ members }) => members)
    .filter(({ type, name, path }) => `${type} ${name} ${path}`.toLowerCase().includes(search.toLowerCase()));
  const gaps = groupBy(report.unsupported, (gap) => `${gap.is_left_out ? "Left out: " : ""}${gap.message}`);
  return (
    <>
      <div role="status" className="row wrap">
        <span className="strong">
          {report.title} {report.version}
        </span>
        {groups
          .filter(({ members }) => members.length)
          .map(({ change, members }) => (
            <Badge key={change} tone={TONES[change]}>
              {members.length} {change}
            </Badge>
          ))}
        <span className="muted">It calls {report.api.servers.join(", ")}</span>
      </div>
      {report.breaks.length > 0 && (
        <Notice tone="danger" title={`This breaks ${count(report.breaks.length, "workflow")}`}>
          {report.breaks.map(({ workflow_id, branch, diagnostics }) => (
            <p key={`${workflow_id} ${branch}`}>
              <Link target="_blank" className="strong" to={`/workflows/${lineOf(workflow_id, branch)}`}>
                {workflow_id}
                {branch && ` (${branch})`}
              </Link>
              : {diagnostics.map(({ message }) => message).join(" ")}
            </p>
          ))}
          <p>What is published goes on running as it does now.</p>
        </Notice>
      )}
      {report.api.secrets.map(({ name, holds, hosts }) => (
        <Notice key={name} title={`It uses the secret ${name}`}>
          That holds {holds}, and goes to {hosts.join(" and ")}. An admin stores it under Admin, Secrets.
        </Notice>
      ))}
      {gaps.size > 0 && (
        <Notice tone="warning" title="Not supported">
          {[...gaps].map(([message, members]) =>
            members[0]?.operation ? (
              <details key={message}>
                <summary>
                  {message} ({count(members.length, "operation")})
                </summary>
                <p className="mono small">{members.map(({ operation }) => operation).join(", ")}</p>
              </details>
            ) : (
              <p key={message}>{message}</p>
            ),
          )}
        </Notice>
      )}
      {report.operations.length > MOST_SHOWN && (
        <SearchInput
          label="Search operations"
          value={search}
          onChange={({ target }) => setSearch(target.value)}
          onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
        />
      )}
      <Table
        label="Operations"
        rows={found.slice(0, MOST_SHOWN)}
        rowKey={({ type }) => type}
        columns={[
          { header: "Change", cell: ({ change }) => <Badge tone={TONES[change]}>{humanize(change)}</Badge> },
          { header: "Node type", cell: ({ type }) => <span className="mono">{type}</span> },
          { header: "Calls", cell: ({ method, path }) => `${method} ${path}`, secondary: true },
        ]}
      />
      {found.length > MOST_SHOWN && <p className="muted">And {found.length - MOST_SHOWN} more.</p>}
    </>
  );
}
