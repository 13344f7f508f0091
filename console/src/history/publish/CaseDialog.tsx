import "./publish.css";
import { useState } from "react";
import type { Schemas } from "@/api";
import { Group } from "@/editor/forms/controls";
import { AtPlace } from "@/editor/forms/sources";
import { InputsForm } from "@/runs/InputsForm";
import { Checkbox, defaultsOf, Field, FormDialog, Input, Select, toast } from "@/ui";
import { titlesOf } from "../wording";
import { SomeFields, StandInFields } from "./CaseFields";
import { addCaseIfItPasses, changeChecks, replaced } from "./foresight";

type Case = Schemas["Case"];

interface CaseDialogProps {
  workflowId: string;
  canvas: Schemas["Canvas"];
  /** The case to change. */
  kept?: Case;
  /** What a new one starts as. */
  start?: Case;
  /** A version that a new one is meant to pass on. If it fails there, it is saved only when asked again. */
  passesOn?: number;
  onClose: () => void;
}

export function CaseDialog({ workflowId, canvas, kept, start, passesOn, onClose }: CaseDialogProps) {
  const [draft, setDraft] = useState<Case>(
    kept ?? start ?? { name: "", inputs: defaultsOf(canvas.contract?.input ?? {}) },
  );
  const { status = "succeeded", outcome, output, reaches = [] } = draft.expect ?? {};
  const expect = (more: Case["expect"]) => setDraft({ ...draft, expect: { ...draft.expect, ...more } });
  const outcomes = new Set([...(canvas.contract?.outcomes ?? []), ...(outcome ? [outcome] : [])]);
  // A node that is gone stays listed, so that it can be taken out.
  const nodeIds = new Set([
    ...(canvas.nodes ?? []).map(({ id }) => id),
    ...((kept ?? start)?.expect?.reaches ?? []),
  ]);
  const title = titlesOf(canvas);

  const [failing, setFailing] = useState<Case>();
  const isKnownToFail = failing === draft;

  async function save() {
    if (passesOn && !isKnownToFail) {
      const { shortfall } = await addCaseIfItPasses(workflowId, passesOn, draft);
      if (shortfall) {
        setFailing(draft);
        throw new Error(
          `Not saved: it fails on version ${passesOn}, and would block publishing. ${shortfall} ` +
            "Take out what differs from run to run, such as a time or an id.",
        );
      }
    } else await changeChecks(workflowId, ({ cases }) => ({ cases: replaced(cases, kept, draft) }));
    toast.success("Publishing now requires this case");
  }

  return (
    <FormDialog
      wide
      title={kept ? "Edit the case" : "Add a case"}
      action={isKnownToFail ? "Save it anyway" : "Save the case"}
      onSubmit={save}
      onClose={onClose}
    >
      <Field label="Name">
        <Input
          required
          value={draft.name}
          onChange={(event) => setDraft({ ...draft, name: event.target.value })}
        />
      </Field>
      <AtPlace place={{ workflowId, isRule: true }}>
        <div className="review">
          <section className="stack" aria-label="Given">
            <h3>Given</h3>
            <InputsForm
              canvas={canvas}
              value={draft.inputs ?? {}}
              onChange={(inputs) => setDraft({ ...draft, inputs })}
            />
            <StandInFields
              workflowId={workflowId}
              title={title}
              value={draft.stand_ins ?? {}}
              onChange={(stand_ins) => setDraft({ ...draft, stand_ins })}
            />
          </section>
          <section className="stack" aria-label="Expect">
            <h3>Expect</h3>
            <Field label="The run">
              <Select
                value={status}
                onChange={({ target }) =>
                  expect(
                    target.value === "failed"
                      ? { status: "failed", outcome: undefined }
                      : { status: "succeeded" },
                  )
                }
              >
                <option value="succeeded">Succeeds</option>
                <option value="failed">Fails</option>
              </Select>
            </Field>
            {status === "succeeded" && (
              <Field label="Outcome">
                <Select
                  value={outcome ?? ""}
                  onChange={({ target }) => expect({ outcome: target.value || undefined })}
                >
                  <option value="">Any</option>
                  {[...outcomes].map((name) => (
                    <option key={name} value={name}>
                      {name}
                    </option>
                  ))}
                </Select>
              </Field>
            )}
            <Group label="Output" hint="Fill in only what it must have.">
              <SomeFields at={["output"]} value={output} onChange={(fields) => expect({ output: fields })} />
            </Group>
            <fieldset className="case-nodes">
              <legend className="field-label">Nodes that must run</legend>
              {[...nodeIds].map((id) => (
                <Checkbox
                  key={id}
                  label={title(id)}
                  checked={reaches.includes(id)}
                  onChange={({ target }) =>
                    expect({
                      reaches: target.checked ? [...reaches, id] : reaches.filter((each) => each !== id),
                    })
                  }
                />
              ))}
            </fieldset>
          </section>
        </div>
      </AtPlace>
    </FormDialog>
  );
}
