import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { useNavigate } from "react-router";
import { api, data, queryClient, type Schemas } from "@/api";
import { count, Field, FormDialog, Input, Loaded, Notice, toast } from "@/ui";
import { libraryQuery, refreshLibrary } from "./queries";

export function DeleteDialog({ id, name, onClose }: { id: string; name: string; onClose: () => void }) {
  const params = { path: { workflow_id: id } };
  const navigate = useNavigate();
  const [typed, setTyped] = useState("");
  const preview = useQuery({
    queryKey: ["deletion", id],
    queryFn: () => data(api.GET("/workflows/{workflow_id}/deletion", { params })),
    gcTime: 0,
    refetchOnWindowFocus: false,
  });

  async function remove() {
    if (typed.trim() !== name.trim()) throw new Error("That is not its name.");
    const shown = preview.data?.callers;
    const { callers = [] } = (await preview.refetch({ throwOnError: true })).data ?? {};
    if (!shown || callers.some((caller) => !shown.includes(caller)))
      throw new Error("Read what it would break, and then delete it.");
    await api.POST("/workflows/{workflow_id}/deletion", { params, body: { force: callers.length > 0 } });
    toast.success(`Deleted ${name}`);
    if (location.pathname.includes("/workflows/")) await navigate("/");
    queryClient.removeQueries({ predicate: ({ queryKey }) => queryKey.includes(id) });
    await refreshLibrary();
  }

  return (
    <FormDialog
      danger
      title={`Delete ${name} for good?`}
      action="Delete for good"
      onSubmit={remove}
      onClose={onClose}
    >
      <Loaded query={preview}>{(found) => <Consequences {...found} />}</Loaded>
      <Field
        label="Type its name to confirm"
        hint="This cannot be undone. To keep its history, archive it instead."
      >
        <Input required autoComplete="off" value={typed} onChange={({ target }) => setTyped(target.value)} />
      </Field>
    </FormDialog>
  );
}

function Consequences(found: Schemas["Deletion"]) {
  const {
    versions = 0,
    branches,
    triggers,
    runs,
    unfinished_runs,
    calling_runs,
    unfinished_calling_runs,
  } = found;
  const library = useQuery(libraryQuery(false)).data;
  const nameOf = (id: string) => library?.find(({ workflow_id }) => workflow_id === id)?.name || id;
  const goes = [
    count(versions, "version"),
    branches && count(branches, "branch", "branches"),
    triggers && count(triggers, "trigger"),
    runs && `the inputs, results and files of ${count(runs, "run")}`,
  ].filter(Boolean);
  const breaks = [
    found.is_published && "It is published, and programs that run it will be refused.",
    found.callers?.length && `These call it, and will stop running: ${found.callers.map(nameOf).join(", ")}.`,
    unfinished_runs && `${count(unfinished_runs, "unfinished run")} will be cancelled.`,
    calling_runs && `The steps of ${count(calling_runs, "run")} of other workflows can no longer be read.`,
    unfinished_calling_runs && `First, ${count(unfinished_calling_runs, "run")} of other workflows must end.`,
  ].filter(Boolean);
  return (
    <>
      <p>This deletes {goes.join(", ")}.</p>
      {breaks.length > 0 && (
        <Notice tone="warning" title="What it breaks">
          {breaks.join(" ")}
        </Notice>
      )}
    </>
  );
}
