import { ChevronRight } from "lucide-react";
import { createContext, Fragment, use, useEffect, useRef, useState, type ReactNode } from "react";
import type { Schemas } from "@/api";
import { FiredRules } from "@/tables/FiredRules";
import { isGrid } from "@/tables/grid";
import { Badge, Button, count, Loaded, Notice } from "@/ui";
import { Data } from "./Data";
import { frameCalledBy, useFrameWorkflow, type Frame } from "./frames";
import { siteKey, stepKey, type Step } from "./progress";
import { Reasons, reasonsOf } from "./Reasons";
import { duration, StatusIcon } from "./status";

const STEPS_AT_ONCE = 200;
const ROUNDS_AT_ONCE = 10;

/** The step whose data is on show, and the canvas that it is on. */
export interface Focus {
  frame: Frame;
  step?: Step;
}

interface Tree {
  sites: Map<string, Step[]>;
  tokens: Map<string, string>;
  focus: Focus;
  onFocus: (focus: Focus) => void;
}

const TreeContext = createContext<Tree | null>(null);

function useTree(): Tree {
  const tree = use(TreeContext);
  if (!tree) throw new Error("A step must be inside Steps.");
  return tree;
}

/** A run's steps, with those of sub-workflows and containers nested. */
export function Steps({ frame, ...tree }: Tree & { frame: Frame }) {
  return (
    <TreeContext value={tree}>
      <FrameSteps frame={frame} label="Steps" />
    </TreeContext>
  );
}

function FrameSteps({ frame, label }: { frame: Frame; label: string }) {
  const { sites } = useTree();
  return (
    <Loaded query={useFrameWorkflow(frame)}>
      {({ canvas }) => {
        const nodes = new Map(canvas.nodes?.map((node) => [node.id, node]));
        return <StepList label={label} steps={sites.get(siteKey(frame)) ?? []} frame={frame} nodes={nodes} />;
      }}
    </Loaded>
  );
}

interface Where {
  frame: Frame;
  nodes: Map<string, Schemas["Node"]>;
}

function StepList({ label, steps, ...where }: Where & { label: string; steps: Step[] }) {
  const { focus } = useTree();
  const focused = steps.findIndex((step) => step.node_id === focus.step?.node_id);
  return (
    <Some label={label} className="run-steps" atOnce={STEPS_AT_ONCE} including={focused} items={steps}>
      {(step) => <StepItem key={step.node_id} step={step} {...where} />}
    </Some>
  );
}

interface SomeProps<Item> {
  label: string;
  className: string;
  items: Item[];
  atOnce: number;
  /** The index of an item that must be among them. */
  including: number;
  children: (item: Item, index: number) => ReactNode;
}

/** The start of a list that may be very long. */
function Some<Item>({ label, className, items, atOnce, including, children }: SomeProps<Item>) {
  const [wanted, setWanted] = useState(atOnce);
  const shown = Math.max(wanted, including + 1);
  return (
    <ol className={className} aria-label={label}>
      {items.slice(0, shown).map(children)}
      {items.length > shown && (
        <li>
          <Button size="small" variant="ghost" onClick={() => setWanted(shown * 2)}>
            Show more of the {items.length.toLocaleString("en")}
          </Button>
        </li>
      )}
    </ol>
  );
}

