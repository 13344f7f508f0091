import { api, asFile, data, type Schemas } from "@/api";
import { isFields } from "@/ui/schema-form/schema";

export function upload(file: File): Promise<Schemas["File"]> {
  return data(api.POST("/files", { params: { query: { filename: file.name } }, ...asFile(file) }));
}

export const contentUrl = (fileId: string) => `/files/${encodeURIComponent(fileId)}/content`;

export interface FileValue {
  file_id: string;
  name?: unknown;
}

export const isFile = (value: unknown): value is FileValue =>
  isFields(value) && typeof value.file_id === "string";
