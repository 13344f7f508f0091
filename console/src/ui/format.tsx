const RELATIVE = new Intl.RelativeTimeFormat("en", { numeric: "auto" });
const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "long" });

function fromNow(date: Date): string {
  const minutes = Math.round((date.getTime() - Date.now()) / 60_000);
  const hours = Math.round(minutes / 60);
  const days = Math.round(hours / 24);
  if (minutes === 0) return "just now";
  if (Math.abs(minutes) < 60) return RELATIVE.format(minutes, "minute");
  if (Math.abs(hours) < 24) return RELATIVE.format(hours, "hour");
  return Math.abs(days) < 7 ? RELATIVE.format(days, "day") : DAY.format(date);
}

/** "5 minutes ago", with the exact time as a tooltip. Or with `exact`, that time itself. */
export function Time({ value, exact }: { value: string; exact?: boolean }) {
  const date = new Date(value);
  return (
    <time dateTime={value} title={MOMENT.format(date)}>
      {exact ? MOMENT.format(date) : fromNow(date)}
    </time>
  );
}

/** "1 node", "2 nodes". */
export function count(number: number, one: string, many = `${one}s`): string {
  return `${number.toLocaleString("en")} ${number === 1 ? one : many}`;
}

/** "max_retries" becomes "Max retries". */
export function humanize(name: string): string {
  const words = name
    .replaceAll("_", " ")
    .replace(/\b(url|api|id|json|http|llm|mcp)\b/g, (word) => word.toUpperCase());
  return words.charAt(0).toUpperCase() + words.slice(1);
}
