import type { UseQueryResult } from "@tanstack/react-query";
import { Plus } from "lucide-react";
import type { ReactNode } from "react";
import { Button, Loaded, Table, type Column } from "@/ui";

export interface SectionProps<Row> {
  label: string;
  about: ReactNode;
  addLabel: string;
  onAdd: () => void;
  query: UseQueryResult<Row[]>;
  columns: Column<Row>[];
  rowKey: (row: Row) => string;
  empty?: ReactNode;
}

/** A list that an admin adds to. */
export function Section<Row>({ about, addLabel, onAdd, query, ...table }: SectionProps<Row>) {
  return (
    <>
      <div className="row wrap">
        <p className="admin-about muted">{about}</p>
        <Button variant="primary" icon={Plus} onClick={onAdd}>
          {addLabel}
        </Button>
      </div>
      <Loaded query={query}>{(rows) => <Table rows={rows} {...table} />}</Loaded>
    </>
  );
}
