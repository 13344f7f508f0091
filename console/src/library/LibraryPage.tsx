import "./library.css";
import { useQuery } from "@tanstack/react-query";
import { Archive, FileUp, Plus, Workflow } from "lucide-react";
import { useRef, useState } from "react";
import { useNavigate, useSearchParams } from "react-router";
import { api, data, useCan } from "@/api";
import { Button, Empty, Loaded, Page, SearchInput, Segmented } from "@/ui";
import { DetailsDialog } from "./DetailsDialog";
import { DropZone } from "./DropZone";
import { ImportReport } from "./ImportReport";
import { importFiles, type Upload } from "./importing";
import { Matches } from "./Matches";
import { libraryQuery } from "./queries";
import { TagFilter } from "./TagFilter";
import { WorkflowGrid } from "./WorkflowGrid";

export default function LibraryPage() {
  const canEdit = useCan("editor");
  const navigate = useNavigate();
  const [params, setParams] = useSearchParams();
  const [text, setText] = useState(params.get("q") ?? "");
  const [isCreating, setCreating] = useState(false);
  const [uploads, setUploads] = useState<Upload[]>();
  const chooser = useRef<HTMLInputElement>(null);
  const tag = params.get("tag");
  const archived = params.has("archived");
  const library = useQuery(libraryQuery(archived));

  /** Filters live in the address, so that going back finds them again. */
  function filterBy(name: string, value: string | null) {
    const next = new URLSearchParams(params);
    if (value) next.set(name, value);
    else next.delete(name);
    setParams(next, { replace: true });
  }

  const actions = canEdit && (
    <>
      <Button icon={FileUp} onClick={() => chooser.current?.click()}>
        Import
      </Button>
      <Button variant="primary" icon={Plus} onClick={() => setCreating(true)}>
        New workflow
      </Button>
    </>
  );
  return (
    <Page title="Library" actions={actions}>
      <div className="row wrap">
        <SearchInput
          className="library-search"
          label="Search by name or by meaning"
          value={text}
          onChange={(event) => {
            setText(event.target.value);
            filterBy("q", event.target.value);
          }}
        />
        <Segmented
          label="Show"
          value={archived ? "archived" : "active"}
          onChange={(shown) => filterBy("archived", shown === "archived" ? "true" : null)}
          options={[
            { value: "active", label: "Active" },
            { value: "archived", label: "Archived" },
          ]}
        />
      </div>
      <Loaded query={library}>
        {(all) => {
          if (!all.length) return <NothingYet archived={archived} />;
          const workflows = all.filter((each) => !tag || each.tags.includes(tag));
          return (
            <>
              <TagFilter workflows={all} chosen={tag} onChoose={(chosen) => filterBy("tag", chosen)} />
              {text.trim() ? (
                <Matches text={text.trim()} workflows={workflows} byMeaning={!archived} />
              ) : (
                <WorkflowGrid label="Workflows" workflows={workflows} />
              )}
            </>
          );
        }}
      </Loaded>
      {canEdit && !uploads && (
        <DropZone chooser={chooser} onFiles={(files) => importFiles(files, setUploads)} />
      )}
      {uploads && (
        <ImportReport uploads={uploads} onChange={setUploads} onClose={() => setUploads(undefined)} />
      )}
      {isCreating && (
        <DetailsDialog
          title="New workflow"
          action="Create"
          onClose={() => setCreating(false)}
          onSubmit={async (details) => {
            const nodes = [{ id: "start", type: "start" }];
            const created = await data(api.POST("/workflows", { body: { ...details, nodes } }));
            await navigate(`/workflows/${created.id}`);
          }}
        />
      )}
    </Page>
  );
}

function NothingYet({ archived }: { archived: boolean }) {
  const canEdit = useCan("editor");
  return (
    <div className="card">
      {archived ? (
        <Empty icon={Archive} title="Nothing is archived">
          An archived workflow keeps its history, and can be brought back from here.
        </Empty>
      ) : (
        <Empty icon={Workflow} title="No workflows yet">
          {canEdit ? (
            <>
              Make one, or drop a workflow or a sheet anywhere on this page. For examples, run{" "}
              <code>edgewise demo</code>.
            </>
          ) : (
            "They appear here once an editor has made some."
          )}
        </Empty>
      )}
    </div>
  );
}
