import { createContext, use } from "react";
import type { Schemas } from "@/api";

/** The version under review. */
export interface Subject {
  workflowId: string;
  version: number;
  live: number | null;
  canvas: Schemas["Canvas"];
  canEdit: boolean;
  title: (nodeId: string) => string;
}

export const SubjectContext = createContext<Subject | null>(null);

export function useSubject(): Subject {
  const subject = use(SubjectContext);
  if (!subject) throw new Error("Only the parts of a review have a subject.");
  return subject;
}
