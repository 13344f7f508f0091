import {
  Ban,
  CircleCheck,
  CircleDashed,
  CirclePause,
  CircleX,
  Clock,
  Hand,
  LoaderCircle,
  type LucideIcon,
} from "lucide-react";
import { Badge, humanize, type Tone } from "@/ui";

const LOOKS: Partial<Record<string, [LucideIcon, Tone]>> = {
  queued: [Clock, "neutral"],
  running: [LoaderCircle, "accent"],
  waiting: [Hand, "warning"],
  paused: [CirclePause, "warning"],
  succeeded: [CircleCheck, "success"],
  failed: [CircleX, "danger"],
  cancelled: [Ban, "neutral"],
};

const lookOf = (status: string): [LucideIcon, Tone] => LOOKS[status] ?? [CircleDashed, "neutral"];

/** Of a run or a step. */
export function StatusIcon({ status }: { status: string }) {
  const [Icon, tone] = lookOf(status);
  return <Icon className={status === "running" ? "run-status spin" : "run-status"} data-tone={tone} />;
}

export function StatusBadge({ status }: { status: string }) {
  return (
    <Badge tone={lookOf(status)[1]}>
      <StatusIcon status={status} />
      {humanize(status)}
    </Badge>
  );
}

export function duration(seconds: number): string {
  if (seconds < 0.001) return "< 1 ms";
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 100) return `${seconds.toFixed(1)} s`;
  if (seconds < 6000) return `${Math.round(seconds / 60)} min`;
  return `${Math.round(seconds / 3600)} h`;
}

export function lasted({
  started_at,
  finished_at,
}: {
  started_at: string;
  finished_at: string | null;
}): string {
  return finished_at ? duration((Date.parse(finished_at) - Date.parse(started_at)) / 1000) : "";
}

/** The start of an id is its time, so the end tells runs apart. */
export const nameOfRun = ({ id, reference }: { id: string; reference: string | null }) =>
  reference ?? `Run ${id.slice(-8)}`;
