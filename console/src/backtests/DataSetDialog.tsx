import { useQuery } from "@tanstack/react-query";
import { api, asFile, branchOf, data, mainOf, workflowQuery } from "@/api";
import { useWorkflow } from "@/app/WorkflowLayout";
import { Field, FormDialog, Input } from "@/ui";

interface Choices {
  file?: File;
  version?: string;
  compareTo?: string;
  by: string;
  sheet: string;
  /** For each input, the column that gives it. */
  columns: Record<string, string>;
}

export const NO_CHOICES: Choices = { by: "", sheet: "", columns: {} };

interface DataSetDialogProps {
  choices: Choices;
  onChange: (choices: Choices) => void;
  onStarted: (backtestId: string) => void;
  onClose: () => void;
}

export function DataSetDialog({ choices, onChange, onStarted, onClose }: DataSetDialogProps) {
  const { id, version: latest, canvas } = useWorkflow();
  const main = useQuery(workflowQuery(mainOf(id))).data;
  const live = main?.published_version;
  const { file, by, sheet, columns, version = String(latest) } = choices;
  const compareTo = choices.compareTo ?? String(live ?? (branchOf(id) ? main?.version : undefined) ?? "");
  const set = (more: Partial<Choices>) => onChange({ ...choices, ...more });
  const isWorkbook = /\.xls[xm]$/i.test(file?.name ?? "");

  async function start() {
    if (!file) return;
    const query = {
      version: Number(version),
      compare_to: Number(compareTo) || undefined,
      by: by.split(",").flatMap((name) => name.trim() || []),
      column: Object.entries(columns).flatMap(([input, name]) =>
        name.trim() ? `${name.trim()}=${input}` : [],
      ),
      sheet: (isWorkbook && sheet) || undefined,
      wait: false,
    };
    const params = { path: { workflow_id: id }, query };
    // A browser names the type by the file's suffix, and JSON would be taken for a request.
    const rows = new Blob([file]);
    onStarted((await data(api.POST("/workflows/{workflow_id}/backtests", { params, ...asFile(rows) }))).id);
  }
  return (
    <FormDialog title="Try a data set" action="Start the backtest" onSubmit={start} onClose={onClose}>
      <Field
        label="File"
        hint={file ? `${file.name} is chosen.` : "CSV, Excel or JSON Lines, with a column for each input."}
      >
        <Input type="file" required={!file} onChange={({ target }) => set({ file: target.files?.[0] })} />
      </Field>
      {isWorkbook && (
        <Field label="Sheet" hint="Its name, if several fit.">
          <Input value={sheet} onChange={({ target }) => set({ sheet: target.value })} />
        </Field>
      )}
      <Field label="Version to try" hint={`The latest is ${latest}.`}>
        <Input
          type="number"
          required
          min={1}
          max={latest}
          value={version}
          onChange={({ target }) => set({ version: target.value })}
        />
      </Field>
      <Field
        label="Version to compare with"
        hint={`Of the main line. ${live ? `Version ${live} is live.` : "None is live."}`}
      >
        <Input
          type="number"
          min={1}
          max={main?.version}
          value={compareTo}
          onChange={({ target }) => set({ compareTo: target.value })}
        />
      </Field>
      <Field label="Break down by" hint="Up to five columns, with commas between them, such as region.">
        <Input value={by} onChange={({ target }) => set({ by: target.value })} />
      </Field>
      <details>
        <summary className="muted">Columns that are not named as their inputs</summary>
        <div className="stack">
          {Object.keys(canvas.contract?.input?.properties ?? {}).map((input) => (
            <Field key={input} label={`Column for ${input}`}>
              <Input
                placeholder={input}
                value={Object.hasOwn(columns, input) ? columns[input] : ""}
                onChange={({ target }) => set({ columns: { ...columns, [input]: target.value } })}
              />
            </Field>
          ))}
        </div>
      </details>
    </FormDialog>
  );
}
