import { useMutation, useQuery } from "@tanstack/react-query";
import { Play } from "lucide-react";
import { useState, type ComponentProps } from "react";
import { useNavigate } from "react-router";
import { api, ApiError, data, queryClient, useCan, workflowQuery, type Schemas } from "@/api";
import type { EditorHandle } from "@/editor/handle";
import { Button, Checkbox, defaultsOf, Field, FormDialog, Input, Loaded, Select } from "@/ui";
import type { Fields } from "@/ui/schema-form/schema";
import { InputsForm } from "./InputsForm";

/** By workflow, so that trying it again after an edit needs no typing. */
const lastInputs = new Map<string, Fields>();

interface RunChoices {
  /** Its latest version. */
  workflow: Schemas["Workflow"];
  /** The version to offer first. By default, the live one. */
  version?: number;
  /** A run to start from. */
  like?: Schemas["Run"];
}

interface RunButtonProps extends RunChoices, ComponentProps<typeof Button> {
  /** In the editor, where a save may still be on its way. */
  settled?: EditorHandle["settled"];
}

/** Nothing, for whoever may not run this workflow. */
export function RunButton({ workflow, version, like, settled, children = "Run", ...look }: RunButtonProps) {
  const mayRun = useCan(workflow.published_version ? "runner" : "editor") && !workflow.archived_at;
  const [isOpen, setOpen] = useState(false);
  const open = useMutation({
    async mutationFn() {
      const latest = settled ? await settled() : workflow.version;
      if (!latest) return;
      // The dialog gives the focus to its first field, which should be the first input.
      const offered = version ?? workflow.published_version ?? latest;
      await queryClient.prefetchQuery({ ...workflowQuery(workflow.id, offered), staleTime: Infinity });
      setOpen(true);
    },
  });
  if (!mayRun) return null;
  return (
    <>
      <Button icon={Play} busy={open.isPending} onClick={() => open.mutate()} {...look}>
        {children}
      </Button>
      {isOpen && (
        <RunDialog workflow={workflow} version={version} like={like} onClose={() => setOpen(false)} />
      )}
    </>
  );
}

function RunDialog({ workflow, version: offered, like, onClose }: RunChoices & { onClose: () => void }) {
  const { id, version: latest, published_version: live } = workflow;
  const navigate = useNavigate();
  const versions = new Set(useCan("editor") ? [offered, live, latest] : [live]);
  const choices = [...versions].filter((each) => each != null);
  const [picked, setPicked] = useState<number>();
  const version = choices.find((each) => each === picked) ?? choices[0] ?? latest;
  const chosen = useQuery(workflowQuery(id, version));
  const [typed, setTyped] = useState<{ version?: number; inputs?: Fields }>({
    inputs: like?.inputs ?? lastInputs.get(id),
  });
  const [errors, setErrors] = useState<Record<string, string>>();
  const [options, setOptions] = useState({
    dry_run: like?.dry_run ?? false,
    step: false,
    reference: "",
    conversation_id: like?.conversation_id ?? "",
  });
  const set = (more: Partial<typeof options>) => setOptions({ ...options, ...more });

  // What was typed for another version may have fields that this one lacks, and lack some that it has.
  const schema = chosen.data?.canvas.contract?.input ?? {};
  const isShown = ([name]: [string, unknown]) => !schema.properties || Object.hasOwn(schema.properties, name);
  const defaults = typed.version === version ? {} : defaultsOf(schema); // a field that was just emptied stays so
  const inputs = Object.fromEntries(Object.entries({ ...defaults, ...typed.inputs }).filter(isShown));

  async function start() {
    const body = {
      ...options,
      inputs,
      version,
      wait: false,
      reference: options.reference || undefined,
      conversation_id: options.conversation_id || undefined,
    };
    lastInputs.set(id, inputs);
    try {
      const run = await data(
        api.POST("/workflows/{workflow_id}/runs", { params: { path: { workflow_id: id } }, body }),
      );
      await navigate(`/runs/${run.id}`);
    } catch (error) {
      const marked = error instanceof ApiError ? error.fieldErrors("/inputs") : {};
      setErrors(marked);
      throw Object.keys(marked).length ? new Error("It did not start. Check the inputs above.") : error;
    }
  }

  return (
    <FormDialog
      title={`Run ${workflow.canvas.name || id}`}
      action="Start the run"
      onSubmit={start}
      onClose={onClose}
    >
      {choices.length > 1 && (
        <Field label="Version">
          <Select value={version} onChange={({ target }) => setPicked(Number(target.value))}>
            {choices.map((each) => (
              <option key={each} value={each}>
                Version {each}
                {each === live ? " (published)" : each === latest && " (latest)"}
              </option>
            ))}
          </Select>
        </Field>
      )}
      <Loaded query={chosen}>
        {({ canvas }) => (
          <InputsForm
            canvas={canvas}
            value={inputs}
            onChange={(next) => {
              setTyped({ version, inputs: next });
              setErrors(undefined);
            }}
            errors={errors}
          />
        )}
      </Loaded>
      <div className="stack tight run-options">
        <Checkbox
          label="Dry run"
          hint="Calls nothing and asks nobody."
          checked={options.dry_run}
          onChange={({ target }) => set({ dry_run: target.checked })}
        />
        <Checkbox
          label="Step through"
          hint="Starts paused, to go one node at a time."
          checked={options.step}
          onChange={({ target }) => set({ step: target.checked })}
        />
        <details>
          <summary className="muted">Reference and conversation</summary>
          <div className="stack">
            <Field label="Reference" hint="Your own name for this run, to find it by.">
              <Input value={options.reference} onChange={({ target }) => set({ reference: target.value })} />
            </Field>
            <Field label="Conversation" hint="Runs with the same one share their conversation state.">
              <Input
                value={options.conversation_id}
                onChange={({ target }) => set({ conversation_id: target.value })}
              />
            </Field>
          </div>
        </details>
      </div>
    </FormDialog>
  );
}
