import "./history.css";
import { useQuery } from "@tanstack/react-query";
import { ArrowLeft, ChevronLeft, ChevronRight, Undo2 } from "lucide-react";
import { useMemo, useState } from "react";
import { useSearchParams } from "react-router";
import { branchOf, useCan, workflowQuery } from "@/api";
import { HeaderActions, useWorkflow } from "@/app/WorkflowLayout";
import { WorkflowGraph, type Selection } from "@/graph";
import { Button, IconButton, Loaded, Segmented, Select, Sheet, useSettled } from "@/ui";
import { comparisonQuery, touchedNodes } from "./comparison";
import { MomentAnswer, MomentPicker, versionAt } from "./Moment";
import { PublishButton } from "./publish/PublishButton";
import { changelogQuery, publicationsQuery } from "./queries";
import { RestoreDialog } from "./RestoreDialog";
import { Timeline } from "./Timeline";
import { PartDetails, VersionDetails } from "./VersionDetails";

/** The version, what it is compared with and the moment are in the address, so that a link shows the same. */
function useChoice(latest: number) {
  const [params, setParams] = useSearchParams();
  const read = (name: string) => {
    const number = Number(params.get(name));
    return Number.isInteger(number) && number >= 1 && number <= latest ? number : undefined;
  };
  function choose(changed: { version?: number; from?: number; at?: string }) {
    const next = new URLSearchParams(params);
    for (const [name, value] of Object.entries(changed)) {
      if (value) next.set(name, String(value));
      else next.delete(name);
    }
    setParams(next, { replace: true, flushSync: true });
  }
  const at = params.get("at") ?? "";
  const isMoment = !Number.isNaN(Date.parse(at));
  return { version: read("version"), from: read("from"), at: isMoment ? at : undefined, choose };
}

export default function HistoryPage() {
  const framed = useWorkflow();
  // Read again with the changelog, so that both know the versions saved since the workflow was opened.
  const workflow = useQuery(workflowQuery(framed.id)).data ?? framed;
  const { id, version: latest, published_version: live } = workflow;
  const changelog = useQuery(changelogQuery(id));
  const { version: chosen, from, at, choose } = useChoice(latest);
  const version = chosen ?? (at ? (versionAt(changelog.data ?? [], at)?.version ?? 1) : latest);
  const [view, setView] = useState<"changes" | "canvas">("changes");
  const [link] = useSearchParams();
  const linked = (["node", "edge"] as const).find((each) => link.has(each));
  const [selection, setSelection] = useState<Selection>(
    linked ? { kind: linked, id: link.get(linked) ?? "" } : null,
  );
  const [reveal, setReveal] = useState(selection?.kind === "node" ? [selection.id] : undefined);
  const [isRestoring, setRestoring] = useState(false);
  const canEdit = useCan("editor") && !workflow.archived_at;

  const publications = useQuery({ ...publicationsQuery(id), enabled: !branchOf(id) }).data ?? [];
  const settled = useSettled(version);
  const comparison = useQuery(comparisonQuery(id, from ?? settled - 1, settled));
  const touched = useMemo(() => comparison.data?.older && touchedNodes(comparison.data), [comparison.data]);

  function show(number: number | undefined) {
    choose({ version: number });
    setReveal(undefined);
    if (selection?.kind !== "edge") setSelection(null);
  }
  function selectAndReveal(chosen: Selection) {
    const edge =
      chosen?.kind === "edge" && comparison.data?.union.edges?.find((each) => each.id === chosen.id);
    setView("changes");
    setSelection(chosen);
    if (chosen) setReveal(edge ? [edge.source, edge.target] : [chosen.id]);
  }

  return (
    <Loaded query={changelog}>
      {(changes) => (
        <div className="split history">
          <HeaderActions>
            <PublishButton version={version} />
          </HeaderActions>
          <Timeline
            changes={changes}
            publications={publications}
            live={live}
            chosen={version}
            onChoose={show}
          />
          <div className="fill history-stage">
            <div className="toolbar">
              <Segmented
                label="View"
                value={view}
                onChange={setView}
                options={[
                  { value: "changes", label: "Changes" },
                  { value: "canvas", label: "Canvas" },
                ]}
              />
              <Select
                aria-label="Compare with"
                value={from ?? ""}
                onChange={(event) => choose({ from: Number(event.target.value) })}
              >
                <option value="">Against the one before</option>
                {changes.toReversed().map((each) => (
                  <option key={each.version} value={each.version}>
                    Against version {each.version}
                    {each.version === live && " (published)"}
                  </option>
                ))}
              </Select>
              <MomentPicker at={at} onChange={(next) => choose({ at: next, version: undefined })} />
            </div>
            {at && <MomentAnswer workflowId={id} at={at} changes={changes} onShow={show} />}
            <div className="fill history-graph" aria-busy={comparison.isFetching}>
              <Loaded query={comparison}>
                {({ union, newer, marks, to, older }) => (
                  <WorkflowGraph
                    label={`Version ${to} of ${newer.name || id}`}
                    workflowId={id}
                    version={to}
                    canvas={view === "changes" ? union : newer}
                    marks={view === "changes" && older ? marks : undefined}
                    selection={selection}
                    onSelect={setSelection}
                    reveal={reveal ?? touched}
                  />
                )}
              </Loaded>
            </div>
            {latest > 1 && <Scrubber version={version} latest={latest} onChange={show} />}
          </div>
          <Sheet
            className="sheet-in-flow"
            title={`Version ${comparison.data?.to ?? version}`}
            actions={
              canEdit &&
              version !== latest && (
                <Button size="small" icon={Undo2} onClick={() => setRestoring(true)}>
                  Restore
                </Button>
              )
            }
          >
            {selection && (
              <div>
                <Button size="small" icon={ArrowLeft} onClick={() => setSelection(null)}>
                  All changes
                </Button>
              </div>
            )}
            {comparison.data &&
              (selection ? (
                <PartDetails workflowId={id} comparison={comparison.data} selection={selection} />
              ) : (
                <VersionDetails
                  change={changes[comparison.data.to - 1]}
                  publications={publications}
                  comparison={comparison.data}
                  onSelect={selectAndReveal}
                />
              ))}
          </Sheet>
          {isRestoring && (
            <RestoreDialog
              workflow={workflow}
              version={version}
              onRestored={() => choose({ version: undefined, at: undefined })}
              onClose={() => setRestoring(false)}
            />
          )}
        </div>
      )}
    </Loaded>
  );
}

interface ScrubberProps {
  version: number;
  latest: number;
  onChange: (version: number) => void;
}

function Scrubber({ version, latest, onChange }: ScrubberProps) {
  return (
    <div className="scrubber not-on-phone">
      <IconButton
        icon={ChevronLeft}
        label="Earlier version"
        disabled={version === 1}
        onClick={() => onChange(version - 1)}
      />
      <input
        type="range"
        aria-label="Version"
        min={1}
        max={latest}
        value={version}
        onChange={(event) => onChange(event.target.valueAsNumber)}
      />
      <IconButton
        icon={ChevronRight}
        label="Later version"
        disabled={version === latest}
        onClick={() => onChange(version + 1)}
      />
      <span className="muted small">
        {version} of {latest}
      </span>
    </div>
  );
}
