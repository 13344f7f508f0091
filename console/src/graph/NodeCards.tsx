import { Handle, Position, type NodeProps } from "@xyflow/react";
import { Database, FlagTriangleRight, LogIn, LogOut } from "lucide-react";
import { memo } from "react";
import { Badge } from "@/ui";
import { elementId, rowMiddle, WAY_OUT, type ProjectionElement, type StepElement } from "./elements";
import { TONES, type Mark } from "./marks";
import { CARD } from "./shapes";
import { TypeIcon } from "./TypeIcon";

export const PROJECTION_ICONS = {
  input: LogIn,
  state: Database,
  output: LogOut,
  outcomes: FlagTriangleRight,
};

export function marked(mark?: Mark) {
  return { "data-mark": mark?.tone, "data-tone": mark && TONES[mark.tone].colour };
}

function MarkBadge({ mark }: { mark?: Mark }) {
  if (!mark || (mark.tone === "highlighted" && !mark.note)) return null;
  return (
    <Badge className="card-badge" tone={TONES[mark.tone].colour}>
      {mark.note ?? TONES[mark.tone].word}
    </Badge>
  );
}

const Step = memo(function Step({
  face,
  mark,
  isConnectable,
}: StepElement["data"] & { isConnectable: boolean }) {
  const handle = (top: number) => ({ isConnectable, style: { top } });
  return (
    <div className="step-card" data-kind={face.kind} {...marked(mark)}>
      <div className="card-header">
        <TypeIcon icon={face.icon} hue={face.hue} />
        <div className="grow">
          <p className="card-title truncate" title={face.title}>
            {face.title}
          </p>
          {face.kind !== "note" &&
            (face.summary || face.typeName.toLowerCase() !== face.title.toLowerCase()) && (
              <p className="card-summary truncate" title={face.summary}>
                {face.summary || face.typeName}
              </p>
            )}
        </div>
      </div>
      {face.kind === "note" && <p className="card-note">{face.summary}</p>}
      {face.rows.map(({ outcome, reason }, index) => (
        <div key={outcome} className="card-row" title={reason}>
          <span className="truncate">{outcome}</span>
          <Handle
            type="source"
            id={elementId(outcome)}
            position={Position.Right}
            {...handle(rowMiddle(index))}
          />
        </div>
      ))}
      {face.hasWayIn && <Handle type="target" position={Position.Left} {...handle(CARD.header / 2)} />}
      {face.hasWayOut && (
        <Handle type="source" id={WAY_OUT} position={Position.Right} {...handle(CARD.header / 2)} />
      )}
      <MarkBadge mark={mark} />
    </div>
  );
});

/** React Flow renders this at each move of a drag. What is inside need not follow. */
export function StepCard({ data, isConnectable }: NodeProps<StepElement>) {
  return <Step face={data.face} mark={data.mark} isConnectable={isConnectable} />;
}

export function ProjectionCard({ data: { projection } }: NodeProps<ProjectionElement>) {
  const Icon = PROJECTION_ICONS[projection.id];
  return (
    <div className="projection-card" {...marked(projection.mark)}>
      <p className="row card-title">
        <Icon />
        {projection.title}
      </p>
      <p className="card-summary">{projection.summary}</p>
      <MarkBadge mark={projection.mark} />
    </div>
  );
}
