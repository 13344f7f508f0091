/** Cells as spreadsheet programs put them on the clipboard: a line for each row, with tabs between. */

const FIELD = /"([^"]*(?:""[^"]*)*)"(?=[\t\n]|$)|[^\t\n]*/y;

/** Excel quotes a cell only for a tab, a line end or a quotation mark. Other quotation marks are the cell's own. */
export function cellsIn(copied: string): string[][] {
  const text = copied.replace(/\r\n?/g, "\n").replace(/\n$/, "");
  const rows: string[][] = [];
  let row: string[] = [];
  for (let at = 0; at <= text.length; at++) {
    FIELD.lastIndex = at;
    const [whole = "", inner] = FIELD.exec(text) ?? [];
    row.push(inner && /["\t\n]/.test(inner) ? inner.replaceAll('""', '"') : whole);
    at += whole.length;
    if (text[at] !== "\t") {
      rows.push(row);
      row = [];
    }
  }
  return rows;
}

/** A spreadsheet would run a cell that begins like one of its formulas. An export marks those the same way. */
function field(cell: string): string {
  const text = /^\s*[-=+@]/.test(cell) && !/^-[\d.]*$/.test(cell) ? `'${cell}` : cell;
  return /^"|[\t\n\r]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export const unmarked = (cell: string) => cell.replace(/^'(?=\s*[-=+@])/, "");

export const textOf = (rows: string[][]) => rows.map((row) => row.map(field).join("\t")).join("\n");
