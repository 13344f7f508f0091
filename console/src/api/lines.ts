/**
 * The console names a branch as `workflow@branch`, wherever it would name a workflow. So each page, cache and editing
 * session serves a branch as it is. Only requests and replies, which have the two apart, are translated, here.
 */

const SEPARATOR = "@";

export const mainOf = (line: string) => line.split(SEPARATOR)[0] ?? line;

export const branchOf = (line: string): string | undefined => line.split(SEPARATOR)[1];

export const lineOf = (workflowId: string, branch?: string | null) =>
  branch ? `${mainOf(workflowId)}${SEPARATOR}${branch}` : mainOf(workflowId);

/** A branch is held to the rules, cases and dismissals of its workflow. Any other route without branches refuses one. */
const SHARED = /^\/(checks|reason\/dismissals)(\/|$)/;

function addressed(address: string): URL {
  const url = new URL(address, location.origin);
  const [, inPath, rest = ""] = /^\/workflows\/([^/]+)(.*)/.exec(url.pathname) ?? [];
  const line = decodeURIComponent(inPath ?? "") || (url.searchParams.get("workflow_id") ?? "");
  const branch = branchOf(line);
  if (branch === undefined) return url;
  if (inPath) url.pathname = `/workflows/${encodeURIComponent(mainOf(line))}${rest}`;
  else url.searchParams.set("workflow_id", mainOf(line));
  if (!SHARED.test(rest)) url.searchParams.set("branch", branch);
  return url;
}

export class LineRequest extends Request {
  constructor(input: RequestInfo | URL, init?: RequestInit) {
    super(typeof input === "string" ? addressed(input) : input, init);
  }
}

interface OfLine {
  id?: unknown;
  workflow_id?: unknown;
  branch?: unknown;
  items?: unknown;
  run?: unknown;
}

/** Puts the branch into the workflow's id: in a reply, the items of a page, and the run of an event. */
export function withLines<Reply>(reply: Reply): Reply {
  const { items, run } = (reply ?? {}) as OfLine;
  for (const part of [reply, run, ...(Array.isArray(items) ? items : [])] as (OfLine | undefined)[]) {
    if (typeof part?.workflow_id !== "string" || typeof part.branch !== "string") continue;
    const line = lineOf(part.workflow_id, part.branch);
    if (part.id === part.workflow_id) part.id = line;
    part.workflow_id = line;
  }
  return reply;
}
