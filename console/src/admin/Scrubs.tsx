import { useQuery } from "@tanstack/react-query";
import { Eraser } from "lucide-react";
import { useState } from "react";
import { api } from "@/api";
import { Checkbox, Empty, Field, FormDialog, Input, TextArea, Time } from "@/ui";
import { Section } from "./Section";
import { change, scrubsQuery } from "./queries";

export function Scrubs() {
  const scrubs = useQuery(scrubsQuery);
  const [isOpen, setIsOpen] = useState(false);
  return (
    <>
      <Section
        label="Scrubs"
        about="A scrub takes a leaked credential out of every version, run and conversation. Revoke the credential too."
        addLabel="Scrub a credential"
        onAdd={() => setIsOpen(true)}
        query={scrubs}
        rowKey={(scrub) => scrub.id}
        columns={[
          { header: "Reason", cell: (scrub) => scrub.reason },
          {
            header: "Records changed",
            cell: (scrub) =>
              scrub.finished_at
                ? Object.values(scrub.changed).reduce((sum, count) => sum + count, 0)
                : "Not finished",
          },
          { header: "When", cell: (scrub) => <Time value={scrub.created_at} /> },
          { header: "By", cell: (scrub) => scrub.created_by, secondary: true },
        ]}
        empty={<Empty icon={Eraser} title="Nothing has been scrubbed" />}
      />
      {isOpen && <ScrubDialog onClose={() => setIsOpen(false)} />}
    </>
  );
}

function ScrubDialog({ onClose }: { onClose: () => void }) {
  const [value, setValue] = useState("");
  const [reason, setReason] = useState("");
  const [force, setForce] = useState(false);
  return (
    <FormDialog
      danger
      title="Scrub a credential"
      action="Scrub"
      onSubmit={() => change(api.POST("/scrubs", { body: { value: value.trim(), reason, force } }))}
      onClose={onClose}
    >
      <Field label="Credential" hint="Every copy becomes [scrubbed]. This cannot be undone.">
        <TextArea
          required
          className="admin-masked mono"
          autoComplete="off"
          spellCheck={false}
          value={value}
          onChange={({ target }) => setValue(target.value)}
        />
      </Field>
      <Field label="Reason">
        <Input required value={reason} onChange={({ target }) => setReason(target.value)} />
      </Field>
      <Checkbox
        label="Also from versions that still run"
        checked={force}
        onChange={({ target }) => setForce(target.checked)}
      />
    </FormDialog>
  );
}
