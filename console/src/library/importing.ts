import { api, asFile, data, messageOf, type Schemas } from "@/api";
import type { operations } from "@/api/schema";
import { refreshLibrary } from "./queries";

export interface Upload {
  file: File;
  inspection?: Schemas["Inspection"];
  imported?: Schemas["Imported"];
  refusal?: string;
}

export type ImportOptions = NonNullable<operations["import_file"]["parameters"]["query"]>;

export const isSpreadsheet = (file: File) => /\.(csv|tsv|txt|xls[xm])$/i.test(file.name);

export const isSettled = (upload: Upload) => Boolean(upload.imported ?? upload.refusal);

/** Imports each file, goes on past a bad one, and reports after every step. */
export async function importFiles(files: File[], report: (uploads: Upload[]) => void): Promise<void> {
  const uploads: Upload[] = files.map((file) => ({ file }));
  const snapshot = () => report(uploads.map((upload) => ({ ...upload })));
  async function step(upload: Upload, work: Promise<Partial<Upload>>) {
    Object.assign(upload, await work.catch((error: unknown) => ({ refusal: messageOf(error) })));
    snapshot();
  }

  snapshot();
  for (const upload of uploads) await step(upload, inspect(upload.file));
  for (const upload of calleesFirst(uploads.filter((each) => each.inspection)))
    await step(upload, send(upload.file));
  await refreshLibrary();
}

async function inspect(file: File) {
  return { inspection: await data(api.POST("/imports/inspect", asFile(file))) };
}

export async function send(file: File, options: ImportOptions = {}) {
  const query = { default_name: file.name.replace(/(?<=.)\.\w+$/, ""), ...options };
  return { imported: await data(api.POST("/imports", { params: { query }, ...asFile(file) })) };
}

/** A reference to a sub-workflow is tied as its caller is imported, so the sub-workflow must be there. */
function calleesFirst(uploads: Upload[]): Upload[] {
  const holders = new Map(uploads.map((upload) => [upload.inspection?.origin_id, upload]));
  const seen = new Set<Upload>();
  function afterItsCallees(upload: Upload | undefined): Upload[] {
    if (!upload || seen.has(upload)) return [];
    seen.add(upload);
    return [...(upload.inspection?.calls ?? []).flatMap((id) => afterItsCallees(holders.get(id))), upload];
  }
  return uploads.flatMap(afterItsCallees);
}
