import { useMutation, useQuery } from "@tanstack/react-query";
import { Ban, Pause, Play, RotateCw, StepForward, type LucideIcon } from "lucide-react";
import { useState } from "react";
import { useNavigate } from "react-router";
import { api, data, queryClient, useCan, workflowQuery, type Schemas } from "@/api";
import { Button, Confirm, toast, useSettled } from "@/ui";
import { RunButton } from "./RunButton";
import { runQuery } from "./useRun";

/** Buttons that have just taken the place of others wait this long, as a press may be meant for those. */
const NOTICE_MILLISECONDS = 700;

export function Controls({ run }: { run: Schemas["Run"] }) {
  const mayControl = useCan("runner");
  const workflow = useQuery(workflowQuery(run.workflow_id)).data;
  const navigate = useNavigate();
  const [isCancelling, setCancelling] = useState(false);
  const params = { path: { run_id: run.id } };
  const body = { wait: false };
  const refresh = () => queryClient.invalidateQueries({ queryKey: runQuery(run.id).queryKey });

  const stage = run.finished_at ? "ended" : run.status === "paused" ? "paused" : "going";
  const isNew = useSettled(stage, NOTICE_MILLISECONDS) !== stage;

  const commands = {
    pause: () => api.POST("/runs/{run_id}/pause", { params }),
    step: () => api.POST("/runs/{run_id}/step", { params, body }),
    resume: () => api.POST("/runs/{run_id}/resume", { params }),
    retry: async () =>
      navigate(`/runs/${(await data(api.POST("/runs/{run_id}/retry", { params, body }))).id}`),
  };
  const command = useMutation({
    mutationFn: async (name: keyof typeof commands) => void (await commands[name]()),
    onError: toast.error,
    onSettled: refresh,
  });
  const button = (name: keyof typeof commands, label: string, icon: LucideIcon, variant?: "primary") => (
    <Button
      key={name}
      icon={icon}
      variant={variant}
      busy={command.isPending && command.variables === name}
      {...(isNew ? { "aria-disabled": true } : { onClick: () => command.mutate(name) })}
    >
      {label}
    </Button>
  );

  if (!mayControl) return null;
  if (run.finished_at) {
    return (
      <>
        {workflow && (
          <RunButton workflow={workflow} version={run.version} like={run}>
            Run again
          </RunButton>
        )}
        {run.status !== "succeeded" &&
          !workflow?.archived_at &&
          button("retry", "Retry", RotateCw, "primary")}
      </>
    );
  }
  return (
    <>
      {run.status === "paused"
        ? [button("step", "Step", StepForward, "primary"), button("resume", "Resume", Play)]
        : button("pause", "Pause", Pause)}
      <Button icon={Ban} onClick={() => setCancelling(true)}>
        Cancel
      </Button>
      {isCancelling && (
        <Confirm
          title="Cancel this run?"
          action="Cancel the run"
          dismiss="Let it go on"
          onSubmit={() => api.POST("/runs/{run_id}/cancel", { params }).then(refresh)}
          onClose={() => setCancelling(false)}
        >
          Its calls are cut off and its questions withdrawn. A retry goes on from where it stopped.
        </Confirm>
      )}
    </>
  );
}
