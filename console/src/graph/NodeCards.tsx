import { Handle, Position, type NodeProps } from "@xyflow/react";
import { Database, FlagTriangleRight, LogIn, LogOut } from "lucide-react";
import { memo } from "react";
import { Badge } from "@/ui";
import { elementId, WAY_OUT, type ProjectionElement, type StepElement } from "./elements";
import { TONES, type Mark } from "./marks";
import { CARD, linesFor } from "./shapes";
import { TypeIcon } from "./TypeIcon";

export const PROJECTION_ICONS = {
  input: LogIn,
  state: Database,
  output: LogOut,
  outcomes: FlagTriangleRight,
};

export function marked(mark?: Mark) {
  return { "data-mark": mark?.tone, "data-tone": mark && (mark.colour ?? TONES[mark.tone].colour) };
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
              <p className="card-summary" title={face.summary}>
                {face.summary || face.typeName}
              </p>
            )}
        </div>
      </div>
      {face.kind === "note" && <p className="card-note">{face.summary}</p>}
      {face.rows.map(({ outcome, reason, rule, top, height }) => (
        <div key={outcome} className="card-row" title={rule ?? reason} style={{ height }}>
          <span className="truncate">{outcome}</span>
          {rule && (
            <span className="card-rule" style={{ WebkitLineClamp: linesFor(rule) }}>
              {rule}
            </span>
          )}
          <Handle
            type="source"
            id={elementId(outcome)}
            position={Position.Right}
            {...handle(top + CARD.row / 2)}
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