function StepItem({ step, frame, nodes }: Where & { step: Step }) {
  const { sites, tokens, focus, onFocus } = useTree();
  const node = nodes.get(step.node_id);
  const title = node?.label || step.node_id;
  const isOpen = !!focus.step && stepKey(focus.step) === stepKey(step);
  const row = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (isOpen) row.current?.scrollIntoView({ block: "nearest" });
  }, [isOpen]);

  const called = node && frameCalledBy(step, node, frame);
  const rounds: Step[][] = [];
  for (;;) {
    const site = sites.get(siteKey({ calls: step.calls, rounds: [...step.rounds, rounds.length] }));
    const inside = site?.filter((each) => nodes.get(each.node_id)?.parent === step.node_id);
    if (!inside?.length) break;
    rounds.push(inside);
  }
  const streamed = step.status === "running" && tokens.get(stepKey(step));

  return (
    <li>
      <div ref={row}>
        <button
          type="button"
          className="run-step"
          data-status={step.status}
          aria-expanded={isOpen}
          onClick={() => onFocus({ frame, step: isOpen ? undefined : step })}
        >
          <StatusIcon status={step.status} />
          <span className="truncate">{title}</span> <span className="visually-hidden">{step.status}</span>{" "}
          {step.outcome && !["ok", "error"].includes(step.outcome) && <Badge>{step.outcome}</Badge>}{" "}
          <span className="muted small run-step-time">{step.seconds ? duration(step.seconds) : ""}</span>
          <ChevronRight className="run-step-arrow" />
        </button>
        <Reasons step={step} title={title} />
        {streamed && <p className="prose run-streamed">{streamed}</p>}
        {isOpen && <StepData step={step} title={title} config={node?.config} />}
      </div>
      {called && sites.has(siteKey(called)) && <FrameSteps frame={called} label={`Steps of ${title}`} />}
      {rounds.length > 0 && (
        <Some
          label={`Rounds of ${title}`}
          className="run-steps"
          items={rounds}
          atOnce={ROUNDS_AT_ONCE}
          including={focus.step?.rounds[step.rounds.length] ?? 0}
        >
          {(inside, index) => (
            <li key={index}>
              <p className="run-label run-round">Round {index + 1}</p>
              <StepList label={`Round ${index + 1}`} steps={inside} frame={frame} nodes={nodes} />
            </li>
          )}
        </Some>
      )}
    </li>
  );
}

function StepData({ step, title, config }: { step: Step; title: string; config: unknown }) {
  const { attempts = 1, usage, notes = [], error } = step;
  const facts = [
    step.status === "skipped" && "The run did not come this way.",
    step.stand_in && "Its result was made up for the dry run.",
    step.reused && "Its result is from the run that this one retries.",
    step.answered_by && `Answered by ${step.answered_by}.`,
    attempts > 1 && `${count(attempts, "attempt")}.`,
    usage?.total_tokens && `${count(usage.total_tokens, "token")}.`,
    ...notes,
    ...(step.nulled ?? []).map((error) => `Became null: ${error}`),
  ].filter(Boolean);
  const hasData = Object.keys({ ...step.inputs, ...step.outputs }).length + reasonsOf(step).length > 0;
  const compared = (step.compared ?? [])
    .flatMap(({ values }) => values)
    .flatMap(({ name, value, withheld }) => (name ? [[name, withheld ? `[${withheld}]` : value]] : []));
  const written = (step.writes ?? [])
    .filter(({ target }) => !step.omitted?.includes(`writes.${target}`))
    .map(({ target, value }) => [target, value]);
  return (
    <div className="stack tight run-step-data" role="group" aria-label={`Data of ${title}`}>
      {error && (
        <Notice tone={step.status === "failed" ? "danger" : "warning"}>
          <p className="prose">{error.message}</p>
        </Notice>
      )}
      {facts.length > 0 && <p className="muted small prose">{facts.join(" ")}</p>}
      {step.tables?.map((use, index) => (
        <Fragment key={index}>
          {isGrid(config) && <FiredRules use={use} grid={config} title={title} />}
          <Data label="Tested values" value={use.inputs} />
        </Fragment>
      ))}
      <Data label="Inputs" value={step.inputs} />
      <Data label="Outputs" value={step.outputs} />
      <Data label="Compared values" value={Object.fromEntries(compared)} />
      <Data label="Written to the state" value={Object.fromEntries(written)} />
      {!hasData && !facts.length && !error && <p className="muted small">It has no inputs or outputs.</p>}
    </div>
  );
}
