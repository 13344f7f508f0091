import { Pencil, Trash2 } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Confirm, IconButton } from "@/ui";
import { change } from "./queries";
import { Section, type SectionProps } from "./Section";

interface NamedSectionProps<Row> extends Omit<SectionProps<Row>, "onAdd" | "rowKey"> {
  editVerb: string;
  /** Without a row, it adds one. */
  dialog: (row: Row | undefined, onClose: () => void) => ReactNode;
  onDelete: (name: string) => Promise<unknown>;
  deletionWarning: string;
}

/** A list of things that are added, edited and deleted by their names. */
export function NamedSection<Row extends { name: string }>({
  editVerb,
  dialog,
  onDelete,
  deletionWarning,
  columns,
  ...section
}: NamedSectionProps<Row>) {
  const [edited, setEdited] = useState<{ row?: Row }>();
  const [doomed, setDoomed] = useState<string>();
  const actions = (row: Row) => (
    <>
      <IconButton icon={Pencil} label={`${editVerb} ${row.name}`} onClick={() => setEdited({ row })} />
      <IconButton icon={Trash2} label={`Delete ${row.name}`} onClick={() => setDoomed(row.name)} />
    </>
  );
  return (
    <>
      <Section
        {...section}
        onAdd={() => setEdited({})}
        rowKey={(row) => row.name}
        columns={[...columns, { header: "Actions", cell: actions, actions: true }]}
      />
      {edited && dialog(edited.row, () => setEdited(undefined))}
      {doomed && (
        <Confirm
          title={`Delete ${doomed}?`}
          action="Delete"
          onClose={() => setDoomed(undefined)}
          onSubmit={() => change(onDelete(doomed))}
        >
          {deletionWarning}
        </Confirm>
      )}
    </>
  );
}
