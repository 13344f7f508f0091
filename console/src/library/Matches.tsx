import { useQuery } from "@tanstack/react-query";
import { SearchX } from "lucide-react";
import { useEffect, useState } from "react";
import { messageOf } from "@/api";
import { count, Empty, Loading, Notice } from "@/ui";
import { meaningQuery, type Summary } from "./queries";
import { WorkflowGrid } from "./WorkflowGrid";

interface MatchesProps {
  text: string;
  workflows: Summary[];
  byMeaning: boolean;
}

/** The workflows that have the text, at once, and then those that the server finds close to it. */
export function Matches({ text, workflows, byMeaning }: MatchesProps) {
  const settled = useSettled(text);
  const search = useQuery({ ...meaningQuery(settled), enabled: byMeaning && settled !== "" });
  const answer = byMeaning ? search.data : undefined;
  const isSearching = byMeaning && (settled !== text || search.isLoading || search.isPlaceholderData);

  const named = workflows.filter((each) => textOf(each).includes(text.toLowerCase()));
  const close = (answer?.results ?? []).flatMap((result) =>
    workflows.filter((each) => each.workflow_id === result.workflow_id && !named.includes(each)),
  );
  const found = named.length + close.length;
  return (
    <>
      <p role="status" className="visually-hidden">
        {!isSearching && `${count(found, "workflow")} found`}
      </p>
      {byMeaning && search.error && (
        <Notice tone="warning" title="Only names were searched">
          {messageOf(search.error)}
        </Notice>
      )}
      {answer?.warnings?.map((warning) => (
        <Notice key={warning.message}>{warning.message}</Notice>
      ))}
      {named.length > 0 && <WorkflowGrid label="Workflows" workflows={named} />}
      {close.length > 0 && (
        <>
          <h2 className="library-heading">Close in meaning</h2>
          <WorkflowGrid label="Close in meaning" workflows={close} />
        </>
      )}
      {!found && isSearching && <Loading label="Searching" />}
      {!found && !isSearching && (
        <Empty icon={SearchX} title="Nothing matches">
          Say what the workflow does, in a few words of your own.
        </Empty>
      )}
    </>
  );
}

function textOf({ workflow_id, name, description, domain, tags }: Summary): string {
  return [workflow_id, name, description, domain, ...tags].join("\n").toLowerCase();
}

/** The text, once typing has paused. */
function useSettled(text: string): string {
  const [settled, setSettled] = useState("");
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), 250);
    return () => clearTimeout(timer);
  }, [text]);
  return settled;
}
