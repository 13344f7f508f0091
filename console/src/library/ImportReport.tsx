import { LoaderCircle } from "lucide-react";
import { useState } from "react";
import type { Schemas } from "@/api";
import { Badge, Button, ButtonLink, count, Dialog, Notice } from "@/ui";
import { ImportDialog } from "./ImportDialog";
import { isSettled, isSpreadsheet, type Upload } from "./importing";

interface ImportReportProps {
  uploads: Upload[];
  onChange: (uploads: Upload[]) => void;
  onClose: () => void;
}

export function ImportReport({ uploads, onChange, onClose }: ImportReportProps) {
  const [again, setAgain] = useState<Upload>();
  const settled = uploads.filter(isSettled).length;
  const isDone = settled === uploads.length;
  const imported = uploads.filter((upload) => upload.imported).length;
  const footer = (
    <Button variant="primary" busy={!isDone} onClick={onClose}>
      Done
    </Button>
  );
  if (again) {
    return (
      <ImportDialog
        title={`Import ${again.file.name} again`}
        file={again.file}
        into={again.imported?.id}
        onImported={(result) =>
          onChange(uploads.map((each) => (each === again ? { file: each.file, imported: result } : each)))
        }
        onClose={() => setAgain(undefined)}
      />
    );
  }
  return (
    <Dialog title="Import" wide footer={footer} onClose={() => isDone && onClose()}>
      <p role="status" className="muted">
        {isDone
          ? `Imported ${imported} of ${count(uploads.length, "file")}.`
          : `Importing ${settled + 1} of ${uploads.length}…`}
      </p>
      <ul className="stack">
        {uploads.map((upload, index) => (
          <li key={index} className="card stack tight" aria-label={upload.file.name}>
            <Outcome {...upload} />
            {isDone && isSpreadsheet(upload.file) && (
              <div className="row">
                <p className="muted small grow">{upload.imported && tableIn(upload.imported.canvas)}</p>
                {upload.imported && <RulesLink {...upload.imported} />}
                <Button size="small" onClick={() => setAgain(upload)}>
                  Outputs and hit policy…
                </Button>
              </div>
            )}
          </li>
        ))}
      </ul>
    </Dialog>
  );
}

function RulesLink({ id, canvas }: Schemas["Imported"]) {
  const node = canvas.nodes?.find(({ type }) => type === "decision_table")?.id ?? "";
  return (
    <ButtonLink size="small" to={`/workflows/${id}?node=${encodeURIComponent(node)}&rules`}>
      Open the rules
    </ButtonLink>
  );
}

/** How the sheet was read, so that a wrong choice of outputs is seen at once. */
function tableIn(canvas: Schemas["Canvas"]) {
  const table = canvas.nodes?.find(({ type }) => type === "decision_table")?.config as
    { hit_policy: string; outputs: { name: string }[]; rules: unknown[] } | undefined;
  const outputs = table?.outputs.map(({ name }) => name).join(", ");
  return (
    table && `Decides ${outputs} by ${count(table.rules.length, "rule")}, hit policy ${table.hit_policy}.`
  );
}

function Outcome({ file, imported, refusal }: Upload) {
  if (!imported) {
    return (
      <>
        <div className="row">
          <h3 className="grow truncate">{file.name}</h3>
          {refusal ? <Badge tone="danger">Not imported</Badge> : <LoaderCircle className="spin" />}
        </div>
        {refusal && <Notice tone="danger">{refusal}</Notice>}
      </>
    );
  }
  const { id, canvas, format, losses, diagnostics, services = {} } = imported;
  const runs = !losses.some(({ code }) => code === "does_not_run");
  const errors = diagnostics.filter(({ severity }) => severity === "error").length;
  return (
    <>
      <div className="row wrap">
        <div className="library-file grow">
          <h3 className="truncate">{canvas.name || id}</h3>
          <p className="muted small">
            {file.name} · {format} · {count(canvas.nodes?.length ?? 0, "node")}
          </p>
        </div>
        {runs ? (
          errors > 0 && <Badge tone="danger">{count(errors, "error")} to fix</Badge>
        ) : (
          <Badge>Does not run</Badge>
        )}
        <Badge tone={losses.length ? "warning" : "success"}>
          {losses.length ? count(losses.length, "loss", "losses") : "Nothing lost"}
        </Badge>
        <ButtonLink size="small" to={`/workflows/${id}`}>
          Open
        </ButtonLink>
      </div>
      {Object.entries(services).map(([name, serviceId]) => (
        <div key={name} className="row">
          <p className="muted small grow truncate">Decision service {name}</p>
          <ButtonLink size="small" to={`/workflows/${serviceId}`} aria-label={`Open ${name}`}>
            Open
          </ButtonLink>
        </div>
      ))}
      {losses.length > 0 && <Losses losses={losses} canvas={canvas} />}
    </>
  );
}

export function Losses({ losses, canvas }: { losses: Schemas["Loss"][]; canvas: Schemas["Canvas"] }) {
  const labels = new Map(canvas.nodes?.map((node) => [node.id, node.label]));
  function nodeOf({ node_id, message }: Schemas["Loss"]) {
    const name = node_id && (labels.get(node_id) || node_id);
    return name && !message.startsWith(name) && <span className="strong">{name}: </span>;
  }
  return (
    <ul className="library-losses" aria-label="What did not carry over">
      {losses.map((loss, index) => (
        <li key={index}>
          {nodeOf(loss)}
          {loss.message}
        </li>
      ))}
    </ul>
  );
}
