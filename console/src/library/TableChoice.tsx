import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { workflowQuery } from "@/api";
import { Field, Select } from "@/ui";

/** One of a workflow's decision tables, and a control for it where there are several. */
export function useTableChoice(id: string | undefined) {
  const workflow = useQuery({ ...workflowQuery(id ?? ""), enabled: Boolean(id) });
  const tables = workflow.data?.canvas.nodes?.filter(({ type }) => type === "decision_table") ?? [];
  const [chosen, setChosen] = useState<string>();
  const nodeId = chosen ?? tables[0]?.id;
  const control = tables.length > 1 && (
    <Field label="Table">
      <Select value={nodeId} onChange={({ target }) => setChosen(target.value)}>
        {tables.map((table) => (
          <option key={table.id} value={table.id}>
            {table.label || table.id}
          </option>
        ))}
      </Select>
    </Field>
  );
  return { nodeId, control };
}
