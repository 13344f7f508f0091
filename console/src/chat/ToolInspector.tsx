import { useMutation, useQuery } from "@tanstack/react-query";
import { ArrowLeft, Play } from "lucide-react";
import { useState } from "react";
import { allPages, api, ApiError, data, messageOf, useCan, type Schemas } from "@/api";
import { Badge, Button, JsonView, Loaded, Notice, SchemaForm, SearchInput, type JsonSchema } from "@/ui";
import type { Fields } from "@/ui/schema-form/schema";

type Tool = Schemas["ToolDescription"];

interface ToolInspectorProps {
  workflowId: string | undefined;
  onEdited: (workflowId: string) => void;
}

/** The tools that the assistant and MCP clients have, to read about and to call by hand. */
export function ToolInspector(props: ToolInspectorProps) {
  const tools = useQuery({
    queryKey: ["tools"],
    queryFn: () => allPages(() => api.GET("/tools")),
    staleTime: Infinity,
  });
  const [filter, setFilter] = useState("");
  const [chosen, setChosen] = useState<Tool>();
  if (chosen) return <ToolForm tool={chosen} onBack={() => setChosen(undefined)} {...props} />;

  const words = filter.toLowerCase().split(/[\s_]+/);
  const matches = ({ name, description }: Tool) =>
    words.every((word) => `${name} ${description}`.toLowerCase().includes(word));
  return (
    <>
      <SearchInput label="Find a tool" value={filter} onChange={({ target }) => setFilter(target.value)} />
      <Loaded query={tools}>
        {(all) => (
          <ul className="chat-tool-list" aria-label="Tools">
            {all.filter(matches).map((tool) => (
              <li key={tool.name}>
                <button type="button" onClick={() => setChosen(tool)}>
                  <code className="strong">{tool.name}</code>{" "}
                  <span className="muted small">{tool.description}</span>
                </button>
              </li>
            ))}
            {!all.some(matches) && <li className="muted">No tool matches.</li>}
          </ul>
        )}
      </Loaded>
    </>
  );
}

function ToolForm({
  tool,
  workflowId,
  onEdited,
  onBack,
}: ToolInspectorProps & { tool: Tool; onBack: () => void }) {
  const schema = requiredFirst(tool.input_schema);
  const mayCall = useCan(tool.read_only ? "viewer" : "editor");
  const isAboutWorkflow = workflowId && schema.required?.includes("workflow_id");
  const [values, setValues] = useState<Fields>(isAboutWorkflow ? { workflow_id: workflowId } : {});
  const call = useMutation({
    mutationFn: () =>
      data(api.POST("/tools/{name}", { params: { path: { name: tool.name } }, body: values })),
    onSuccess({ workflow_id }) {
      if (!tool.read_only && typeof workflow_id === "string") onEdited(workflow_id);
    },
  });
  const errors = call.error instanceof ApiError ? call.error.fieldErrors() : undefined;
  return (
    <form
      className="stack chat-tool"
      onSubmit={(event) => {
        event.preventDefault();
        if (!call.isPending) call.mutate();
      }}
    >
      <div className="row">
        <Button size="small" variant="ghost" icon={ArrowLeft} onClick={onBack}>
          All tools
        </Button>
        <span className="grow" />
        <Badge tone={tool.read_only ? "neutral" : "warning"}>
          {tool.read_only ? "Only reads" : "Makes changes"}
        </Badge>
      </div>
      <div className="stack tight">
        <h3 className="mono">{tool.name}</h3>
        <p className="muted prose">{tool.description}</p>
      </div>
      {mayCall && (
        <>
          <SchemaForm schema={schema} value={values} onChange={setValues} errors={errors} />
          <div>
            <Button type="submit" variant="primary" icon={Play} busy={call.isPending}>
              Call the tool
            </Button>
          </div>
        </>
      )}
      {call.error && <Notice tone="danger">{messageOf(call.error)}</Notice>}
      <div aria-live="polite">{call.data && <JsonView label="Reply" value={call.data} depth={1} />}</div>
      <details>
        <summary className="muted">Schema of its arguments</summary>
        <JsonView label="Schema" value={schema} />
      </details>
    </form>
  );
}

function requiredFirst(schema: JsonSchema): JsonSchema {
  const rank = ([name]: [string, unknown]) => (schema.required?.includes(name) ? 0 : 1);
  const properties = Object.entries(schema.properties ?? {}).sort((a, b) => rank(a) - rank(b));
  return { ...schema, properties: Object.fromEntries(properties) };
}
