import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { Link } from "react-router";
import { api, data, messageOf, type Schemas } from "@/api";
import type { EditorHandle } from "@/editor/handle";
import { titlesOf } from "@/history/wording";
import { Notice } from "@/ui";
import { AnswerView, type Choice } from "./AnswerView";
import { highlightsOf, nodesIn, routesOf } from "./highlights";
import { QuestionBox } from "./QuestionBox";

const MOST_OF_A_STRUCTURE = 200;
/** A search ranks everything, so only its best results are worth lighting up. */
const BEST_OF_A_SEARCH = 3;

interface Asked {
  query: string;
  plan?: Schemas["Alternative"]["plan"];
}

async function ask(workflow_id: string, asked: Asked): Promise<Schemas["Answer"]> {
  const post = (more: Partial<Schemas["WorkflowQuery"]>) =>
    data(
      api.POST("/workflows/{workflow_id}/query", {
        params: { path: { workflow_id } },
        body: { ...asked, planner: "auto", ...more },
      }),
    );
  // How much to ask for depends on the kind of question, which the server reads first.
  const { intent } = (await post({ top_k: 1 })).plan;
  if (intent === "search") return post({ answer: true });
  return post({
    answer: true,
    include_reasoning: true,
    top_k: MOST_OF_A_STRUCTURE,
    find_paths: intent === "path",
    max_path_depth: 20,
  });
}

function examplesFor(canvas: Schemas["Canvas"], version: number): string[] {
  const title = titlesOf(canvas);
  const edges = canvas.edges ?? [];
  const [first, last] = [edges[0]?.target, edges.at(-1)?.target];
  return [
    ...(first ? [`What comes after ${title(first)}?`] : []),
    ...(first && last && first !== last ? [`How does data get from ${title(first)} to ${title(last)}?`] : []),
    `What changed in version ${version}?`,
    "Show all type-mismatched connections",
  ];
}

export function AskPanel({ workflowId, version, canvas, highlight }: EditorHandle) {
  const [chosen, setChosen] = useState<Choice>();
  const asking = useMutation({ mutationFn: (asked: Asked) => ask(workflowId, asked) });

  function show(answer: Schemas["Answer"], choice?: Choice) {
    const results =
      answer.plan.intent === "search" ? answer.results.slice(0, BEST_OF_A_SEARCH) : answer.results;
    const marks = !choice
      ? highlightsOf(canvas, results, routesOf(answer))
      : "node_ids" in choice
        ? highlightsOf(canvas, [], [choice])
        : highlightsOf(canvas, [choice]);
    setChosen(choice);
    highlight(nodesIn(marks).length ? marks : null);
  }

  const answer = asking.data;
  const past =
    chosen &&
    "version" in chosen &&
    (chosen.change?.version ?? (chosen.version !== version && chosen.version));
  return (
    <>
      <QuestionBox
        label="Ask about this workflow"
        asked={asking.variables?.query ?? ""}
        busy={asking.isPending}
        examples={examplesFor(canvas, version)}
        onAsk={(query) => asking.mutate({ query }, { onSuccess: (found) => show(found) })}
      />
      {asking.error && <Notice tone="danger">{messageOf(asking.error)}</Notice>}
      {answer && (
        <AnswerView
          answer={answer}
          title={titlesOf(canvas)}
          chosen={chosen}
          onChoose={(choice) => show(answer, choice === chosen ? undefined : choice)}
          onPlan={(plan) =>
            asking.mutate({ query: answer.query, plan }, { onSuccess: (found) => show(found) })
          }
        />
      )}
      {past && (
        <Link to={`/workflows/${workflowId}/history?version=${past}`}>See version {past} in the history</Link>
      )}
    </>
  );
}
