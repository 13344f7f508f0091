import { useEffect, useRef, type ReactNode } from "react";
import { Button, Notice, Sheet } from "@/ui";
import { FindingText } from "../advice/Checklist";
import type { Finding } from "../advice/findings";
import { useEditor } from "../context";
import { draftKey } from "../saving/session";

/** Where the focus is wanted. A new object asks again. */
export type Focus = { field: string } | undefined;

export interface InspectorProps {
  findings: Finding[];
  focus: Focus;
  onClose: () => void;
}

/** What every inspector has: its findings on top, and the buttons for its unsaved edits below. */
export function Frame({
  title,
  actions,
  findings,
  focus,
  onClose,
  children,
}: InspectorProps & { title: ReactNode; actions?: ReactNode; children: ReactNode }) {
  const { session, selection } = useEditor();
  const draft = session.drafts.useValue().get(draftKey(selection));
  const { queue, obstacle } = session.state.useValue();
  const body = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (focus && body.current) focusField(body.current, focus.field);
  }, [focus]);

  function finish(action: () => void) {
    body.current?.focus({ preventScroll: true }); // the button is about to go
    action();
  }

  const footer = draft && (
    <>
      {draft.refusal && (
        <Notice tone="danger" title="Not saved">
          {draft.refusal}
        </Notice>
      )}
      <Button variant="ghost" onClick={() => finish(() => session.setDraft(selection))}>
        Discard
      </Button>
      <Button
        variant="primary"
        busy={queue.length > 0 && !obstacle}
        disabled={!!obstacle}
        onClick={() => finish(() => session.saveDraft(selection))}
      >
        Save
      </Button>
    </>
  );
  return (
    <Sheet className="editor-inspector" title={title} actions={actions} footer={footer} onClose={onClose}>
      <div ref={body} className="stack editor-inspected" tabIndex={-1}>
        {findings.length > 0 && (
          <ul className="stack tight" aria-label="Findings">
            {findings.map((finding, index) => (
              <li key={index}>
                <FindingText {...finding} />
              </li>
            ))}
          </ul>
        )}
        {children}
      </div>
    </Sheet>
  );
}

/** A viewer sees the same form, and cannot change it. What stands `above` it works for a viewer too. */
export function Form({ above, children }: { above?: ReactNode; children: ReactNode }) {
  return (
    <>
      {above}
      <fieldset className="stack editor-form" disabled={!useEditor().canEdit} role="presentation">
        {children}
      </fieldset>
    </>
  );
}

function focusField(body: HTMLElement, field: string): void {
  const places = [...body.querySelectorAll<HTMLElement>("[data-field]")];
  const place = places.findLast(
    ({ dataset }) => field === dataset.field || /^[.[]/.test(field.split(dataset.field ?? "")[1] ?? ""),
  );
  place?.closest("details")?.setAttribute("open", "");
  const control =
    place?.querySelector<HTMLElement>("[data-mistake]") ??
    place?.querySelector<HTMLElement>(".control:not(:disabled)") ??
    place?.querySelector<HTMLElement>("button:enabled");
  (control ?? body).focus({ preventScroll: !control });
}
