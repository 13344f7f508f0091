import { useState, type ReactNode } from "react";
import { useIsInUse, useSteadyRows } from "./steady";

export interface Column<Row> {
  header: string;
  cell: (row: Row) => ReactNode;
  /** Holds buttons: it is as narrow as they are, and only screen readers get its header. */
  actions?: boolean;
  /** Left out on a phone. */
  secondary?: boolean;
}

interface TableProps<Row> {
  label: string;
  columns: Column<Row>[];
  rows: Row[];
  rowKey: (row: Row) => string | number;
  empty?: ReactNode;
}

/** No row moves while the pointer or the focus is in it. Give it a new `key` to show another list at once. */
export function Table<Row>({ label, columns, rows, rowKey, empty }: TableProps<Row>) {
  const [element, setElement] = useState<HTMLElement | null>(null);
  const [steady, catchUp] = useSteadyRows(rows, rowKey, useIsInUse(element));
  const shown = steady.filter(({ isLate }) => !isLate);
  const hasActions = columns.some(({ actions }) => actions);
  if (!shown.length && empty) return <div className="card">{empty}</div>;
  const classOf = (column: Column<Row>) =>
    column.actions ? "table-actions" : column.secondary ? "not-on-phone" : undefined;
  return (
    <div ref={setElement} className="table">
      {shown.length < steady.length && (
        <button type="button" className="table-news" onClick={catchUp}>
          Show {steady.length - shown.length} new
        </button>
      )}
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column.header} scope="col" className={classOf(column)}>
                {column.actions ? <span className="visually-hidden">{column.header}</span> : column.header}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {shown.map(({ key, row, isGone }) => (
            <tr key={key} data-gone={(isGone && hasActions) || undefined}>
              {columns.map((column) => (
                <td key={column.header} className={classOf(column)}>
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
