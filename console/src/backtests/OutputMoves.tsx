import { useQuery } from "@tanstack/react-query";
import { api, data, type Schemas } from "@/api";
import { Awaited } from "@/history/publish/Findings";
import { count } from "@/ui";
import { bar, Chart, MOST_BARS } from "./Chart";

const MOST_PAGES = 50;

const isWord = (value: unknown) => ["string", "boolean"].includes(typeof value);

async function countMoves(backtest: Schemas["Backtest"], signal: AbortSignal) {
  const tally = new Map<string, number>();
  let [page, counted] = [backtest, 0];
  for (let number = 1; ; number++) {
    for (const { verdict, old_output, new_output } of page.data_set?.rows ?? []) {
      if (verdict !== "changed") continue;
      counted++;
      for (const [output, was] of Object.entries(old_output ?? {})) {
        const now = new_output?.[output];
        if (was === now || !isWord(was) || !isWord(now)) continue;
        const name = `${output}: ${String(was)} → ${String(now)}`;
        tally.set(name, (tally.get(name) ?? 0) + 1);
      }
    }
    if (!page.next_cursor || counted === backtest.changed || number === MOST_PAGES) break;
    const params = { path: { backtest_id: backtest.id }, query: { cursor: page.next_cursor } };
    page = await data(api.GET("/backtests/{backtest_id}", { params, signal }));
  }
  return { counted, moves: [...tally].toSorted(([, one], [, other]) => other - one) };
}

/** How often an output that is a word or a switch went from one value to another. */
export function OutputMoves({ backtest }: { backtest: Schemas["Backtest"] }) {
  const query = useQuery({
    queryKey: ["backtest", backtest.id, "moves"],
    staleTime: Infinity,
    queryFn: ({ signal }) => countMoves(backtest, signal),
  });
  return (
    <Awaited query={query} doing="Counting how the outputs moved…">
      {({ counted, moves }) =>
        moves.length > 0 && (
          <Chart
            label="Outputs that moved"
            heading={moves.length > MOST_BARS ? `The ${MOST_BARS} commonest moves` : "Output"}
            series={[counted < backtest.changed ? `Of the first ${count(counted, "changed row")}` : "Rows"]}
            rows={moves.slice(0, MOST_BARS).map(([name, rows]) => ({ name, bars: [bar(rows)] }))}
          />
        )
      }
    </Awaited>
  );
}
