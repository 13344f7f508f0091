import { X } from "lucide-react";
import { useState } from "react";
import type { Schemas } from "@/api";
import { typedNumber } from "@/api/json";
import { Button, Field, IconButton, Input, Select } from "@/ui";

type Plan = Schemas["Alternative"]["plan"];
type Path = Schemas["Condition"]["path"];
type Branch = Record<string | number, unknown>;

const valueAt = (plan: Plan, path: Path) => path.reduce<unknown>((at, key) => (at as Branch)[key], plan);

/** With no value, what is at the path is removed. */
function withValue<Whole>(whole: Whole, [key, ...rest]: Path, value?: unknown): Whole {
  if (key === undefined) return value as Whole;
  const inner = withValue((whole as Branch)[key], rest, value);
  if (!Array.isArray(whole)) return { ...whole, [key]: inner };
  return whole.flatMap((each: unknown, at) => (at === key ? (inner ?? []) : [each])) as Whole;
}

function opposite(condition: unknown): unknown {
  const { none } = condition as { none?: unknown[] };
  return none?.length === 1 ? none[0] : { none: [condition] };
}

interface ConditionsProps {
  plan: Plan;
  conditions: Schemas["Condition"][];
  onPlan: (plan: Plan) => void;
}

/** The conditions of a plan in words. Each can be changed, turned round or removed. */
export function Conditions({ plan, conditions, onPlan }: ConditionsProps) {
  const [open, setOpen] = useState<number>();
  const isSelection = plan.intent === "select";
  return (
    <ul className="stack tight ask-conditions" aria-label="Conditions">
      {conditions.map(({ reading, path, values }, index) => (
        <li key={index} className="stack tight">
          <div className="row">
            <span className="grow small">{reading}</span>
            <Button
              size="small"
              aria-label={`Change: ${reading}`}
              aria-expanded={open === index}
              onClick={() => setOpen(open === index ? undefined : index)}
            >
              Change
            </Button>
            {(isSelection || conditions.length > 1) && (
              <IconButton
                size="small"
                icon={X}
                label={`Remove: ${reading}`}
                onClick={() => {
                  setOpen(undefined);
                  onPlan(withValue(plan, path));
                }}
              />
            )}
          </div>
          {open === index && (
            <form
              className="stack tight"
              onSubmit={(event) => {
                event.preventDefault();
                const typed = new FormData(event.currentTarget);
                const changed = values.reduce((sofar, each, at) => {
                  const [old, text] = [valueAt(plan, each.path), typed.get(String(at)) as string];
                  const isKept = text === shown(each, old);
                  return isKept ? sofar : withValue(sofar, each.path, meant(each, old, text));
                }, plan);
                onPlan(changed);
              }}
            >
              {values.map((each, at) => {
                const value = shown(each, valueAt(plan, each.path));
                return <Value key={`${at} ${value}`} name={String(at)} about={each} value={value} />;
              })}
              <div className="row">
                {values.length > 0 && (
                  <Button size="small" type="submit" variant="primary">
                    Apply
                  </Button>
                )}
                {isSelection && (
                  <Button
                    size="small"
                    onClick={() => onPlan(withValue(plan, path, opposite(valueAt(plan, path))))}
                  >
                    Ask the opposite
                  </Button>
                )}
              </div>
            </form>
          )}
        </li>
      ))}
    </ul>
  );
}

type About = Schemas["ConditionValue"];

/** A bound in time is often the last instant before a minute, and is shown as that minute. */
const shown = ({ kind }: About, value: unknown) =>
  kind === "time" ? new Date(Date.parse(value as string) + 1).toISOString().slice(0, 16) : String(value);

function meant({ kind }: About, old: unknown, text: string): unknown {
  if (typeof old === "boolean") return text === "true";
  return kind === "number" ? typedNumber(text) : kind === "time" ? `${text}:00Z` : text.trim();
}

const INPUTS = { text: "text", number: "number", time: "datetime-local" };

function Value({ name, about, value }: { name: string; about: About; value: string }) {
  const choices = Object.entries(about.choices ?? {});
  return (
    <Field label={about.label}>
      {choices.length > 0 ? (
        <Select name={name} defaultValue={value}>
          {choices.map(([choice, words]) => (
            <option key={choice} value={choice}>
              {words}
            </option>
          ))}
        </Select>
      ) : (
        <Input name={name} type={INPUTS[about.kind ?? "text"]} step="any" required defaultValue={value} />
      )}
    </Field>
  );
}
