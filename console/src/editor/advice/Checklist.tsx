import { CircleAlert, CircleCheck, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { edgeKey, type Selection } from "@/graph/model";
import { Empty } from "@/ui";
import { PART_TITLES } from "../board/projections";
import { useEditor, useTitleOf } from "../context";
import type { Finding } from "./findings";

export function Checklist({ findings }: { findings: Finding[] }) {
  const { canvas, select } = useEditor();
  const titleOf = useTitleOf();

  function nameOf(at: Selection): string {
    if (at?.kind === "contract") return PART_TITLES[at.id];
    if (at?.kind === "node") return titleOf(at.id);
    const edge = canvas.edges?.find((each) => edgeKey(each) === at?.id);
    return edge ? `${titleOf(edge.source)} → ${titleOf(edge.target)}` : "The workflow";
  }

  if (!findings.length)
    return (
      <Empty icon={CircleCheck} title="Nothing to mend">
        This version is ready to run.
      </Empty>
    );
  return (
    <ul className="editor-list">
      {findings.map((finding, index) => (
        <li key={index}>
          <button
            type="button"
            className="editor-item"
            onClick={() => select(finding.at, finding.field ?? "")}
          >
            <FindingText {...finding}>
              <span className="strong">{nameOf(finding.at)}</span>
            </FindingText>
          </button>
        </li>
      ))}
    </ul>
  );
}

export function FindingText({ isError, message, remedy, children }: Finding & { children?: ReactNode }) {
  const Icon = isError ? CircleAlert : TriangleAlert;
  return (
    <span className="editor-finding" data-tone={isError ? "danger" : "warning"}>
      <Icon role="img" aria-label={isError ? "Error" : "Warning"} />
      <span className="grow">
        {children}
        <span>{message}</span>
        <span className="muted">{remedy}</span>
      </span>
    </span>
  );
}
