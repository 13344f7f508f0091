import { keepPreviousData, useInfiniteQuery } from "@tanstack/react-query";
import { ScrollText } from "lucide-react";
import { useState } from "react";
import { api, data, type Schemas } from "@/api";
import {
  Badge,
  Button,
  Empty,
  Field,
  humanize,
  Input,
  Loaded,
  Select,
  Table,
  Time,
  useSettled,
  type Column,
  type Tone,
} from "@/ui";

type Entry = Schemas["AuditEntry"];

const PAGE = 50;
const RESULTS = ["succeeded", "refused", "unknown"] as const;
const TONES: Partial<Record<string, Tone>> = { succeeded: "success", refused: "danger" };

const COLUMNS: Column<Entry>[] = [
  { header: "When", cell: ({ at }) => <Time exact value={at} /> },
  { header: "Who", cell: ({ user, by_assistant }) => (by_assistant ? `The assistant, for ${user}` : user) },
  { header: "Action", cell: ({ action }) => humanize(action) },
  {
    header: "Details",
    cell: ({ method, path, details }) => (
      <div className="admin-details small">
        <p>
          {Object.entries(details)
            .map(([name, value]) => `${humanize(name)}: ${String(value)}`)
            .join(" · ")}
        </p>
        <p className="muted mono">
          {method} {path}
        </p>
      </div>
    ),
  },
  {
    header: "Result",
    cell: ({ result }) => <Badge tone={TONES[result] ?? "warning"}>{humanize(result)}</Badge>,
  },
];

const moment = (local: string) => (local ? new Date(local).toISOString() : undefined);

export function Audit() {
  const [typed, setTyped] = useState({ about: "", user: "", action: "", result: "", after: "", until: "" });
  const { about, user, action, result, after, until } = useSettled(typed, 250);
  const query = {
    about: about.trim() || undefined,
    user: user.trim() || undefined,
    action: action.trim() ? [action.trim().toLowerCase().replaceAll(" ", "_")] : undefined,
    result: RESULTS.find((each) => each === result),
    after: moment(after),
    until: moment(until)?.replace(".000", ".999999"), // all of that second
    limit: PAGE,
  };
  const entries = useInfiniteQuery({
    queryKey: ["admin", "audit", query],
    initialPageParam: undefined as string | undefined,
    queryFn: ({ pageParam: cursor }) => data(api.GET("/audit", { params: { query: { ...query, cursor } } })),
    getNextPageParam: (page) => page.next_cursor,
    placeholderData: keepPreviousData,
  });
  const rows = entries.data?.pages.flatMap(({ items }) => items) ?? [];
  const control = (name: keyof typeof typed) => ({
    value: typed[name],
    onChange: ({ target }: { target: { value: string } }) => setTyped({ ...typed, [name]: target.value }),
  });
  return (
    <>
      <p className="muted">
        Who changed anything, and who read what is sensitive. Nobody can change or delete an entry.
      </p>
      <div className="admin-filters">
        <Field label="About">
          <Input placeholder="The whole id or name" {...control("about")} />
        </Field>
        <Field label="User">
          <Input {...control("user")} />
        </Field>
        <Field label="Action">
          <Input list="audit-actions" placeholder="Such as Publish version" {...control("action")} />
        </Field>
        <Field label="Result">
          <Select {...control("result")}>
            <option value="">All but the refused</option>
            {RESULTS.map((each) => (
              <option key={each} value={each}>
                {humanize(each)}
              </option>
            ))}
          </Select>
        </Field>
        <Field label="From">
          <Input type="datetime-local" step={1} max="9999-12-31T23:59:59" {...control("after")} />
        </Field>
        <Field label="Until">
          <Input type="datetime-local" step={1} max="9999-12-31T23:59:59" {...control("until")} />
        </Field>
      </div>
      <datalist id="audit-actions">
        {[...new Set(rows.map((each) => humanize(each.action)))].map((each) => (
          <option key={each} value={each} />
        ))}
      </datalist>
      <Loaded query={entries}>
        {() => (
          <Table
            label="Audit log"
            columns={COLUMNS}
            rows={rows}
            rowKey={({ id }) => id}
            empty={<Empty icon={ScrollText} title="No entry matches" />}
          />
        )}
      </Loaded>
      {entries.hasNextPage && (
        <div>
          <Button busy={entries.isFetchingNextPage} onClick={() => entries.fetchNextPage()}>
            Show earlier entries
          </Button>
        </div>
      )}
    </>
  );
}
