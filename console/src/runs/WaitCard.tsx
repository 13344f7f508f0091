import "./runs.css";
import { useMutation } from "@tanstack/react-query";
import { Check, X } from "lucide-react";
import { useState, type FormEvent, type ReactNode } from "react";
import { api, ApiError, data, messageOf, queryClient, useCan, useIdentity, type Schemas } from "@/api";
import { Button, defaultsOf, humanize, JsonView, Notice, SchemaForm, Time, toast } from "@/ui";
import { fileField } from "./InputsForm";
import { runQuery } from "./useRun";

const LOOKS: Partial<Record<string, { label: string; icon: typeof Check }>> = {
  approved: { label: "Approve", icon: Check },
  rejected: { label: "Reject", icon: X },
  submitted: { label: "Submit", icon: Check },
};

/** A run's question to a person, with the form to answer it. */
export function WaitCard({ wait, source }: { wait: Schemas["Wait"]; source?: ReactNode }) {
  const { user } = useIdentity();
  const mayAnswer = useCan("runner") && (!wait.approvers.length || wait.approvers.includes(user));
  const isOwn = wait.starters?.includes(user);
  const prompt = wait.prompt || "Your answer is needed";
  return (
    <article className="card stack run-wait" aria-label={prompt}>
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
      {mayAnswer && !isOwn && <AnswerForm wait={wait} />}
    </article>
  );
}

function AnswerForm({ wait }: { wait: Schemas["Wait"] }) {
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
    onSuccess(_run, outcome) {
      toast.success(humanize(outcome));
      return refresh();
    },
    onError(error) {
      if (!(error instanceof ApiError && error.status === 409)) return;
      toast.error(error); // someone else was first, so this card is about to go
      return refresh();
    },
  });

  function submit(event: FormEvent<HTMLFormElement>) {
    event.preventDefault();
    const button = (event.nativeEvent as SubmitEvent).submitter as HTMLButtonElement | null;
    if (button?.value && !answer.isPending) answer.mutate(button.value);
  }
  const errors = answer.error instanceof ApiError ? answer.error.fieldErrors("/values") : {};
  return (
    <form className="stack" onSubmit={submit}>
      {/* Enter presses a form's first button, and must not make a choice for the person. */}
      {wait.outcomes.length > 1 && <button type="submit" disabled hidden />}
      {!!wait.form.properties && (
        <SchemaForm
          schema={wait.form}
          value={values}
          onChange={(next) => {
            setValues(next);
            if (answer.isError) answer.reset();
          }}
          errors={errors}
          renderField={fileField}
        />
      )}
      {answer.error && !Object.keys(errors).length && (
        <Notice tone="danger">{messageOf(answer.error)}</Notice>
      )}
      <div className="row">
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
    </form>
  );
}
