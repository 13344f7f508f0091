import type { Selection } from "@/graph/model";
import { useEditor } from "../context";
import type { Change } from "./change";
import { draftKey, type Draft } from "./session";

/** A form's value. It differs from `saved` until it is saved or discarded, whatever else happens meanwhile. */
export function useDraft<Value>(
  of: Selection,
  saved: Value,
  describe: (base: Value, value: Value) => Change,
) {
  const { session } = useEditor();
  const draft = session.drafts.useValue().get(draftKey(of)) as Draft<Value> | undefined;
  const value = draft?.value ?? saved;
  const set = (fields: Partial<Value>) =>
    session.setDraft(of, {
      of,
      from: draft?.from,
      base: draft?.base ?? saved,
      value: { ...value, ...fields },
      describe,
    });
  return [value, set, draft?.base ?? saved] as const;
}
