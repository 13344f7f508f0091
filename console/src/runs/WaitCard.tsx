import { useMutation } from "@tanstack/react-query";
import { Check, X } from "lucide-react";
import { useRef, useState, type FormEvent, type ReactNode } from "react";
import { api, ApiError, data, messageOf, queryClient, useCan, useIdentity, type Schemas } from "@/api";
import { Button, defaultsOf, humanize, JsonView, Notice, SchemaForm, Time } from "@/ui";
import { runField } from "./InputsForm";
import { runQuery } from "./useRun";

const LOOKS: Partial<Record<string, { label: string; icon: typeof Check }>> = {
  approved: { label: "Approve", icon: Check },
  rejected: { label: "Reject", icon: X },
  submitted: { label: "Submit", icon: Check },
};

const GONE = "It is no longer waiting.";

interface WaitCardProps {
  wait: Schemas["Wait"];
  source?: ReactNode;
  isGone?: boolean;
}

/** A card that shrank would pull the next one up. */
function neverShrink(card: HTMLElement | null) {
  if (!card) return;
  const observer = new ResizeObserver(
    () => (card.style.minHeight = `${card.getBoundingClientRect().height}px`),
  );
  observer.observe(card);
  return () => observer.disconnect();
}

/** A run's question to a person, with the form to answer it. */
export function WaitCard({ wait, source, isGone }: WaitCardProps) {
  const { user } = useIdentity();
  const mayAnswer = useCan("runner") && (!wait.approvers.length || wait.approvers.includes(user));
  const isOwn = wait.starters?.includes(user);
  const prompt = wait.prompt || "Your answer is needed";
  return (
    <article
      ref={neverShrink}
      className="card stack run-wait"
      aria-label={prompt}
      data-gone={isGone || undefined}
    >
      <div className="stack tight">
        {source}
        <p className="prose run-prompt">{prompt}</p>
        <p className="muted small">
          Asked <Time value={wait.since} />
          {wait.deadline && (
            <>
              {" · "}Due <Time value={wait.deadline} />
            </>
          )}
          {wait.approvers.length > 0 && ` · For ${wait.approvers.join(" or ")}`}
        </p>
      </div>
      {typeof wait.details === "string" ? (
        <p className="prose">{wait.details}</p>
      ) : (
        wait.details != null && <JsonView label="Details" value={wait.details} />
      )}
      {isOwn && <p className="muted small">You started this run, so someone else must approve it.</p>}
      {mayAnswer && !isOwn ? (
        <AnswerForm wait={wait} isGone={isGone} />
      ) : (
        <p role="status" className="muted small">
          {isGone ? GONE : "Waiting for someone else."}
        </p>
      )}
    </article>
  );
}

function AnswerForm({ wait, isGone }: WaitCardProps) {
  const result = useRef<HTMLParagraphElement>(null);
  const [values, setValues] = useState(() => defaultsOf(wait.form));
  const refresh = () =>
    Promise.all(
      [["waits"], runQuery(wait.run_id).queryKey].map((queryKey) =>
        queryClient.invalidateQueries({ queryKey }),
      ),
    );
  const answer = useMutation({
    mutationFn: (outcome: string) =>
      data(
        api.POST("/runs/{run_id}/answers", {
          params: { path: { run_id: wait.run_id } },
          body: { waiting_id: wait.id, outcome, values },
        }),
      ),
    onSettled: () => void refresh(),
  });
  const wasSecond = answer.error instanceof ApiError && answer.error.status === 409;
  const ending = answer.isSuccess
    ? humanize(answer.variables)
    : wasSecond
      ? `Your answer was not taken. ${messageOf(answer.error)}`
      : isGone && !answer.isPending && GONE;

  /** The buttons hand the focus to the result as they go, so that the next key presses nothing. */
  const [handOver] = useState(() => (buttons: HTMLElement | null) => () => {
    if (buttons?.closest("form")?.contains(document.activeElement))
      result.current?.focus({ preventScroll: true });
  });

  function submit(event: FormEvent<HTMLFormElement>) {
    event.preventDefault();
    const button = (event.nativeEvent as SubmitEvent).submitter as HTMLButtonElement | null;
    if (button?.value && !answer.isPending && !ending) answer.mutate(button.value);
  }
  const errors = answer.error instanceof ApiError ? answer.error.fieldErrors("/values") : {};
  return (
    <form className="stack" onSubmit={submit}>
      {/* Enter presses a form's first button, and must not make a choice for the person. */}
      {wait.outcomes.length > 1 && <button type="submit" disabled hidden />}
      {!!wait.form.properties && (
        <fieldset className="run-fields" disabled={!!ending} role="presentation">
          <SchemaForm
            schema={wait.form}
            value={values}
            onChange={(next) => {
              setValues(next);
              if (answer.isError) answer.reset();
            }}
            errors={errors}
            renderField={runField}
          />
        </fieldset>
      )}
      {answer.error && !ending && !Object.keys(errors).length && (
        <Notice tone="danger">{messageOf(answer.error)}</Notice>
      )}
      <div className="row run-ending">
        {!ending && (
          <div ref={handOver} className="row wrap">
            {wait.outcomes.map((outcome, index) => (
              <Button
                key={outcome}
                type="submit"
                value={outcome}
                variant={index ? "secondary" : "primary"}
                icon={LOOKS[outcome]?.icon}
                busy={answer.isPending && answer.variables === outcome}
              >
                {LOOKS[outcome]?.label ?? humanize(outcome)}
              </Button>
            ))}
          </div>
        )}
        <p ref={result} role="status" tabIndex={-1} className="strong">
          {ending}
        </p>
      </div>
    </form>
  );
}
