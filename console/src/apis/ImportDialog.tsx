import { useMutation } from "@tanstack/react-query";
import { useId, useState } from "react";
import { api, asFile, data, messageOf } from "@/api";
import { Button, Dialog, Field, Input, Notice, toast } from "@/ui";
import { refreshCatalog } from "./queries";
import { Report } from "./Report";

/** A document is first previewed, and imported only once its report has been shown. */
export function ImportDialog({ known, onClose }: { known?: string; onClose: () => void }) {
  const formId = useId();
  const [file, setFile] = useState<File>();
  const [form, setForm] = useState({ name: known ?? "", server: "", secrets: "", tokenUrl: "" });
  function send(document: File, options: { dry_run?: boolean; force?: boolean }) {
    const query = {
      name: form.name,
      server: form.server.trim() || undefined,
      secret: form.secrets.trim() ? form.secrets.trim().split(/[\s,]+/) : undefined,
      token_url: form.tokenUrl.trim() || undefined,
      ...options,
    };
    return data(api.POST("/catalog/openapi", { params: { query }, ...asFile(document) }));
  }
  const preview = useMutation({ mutationFn: (document: File) => send(document, { dry_run: true }) });
  const breaks = !!preview.data?.breaks.length;
  const save = useMutation({
    mutationFn: async (document: File) => {
      await send(document, { force: breaks });
      await refreshCatalog();
    },
    onSuccess: () => {
      toast.success(`Imported ${form.name}`);
      onClose();
    },
  });
  const [step, error] = [preview.data ? save : preview, preview.error ?? save.error];
  const bound = (key: keyof typeof form) => ({
    value: form[key],
    onChange: ({ target }: { target: HTMLInputElement }) => setForm({ ...form, [key]: target.value }),
  });
  function back() {
    preview.reset();
    save.reset();
  }

  const footer = (
    <>
      <Button onClick={preview.data ? back : onClose}>{preview.data ? "Back" : "Cancel"}</Button>
      <Button type="submit" form={formId} variant={breaks ? "danger" : "primary"} busy={step.isPending}>
        {breaks ? "Import anyway" : preview.data ? "Import" : "Preview"}
      </Button>
    </>
  );
  return (
    <Dialog wide title={known ? `Update ${known}` : "Import an API"} footer={footer} onClose={onClose}>
      <form
        id={formId}
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          if (file) step.mutate(file);
        }}
      >
        <div hidden={!!preview.data}>
          <div className="stack">
            <Field label="Document" hint="OpenAPI 3.0 or 3.1, as JSON or YAML.">
              <Input required type="file" onChange={({ target }) => setFile(target.files?.[0])} />
            </Field>
            <Field label="Name" hint="One word. Each node type starts with it, as in bureau.getScore.">
              <Input required readOnly={!!known} pattern="[A-Za-z][A-Za-z0-9_\-]{0,39}" {...bound("name")} />
            </Field>
            <Field label="Server" hint="Left empty, it is the one given last time, or else the document's.">
              <Input type="url" {...bound("server")} />
            </Field>
            <Field
              label="Secrets"
              hint="Optional: the name of a stored secret, never its value. For several, write SCHEME=NAME for each."
            >
              <Input autoComplete="off" {...bound("secrets")} />
            </Field>
            <Field
              label="Token address"
              hint="Optional, for OAuth: where to fetch tokens, if not where the document says."
            >
              <Input type="url" {...bound("tokenUrl")} />
            </Field>
          </div>
        </div>
        {error && <Notice tone="danger">{messageOf(error)}</Notice>}
        {preview.data && <Report report={preview.data} />}
      </form>
    </Dialog>
  );
}
