import { keepPreviousData, skipToken, useQuery } from "@tanstack/react-query";
import { MessageCircleQuestion } from "lucide-react";
import { useMemo, useState } from "react";
import { useSearchParams } from "react-router";
import { api, data, workflowQuery, type Schemas } from "@/api";
import { WorkflowGraph } from "@/graph";
import { Button, ButtonLink, Empty, Loaded, Sheet, useTitle } from "@/ui";
import { AnswerView, type Choice } from "./AnswerView";
import { highlightsOf, nodesIn, type Result } from "./highlights";
import { QuestionBox } from "./QuestionBox";

const FIRST_RESULTS = 20;
const MOST_RESULTS = 200;
const EXAMPLES = [
  "Where does a person have to approve something?",
  "Workflows with a security scan but no approval",
  "Which workflows call a model but have no error handling?",
  "What changed today?",
  "Show all type-mismatched connections",
];

export default function AskPage() {
  useTitle("Ask");
  const [params, setParams] = useSearchParams();
  const query = params.get("q") ?? "";
  const [widened, setWidened] = useState<string>();
  const top_k = widened === query ? MOST_RESULTS : FIRST_RESULTS;
  const [picked, setPicked] = useState<{ query: string; plan: Schemas["Alternative"]["plan"] }>();
  const plan = picked?.query === query ? picked.plan : undefined;
  const asking = useQuery({
    queryKey: ["ask", query, plan, top_k],
    placeholderData: keepPreviousData,
    queryFn: query
      ? () =>
          data(
            api.POST("/query", {
              body: { query, plan, planner: "auto", answer: true, include_reasoning: true, top_k },
            }),
          )
      : skipToken,
  });
  const [choice, setChoice] = useState<Choice>();
  const answer = query ? asking.data : undefined;
  const chosen = answer?.results.find((result) => result === choice) ?? answer?.results[0];
  // A search's other results are mere runners-up, but those of any other question make the answer together.
  const shown = useMemo(() => {
    if (!answer || !chosen) return [];
    if (answer.plan.intent === "search") return [chosen];
    return answer.results.filter(
      ({ workflow_id, version }) => workflow_id === chosen.workflow_id && version === chosen.version,
    );
  }, [answer, chosen]);

  return (
    <div className="split">
      <h1 className="visually-hidden">Ask</h1>
      <Sheet title="Ask the library" className="sheet-in-flow ask-sheet">
        <QuestionBox
          label="Ask about any workflow"
          asked={query}
          busy={asking.isFetching}
          examples={EXAMPLES}
          onAsk={(q) => {
            setPicked(undefined);
            if (q !== query) setParams({ q });
            else if (!plan) void asking.refetch();
          }}
        />
        {query && (
          <Loaded query={asking}>
            {(found) => (
              <AnswerView
                answer={found}
                chosen={chosen}
                onChoose={setChoice}
                onPlan={(plan) => setPicked({ query, plan })}
                place={(result) => <Place result={result} />}
              />
            )}
          </Loaded>
        )}
        {answer?.has_more && top_k === FIRST_RESULTS && (
          <Button onClick={() => setWidened(query)}>Show more</Button>
        )}
      </Sheet>
      {chosen ? (
        <Preview chosen={chosen} shown={shown} />
      ) : (
        <div className="fill not-on-phone">
          <Empty icon={MessageCircleQuestion} title="Ask in your own words">
            What feeds a step, how data gets from one to another, or who changed what. The answer lights up on
            the canvas.
          </Empty>
        </div>
      )}
    </div>
  );
}

function Place({ result }: { result: Result }) {
  return result.kind !== "workflow" && <span className="small ask-place">{result.workflow_name}</span>;
}

/** In the editor or, for an earlier version, in the history. Either selects the node or the edge. */
function addressOf({ workflow_id, version, kind, id }: Result, isLatest: boolean): string {
  const params = new URLSearchParams(isLatest ? {} : { version: String(version) });
  if (kind === "node" || kind === "edge") params.set(kind, id);
  return `/workflows/${workflow_id}${isLatest ? "" : "/history"}?${params}`;
}

function Preview({ chosen, shown }: { chosen: Result; shown: Result[] }) {
  const workflow = useQuery(workflowQuery(chosen.workflow_id, chosen.version));
  const canvas = workflow.data?.canvas;
  const marks = useMemo(() => (canvas ? highlightsOf(canvas, shown) : {}), [canvas, shown]);
  const reveal = useMemo(() => (canvas ? nodesIn(highlightsOf(canvas, [chosen])) : []), [canvas, chosen]);
  return (
    <div className="fill ask-preview">
      <Loaded query={workflow}>
        {({ id, version, latest_version, canvas }) => (
          <>
            <div className="toolbar">
              <h2 className="grow truncate">{canvas.name || id}</h2>
              <ButtonLink size="small" to={addressOf(chosen, version === latest_version)}>
                {version === latest_version ? "Open" : `Open version ${version}`}
              </ButtonLink>
            </div>
            <WorkflowGraph
              label={canvas.name || id}
              canvas={canvas}
              workflowId={id}
              version={version}
              marks={marks}
              dimUnmarked={nodesIn(marks).length > 0}
              reveal={reveal}
            />
          </>
        )}
      </Loaded>
    </div>
  );
}
