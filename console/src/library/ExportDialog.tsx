import { useState } from "react";
import { api, branchOf, data } from "@/api";
import type { operations } from "@/api/schema";
import { Checkbox, FormDialog, Segmented } from "@/ui";
import { useTableChoice } from "./TableChoice";

type Format =
  NonNullable<NonNullable<operations["export_workflow"]["parameters"]["query"]>["format"]> | "openapi";

const FORMATS: Record<Format, { label: string; suffix: string; about: string }> = {
  json: {
    label: "JSON",
    suffix: "json",
    about:
      "Imports as the same workflow on any installation. It names secrets, and has none of their values.",
  },
  python: {
    label: "Python",
    suffix: "py",
    about: "A module that needs only the standard library, with its sub-workflows.",
  },
  bundle: {
    label: "Bundle",
    suffix: "bundle.json",
    about: "The workflow with its sub-workflows and checks, for edgewise.load in your own process.",
  },
  openapi: {
    label: "OpenAPI",
    suffix: "openapi.json",
    about: "How to run the published version, with its types. A generator can make a client from it.",
  },
  mermaid: { label: "Mermaid", suffix: "mmd", about: "A flowchart for documents." },
  dmn: { label: "DMN", suffix: "dmn", about: "A decision model, for a workflow of tables and formulas." },
  csv: { label: "CSV", suffix: "csv", about: "The decision table. Edit it, and import it as a version." },
  xlsx: { label: "Excel", suffix: "xlsx", about: "The decision table. Edit it, and import it as a version." },
};

export function ExportDialog({ id, name, onClose }: { id: string; name: string; onClose: () => void }) {
  const [format, setFormat] = useState<Format>("json");
  const [history, setHistory] = useState(false);
  const table = useTableChoice(id);
  const isSheet = (each: string) => each === "csv" || each === "xlsx";
  const offered = Object.entries(FORMATS).filter(([each]) =>
    each === "openapi" ? !branchOf(id) : table.nodeId || !isSheet(each),
  );

  function fetchFile() {
    const path = { workflow_id: id };
    if (format === "openapi")
      return data(api.GET("/workflows/{workflow_id}/openapi", { params: { path }, parseAs: "blob" }));
    const query = { format, history: history && format === "json", node_id: table.nodeId };
    return data(api.GET("/workflows/{workflow_id}/export", { params: { path, query }, parseAs: "blob" }));
  }
  async function download() {
    const href = URL.createObjectURL(await fetchFile());
    Object.assign(document.createElement("a"), { href, download: `${id}.${FORMATS[format].suffix}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
  return (
    <FormDialog title={`Export ${name}`} action="Download" onSubmit={download} onClose={onClose}>
      <Segmented
        label="Format"
        value={format}
        onChange={setFormat}
        options={offered.map(([value, { label }]) => ({ value: value as Format, label }))}
      />
      <p className="muted">{FORMATS[format].about}</p>
      {isSheet(format) && table.control}
      {format === "json" && (
        <Checkbox
          label="With every earlier version"
          checked={history}
          onChange={({ target }) => setHistory(target.checked)}
        />
      )}
    </FormDialog>
  );
}
