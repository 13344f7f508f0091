import { useQuery } from "@tanstack/react-query";
import { api, data, useCan } from "@/api";
import { Badge } from "@/ui";

const MOST_COUNTED = 9;
const REFRESH_MILLISECONDS = 30_000;

/** How many questions wait for this person, if any. */
export function InboxCount() {
  const page = useQuery({
    queryKey: ["waits", "count"],
    queryFn: () => data(api.GET("/waits", { params: { query: { mine: true, limit: MOST_COUNTED } } })),
    enabled: useCan("runner"),
    refetchInterval: REFRESH_MILLISECONDS,
  }).data;
  if (!page?.items.length) return null;
  return (
    <Badge tone="accent">
      {page.items.length}
      {page.next_cursor && "+"} <span className="visually-hidden">waiting</span>
    </Badge>
  );
}
