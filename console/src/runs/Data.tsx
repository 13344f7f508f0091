import { Download } from "lucide-react";
import { JsonView } from "@/ui";
import { contentUrl, isFile } from "./files";

/** Named values, with a link to each file among them. */
export function Data({ label, value }: { label: string; value: Record<string, unknown> | null | undefined }) {
  if (!value || !Object.keys(value).length) return null;
  return (
    <div className="stack tight">
      <p className="run-label">{label}</p>
      <JsonView label={label} value={value} />
      {Object.values(value)
        .flat()
        .filter(isFile)
        .map(({ file_id, name }, index) => (
          <a key={index} className="row" href={contentUrl(file_id)} download>
            <Download />
            {String(name ?? file_id)}
          </a>
        ))}
    </div>
  );
}
