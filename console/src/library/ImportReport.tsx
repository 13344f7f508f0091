import { LoaderCircle } from "lucide-react";
import type { Schemas } from "@/api";
import { Badge, Button, ButtonLink, count, Dialog, Notice } from "@/ui";
import { isSettled, type Upload } from "./importing";

export function ImportReport({ uploads, onClose }: { uploads: Upload[]; onClose: () => void }) {
  const settled = uploads.filter(isSettled).length;
  const isDone = settled === uploads.length;
  const imported = uploads.filter((upload) => upload.imported).length;
  const footer = (
    <Button variant="primary" busy={!isDone} onClick={onClose}>
      Done
    </Button>
  );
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
          </li>
        ))}
      </ul>
    </Dialog>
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
  const { id, canvas, format, losses, diagnostics } = imported;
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
      {losses.length > 0 && <Losses losses={losses} canvas={canvas} />}
    </>
  );
}

function Losses({ losses, canvas }: { losses: Schemas["Loss"][]; canvas: Schemas["Canvas"] }) {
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
