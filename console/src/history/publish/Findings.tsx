import type { UseQueryResult } from "@tanstack/react-query";
import {
  CircleCheck,
  CircleHelp,
  CircleX,
  Info,
  LoaderCircle,
  TriangleAlert,
  type LucideIcon,
} from "lucide-react";
import type { ReactNode } from "react";
import { messageOf } from "@/api";
import { Button, Notice, type Tone } from "@/ui";

interface CardProps {
  icon: LucideIcon;
  title: string;
  about: string;
  children: ReactNode;
}

export function Card({ icon: Icon, title, about, children }: CardProps) {
  return (
    <section className="card stack review-card" aria-label={title}>
      <div>
        <h3 className="row">
          <Icon />
          {title}
        </h3>
        <p className="muted small">{about}</p>
      </div>
      {children}
    </section>
  );
}

const ICONS = {
  success: CircleCheck,
  danger: CircleX,
  warning: TriangleAlert,
  accent: Info,
  neutral: CircleHelp,
};

interface FindingProps {
  /** Without one, it is still being worked out. */
  tone?: Tone;
  title: ReactNode;
  aside?: ReactNode;
  children?: ReactNode;
}

export function Finding({ tone, title, aside, children }: FindingProps) {
  const Icon = tone ? ICONS[tone] : LoaderCircle;
  return (
    <div className="review-finding" data-tone={tone ?? "neutral"}>
      <Icon className={tone ? undefined : "spin"} />
      <div className="grow">
        <p className="review-finding-title">{title}</p>
        {children}
      </div>
      {aside}
    </div>
  );
}

interface AwaitedProps<Data> {
  query: UseQueryResult<Data>;
  doing: string;
  children: (data: Data) => ReactNode;
}

export function Awaited<Data>({ query, doing, children }: AwaitedProps<Data>) {
  if (query.error) {
    const again = (
      <Button size="small" busy={query.isFetching} onClick={() => query.refetch()}>
        Try again
      </Button>
    );
    return (
      <Notice tone="warning" action={again}>
        {messageOf(query.error)}
      </Notice>
    );
  }
  return query.data === undefined ? <Finding title={doing} /> : children(query.data);
}

/** The fields of an object, as a line of chips. */
export function Values({ values, label }: { values: Record<string, unknown>; label: string }) {
  const entries = Object.entries(values);
  if (!entries.length) return null;
  return (
    <ul className="review-values" aria-label={label}>
      {entries.map(([name, value]) => (
        <li key={name}>
          <span className="muted">{name}</span> {JSON.stringify(value)}
        </li>
      ))}
    </ul>
  );
}
