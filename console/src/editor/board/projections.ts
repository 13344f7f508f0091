import type { Projection } from "@/graph/elements";
import type { Canvas, ContractPart } from "@/graph/model";
import type { JsonSchema } from "@/ui";
import { rowsOf } from "../forms/fields";

export const PART_TITLES: Record<ContractPart, string> = {
  input: "Input",
  state: "State",
  output: "Output",
  outcomes: "Outcomes",
};

/** The contract, as four cards. They are drawn from it, and never saved as nodes. */
export function projectionsOf({ contract = {}, nodes }: Canvas): Projection[] {
  const names = (schema?: JsonSchema | null) => rowsOf(schema).map(({ name }) => name);
  const list = (items: string[]) => [...new Set(items)].join(", ") || "No fields";
  const entry = nodes?.find((node) => node.id === contract.entry);
  const summaries: Record<ContractPart, string> = {
    input: list(names(contract.input)) + (entry ? `. Starts at ${entry.label || entry.id}` : ""),
    state: list(
      rowsOf(contract.state).map(({ name, schema }) =>
        schema.reducer ? `${name} (${schema.reducer})` : name,
      ),
    ),
    output: list([...names(contract.output), ...Object.keys(contract.output_bindings ?? {})]),
    outcomes: list(contract.outcomes ?? []),
  };
  return (Object.keys(summaries) as ContractPart[]).map((id) => ({
    id,
    title: PART_TITLES[id],
    summary: summaries[id],
  }));
}
