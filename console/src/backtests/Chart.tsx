import "./backtests.css";

export interface ChartRow {
  name: string;
  /** One for each series. */
  bars: { size: number; text: string }[];
  note?: string;
}

export const MOST_BARS = 20;

export const bar = (size = 0) => ({ size, text: size.toLocaleString("en") });

interface ChartProps {
  label: string;
  heading: string;
  /** Of two, the first is the old version. */
  series: string[];
  /** The heading of the rows' notes. */
  notes?: string;
  rows: ChartRow[];
  /** For rows that have different units. */
  scalesEachRow?: boolean;
}

const largest = (rows: ChartRow[]) =>
  Math.max(...rows.flatMap(({ bars }) => bars.map(({ size }) => Math.abs(size))));

/** A bar chart that is a table, so that each bar has its figure as text. */
export function Chart({ label, heading, series, notes, rows, scalesEachRow }: ChartProps) {
  const most = largest(rows);
  return (
    <table className="chart" aria-label={label}>
      <thead>
        <tr>
          <th scope="col">{heading}</th>
          {series.map((name) => (
            <th key={name} scope="col" style={{ width: `${56 / series.length}%` }}>
              {name}
            </th>
          ))}
          {notes && (
            <th scope="col" className="chart-note">
              {notes}
            </th>
          )}
        </tr>
      </thead>
      <tbody>
        {rows.map((row, index) => (
          <tr key={index}>
            <th scope="row">{row.name}</th>
            {row.bars.map(({ size, text }, at) => (
              <td key={at}>
                {text}
                <span
                  className="chart-bar"
                  data-is-old={at < series.length - 1 || undefined}
                  style={{
                    width: `${(100 * Math.abs(size)) / ((scalesEachRow ? largest([row]) : most) || 1)}%`,
                  }}
                />
              </td>
            ))}
            {notes && <td className="chart-note">{row.note}</td>}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
