import type { ReactNode } from "react";
import { CELLS, SIDES, type Grid, type Rule, type Side } from "./grid";
import "./tables.css";

interface RuleGridProps {
  label: string;
  grid: Grid;
  /** The places of the rules to show. */
  shown: number[];
  cell: (rule: Rule, at: number, side: Side, column: number) => ReactNode;
  /** The heading of the last column, and what stands in it. */
  last: [string, (rule: Rule, at: number) => ReactNode];
}

export function RuleGrid({ label, grid, shown, cell, last: [heading, aside] }: RuleGridProps) {
  const columns = SIDES.flatMap((side) => grid[side].map(({ name }, index) => ({ side, name, index })));
  return (
    <div className="rule-grid" role="region" aria-label={label} tabIndex={0}>
      <table>
        <thead>
          <tr>
            <th scope="col">Rule</th>
            {columns.map(({ side, name, index }) => (
              <th key={`${side} ${index}`} scope="col" data-side={side}>
                <span className="muted">{CELLS[side]}</span> {name}
              </th>
            ))}
            <th scope="col">{heading}</th>
          </tr>
        </thead>
        <tbody>
          {shown.map((at) => {
            const rule = grid.rules[at];
            return (
              rule && (
                <tr key={at}>
                  <th scope="row">{rule.id}</th>
                  {columns.map(({ side, index }) => (
                    <td key={`${side} ${index}`} data-side={side}>
                      {cell(rule, at, side, index)}
                    </td>
                  ))}
                  <td>{aside(rule, at)}</td>
                </tr>
              )
            );
          })}
        </tbody>
      </table>
    </div>
  );
}
