/** What a workflow was, and what of it was live, at a moment. */

import { useQuery } from "@tanstack/react-query";
import { X } from "lucide-react";
import { useId, useState, type ReactNode } from "react";
import { branchOf, type Schemas } from "@/api";
import { trialInWords } from "@/rollouts/wording";
import { Button, IconButton, Input, Loaded, Time } from "@/ui";
import { publicationsQuery, rolloutsQuery } from "./queries";

/** A moment takes in all of its second, so the time that is shown beside a version finds that version. */
const isBy = (time: string, at: string) => Date.parse(time) < Date.parse(at) + 1000;

export const versionAt = (changes: Schemas["Change"][], at: string) =>
  changes.findLast(({ timestamp }) => isBy(timestamp, at));

function onLocalClock(at: string): string {
  const date = new Date(at);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}

export function MomentPicker({ at, onChange }: { at?: string; onChange: (at?: string) => void }) {
  // The field keeps its own text, as one that is half typed has no value.
  const [cleared, setCleared] = useState(0);
  const id = useId();
  function clear() {
    setCleared(cleared + 1);
    onChange(undefined);
  }
  return (
    <div className="row">
      <label htmlFor={id} className="muted history-as-of">
        As of
      </label>
      <Input
        key={cleared}
        id={id}
        type="datetime-local"
        step={1}
        max="9999-12-31T23:59:59"
        defaultValue={at && onLocalClock(at)}
        onChange={({ target }) => onChange(target.value ? new Date(target.value).toISOString() : undefined)}
      />
      {at && <IconButton icon={X} size="small" label="Back to now" onClick={clear} />}
    </div>
  );
}

interface MomentAnswerProps {
  workflowId: string;
  at: string;
  changes: Schemas["Change"][];
  onShow: (version: number) => void;
}

export function MomentAnswer({ workflowId, at, changes, onShow }: MomentAnswerProps) {
  const saved = versionAt(changes, at);
  return (
    <div className="history-moment" role="status" aria-label="At that time">
      <p className="strong">
        On <Time exact value={at} />
      </p>
      {saved ? (
        <Fact version={saved.version} onShow={onShow}>
          was the latest. Saved by {saved.user} on <Time exact value={saved.timestamp} />.
        </Fact>
      ) : (
        <p>It did not exist yet.</p>
      )}
      {saved && !branchOf(workflowId) && <Live workflowId={workflowId} at={at} onShow={onShow} />}
    </div>
  );
}

function Live({ workflowId, at, onShow }: Omit<MomentAnswerProps, "changes">) {
  const publications = useQuery(publicationsQuery(workflowId));
  const rollouts = useQuery(rolloutsQuery(workflowId));
  const live = publications.data?.findLast(({ published_at }) => isBy(published_at, at));
  const pinned = Object.entries({ ...live?.pins.activities, ...live?.pins.workflows });
  return (
    <>
      <Loaded query={publications}>
        {() =>
          live ? (
            <Fact version={live.version} onShow={onShow}>
              was live{pinned.map(([name, version]) => `, with ${name} at version ${version}`)}. Published by{" "}
              {live.published_by} on <Time exact value={live.published_at} />.
            </Fact>
          ) : (
            <p>Nothing was live.</p>
          )
        }
      </Loaded>
      <Loaded query={rollouts}>
        {(all) =>
          all
            .filter(({ started_at, ended_at }) => isBy(started_at, at) && !(ended_at && isBy(ended_at, at)))
            .map((trial) => (
              <Fact key={trial.number} version={trial.version} onShow={onShow}>
                was {trialInWords(trial)}.
              </Fact>
            ))
        }
      </Loaded>
    </>
  );
}

function Fact({
  version,
  onShow,
  children,
}: { version: number; children: ReactNode } & Pick<MomentAnswerProps, "onShow">) {
  return (
    <p className="row">
      <Button size="small" onClick={() => onShow(version)}>
        Version {version}
      </Button>{" "}
      <span className="grow">{children}</span>
    </p>
  );
}
