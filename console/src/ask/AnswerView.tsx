import { Box, MoveRight, Route, SearchX, Variable, Workflow, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import type { Schemas } from "@/api";
import { Badge, Button, count, Empty, humanize, Notice, Time } from "@/ui";
import { Conditions } from "./Conditions";
import { routesOf, type Result } from "./highlights";

export type Choice = Result | Schemas["Route"];

interface AnswerViewProps {
  answer: Schemas["Answer"];
  chosen: Choice | undefined;
  onChoose: (choice: Choice) => void;
  /** Asks again, with a plan that was offered or corrected. */
  onPlan: (plan: Schemas["Alternative"]["plan"]) => void;
  /** Where a result is, if that needs saying. */
  place?: (result: Result) => ReactNode;
  /** Names the nodes of a route. */
  title?: (nodeId: string) => string;
}

export function AnswerView({ answer, chosen, onChoose, onPlan, place, title = String }: AnswerViewProps) {
  const { results, warnings = [], unread = [], alternatives = [], tally = [], total_count } = answer;
  const { conditions = [], plan } = answer;
  const isShare = plan.select?.top?.by.figure?.endsWith("_rate");
  const routes = routesOf(answer);
  // An answer that no model wrote only repeats the results' own words.
  const written = answer.answer?.written_by === "model" ? answer.answer : undefined;
  return (
    <>
      {answer.reading && answer.plan.intent !== "search" && (
        <p className="muted small">Read as: {answer.reading}</p>
      )}
      {conditions.length > 0 && (
        <Conditions key={answer.query} plan={answer.plan} conditions={conditions} onPlan={onPlan} />
      )}
      {warnings.map(({ message }) => (
        <Notice key={message} tone="warning">
          {message}
        </Notice>
      ))}
      {alternatives.length > 0 && (
        <div className="stack tight ask-alternatives" role="group" aria-label="Ask instead">
          <p className="muted small strong">Ask instead</p>
          {alternatives.map(({ reading, plan }) => (
            <Button key={reading} size="small" onClick={() => onPlan(plan)}>
              {reading}
            </Button>
          ))}
        </div>
      )}
      {!results.length && !unread.length && (
        <div role="status">
          <Empty icon={SearchX} title="Nothing was found">
            {answer.plan.select
              ? "Nothing meets these conditions."
              : "Try other words, or name a node by its label."}
          </Empty>
        </div>
      )}
      {written && <Written written={written} results={results} onChoose={onChoose} />}
      {tally.length > 0 && (
        <ul className="stack tight" aria-label="Counts">
          {tally.map((each) => (
            <li key={each.value}>
              <span className="strong">{each.value}</span> <span className="muted small">{each.count}</span>
            </li>
          ))}
        </ul>
      )}
      {routes.length > 0 && (
        <List label="Paths" heading={count(routes.length, "path")}>
          {routes.map((route, index) => (
            <Item key={index} icon={Route} isChosen={route === chosen} onClick={() => onChoose(route)}>
              <span className="strong">{route.node_ids.map(title).join(" → ")}</span>
            </Item>
          ))}
        </List>
      )}
      {results.length > 0 && (
        <List
          label="Results"
          heading={
            answer.has_more
              ? `The first ${results.length} of ${total_count} results`
              : count(results.length, "result")
          }
        >
          {results.map((result, index) => (
            <Item
              key={index}
              icon={ICONS[result.kind ?? "node"]}
              number={written && index + 1}
              isChosen={result === chosen}
              onClick={() => onChoose(result)}
            >
              <Summary result={result} isShare={isShare} />
              {place?.(result)}
            </Item>
          ))}
        </List>
      )}
    </>
  );
}

const ICONS = { edge: MoveRight, node: Box, workflow: Workflow, field: Variable };

interface WrittenProps {
  written: Schemas["WrittenAnswer"];
  results: Result[];
  onChoose: (result: Result) => void;
}

function Written({ written, results, onChoose }: WrittenProps) {
  const cited = new Map(written.citations.map(({ number }) => [`[${number}]`, number]));
  return (
    <p className="prose ask-written" role="status">
      {written.text.split(/(\[\d+\])/).map((piece, index) => {
        const number = cited.get(piece);
        const result = number && results[number - 1];
        if (!result) return piece;
        return (
          <button
            key={index}
            type="button"
            className="ask-number"
            aria-label={`Result ${number}`}
            onClick={() => onChoose(result)}
          >
            {number}
          </button>
        );
      })}
    </p>
  );
}

function List({ label, heading, children }: { label: string; heading: string; children: ReactNode }) {
  return (
    <div className="stack tight">
      <p className="muted small strong" role="status">
        {heading}
      </p>
      <ol className="ask-results" aria-label={label}>
        {children}
      </ol>
    </div>
  );
}

interface ItemProps {
  icon: LucideIcon;
  number?: number;
  isChosen: boolean;
  onClick: () => void;
  children: ReactNode;
}

function Item({ icon: Icon, number, isChosen, onClick, children }: ItemProps) {
  return (
    <li>
      <button type="button" aria-pressed={isChosen} onClick={onClick}>
        <Icon />
        <span className="grow">{children}</span>
        {number && <span className="ask-number">{number}</span>}
      </button>
    </li>
  );
}

const percent = (share: number) =>
  share.toLocaleString(undefined, { style: "percent", maximumFractionDigits: 2 });

function Summary({ result, isShare }: { result: Result; isShare?: boolean }) {
  const [name, about] =
    "source_name" in result
      ? [`${result.source_name} → ${result.target_name}`, result.relation_label]
      : [result.name, result.description || ("type" in result ? humanize(result.type) : "")];
  const { change, figure } = result;
  const { publication, run, rollout } = result.kind === "workflow" ? result : {};
  const { rules = [], outputs } = result.kind === "node" ? result : {};
  return (
    <>
      <span className="strong">{name}</span> <span className="muted small">{about}</span>{" "}
      <span>
        {figure != null && <Badge>{isShare ? percent(figure) : figure.toLocaleString()}</Badge>}{" "}
        {!(change || run || publication) &&
          (result.is_draft ? <Badge>Draft</Badge> : <Badge tone="success">Live</Badge>)}
      </span>
      {Object.entries(outputs ?? {}).map(([output, value]) => (
        <span key={output} className="strong">
          {output}: {typeof value === "string" ? value : JSON.stringify(value)}
        </span>
      ))}
      {rules.map(({ id, text }) => (
        <span key={id} className="small">
          Rule {id}: {text}
        </span>
      ))}
      {publication && (
        <span className="small">
          Version {result.version}, published by {publication.published_by} ·{" "}
          <Time value={publication.published_at} />
        </span>
      )}
      {rollout && (
        <span className="small">
          Version {rollout.version} is on trial as a{" "}
          {rollout.share ? `canary, and answers ${percent(rollout.share)} of the runs` : "shadow"}
        </span>
      )}
      {run && (
        <span className="small">
          {humanize(run.status)} run by {run.started_by} · <Time value={run.started_at} />
        </span>
      )}
      {change && (
        <span className="small">
          {humanize(change.action)} in version {change.version} by {change.changed_by} ·{" "}
          <Time value={change.changed_at} />
        </span>
      )}
      {change?.fields?.map(({ pointer, old, new: now }) => (
        <span key={pointer} className="small ask-place">
          {pointer}: {JSON.stringify(old ?? null)} → {JSON.stringify(now ?? null)}
        </span>
      ))}
    </>
  );
}
