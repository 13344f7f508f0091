/** A decision table in the inspector: what it decides, and the way into its grid. */

import { Table2 } from "lucide-react";
import { useState } from "react";
import { useSearchParams } from "react-router";
import { columnAt, only } from "@/tables/cells";
import { withColumnAdded, withColumnChanged, type Column, type Grid, type Side } from "@/tables/grid";
import { TableView } from "@/tables/TableView";
import { useDesk } from "@/tables/useDesk";
import { Button, count, Dialog } from "@/ui";
import { useEditor } from "../context";
import { draftKey } from "../saving/session";
import { ColumnDialog } from "./ColumnDialog";
import { useFindings } from "./useFindings";

interface Props {
  nodeId: string;
  title: string;
  grid: Grid;
  onChange: (grid: Grid) => void;
}

/** Stands outside the form, as a viewer too may open it. */
export function TableRules(props: Props) {
  const { canEdit } = useEditor();
  const [link, setLink] = useSearchParams();
  const [isOpen, setOpen] = useState(link.has("rules") && link.get("node") === props.nodeId);
  function close() {
    setOpen(false);
    if (link.has("rules"))
      setLink(
        [...link].filter(([name]) => name !== "rules"),
        { replace: true },
      );
  }
  const { inputs, outputs, rules } = props.grid;
  const names = (columns: Column[]) => columns.map(({ name }) => name).join(", ");
  return (
    <div className="stack tight" data-field="config">
      <Button icon={Table2} onClick={() => setOpen(true)}>
        {canEdit ? "Edit" : "Show"} {count(rules.length, "rule")}
      </Button>
      <p className="muted small prose">
        Decides {names(outputs)}
        {inputs.length > 0 && ` from ${names(inputs)}`}.
      </p>
      {isOpen && <TableDialog {...props} onClose={close} />}
    </div>
  );
}

function TableDialog({ nodeId, title, grid, onChange, onClose }: Props & { onClose: () => void }) {
  const { session, selection, canEdit, saved } = useEditor();
  const desk = useDesk(grid, onChange);
  const { range } = desk.state.useValue();
  const findings = useFindings(nodeId, grid);
  const [opened, setOpened] = useState<{ side: Side; index?: number }>();
  const draft = session.drafts.useValue().get(draftKey(selection));
  const { queue, obstacle } = session.state.useValue();
  const refusal = obstacle?.message ?? draft?.refusal;
  const save = () => void desk.settled().then(() => session.saveDraft(selection));

  function setColumn({ side, index }: { side: Side; index?: number }, column: Column) {
    if (index !== undefined) return desk.change(withColumnChanged(grid, side, index, column));
    desk.change(
      withColumnAdded(grid, side, column),
      only(range.at.row, columnAt(grid, side, grid[side].length)),
    );
  }

  const actions = canEdit && (
    <>
      <p role="status" aria-label="Saving" className={refusal ? "field-error small" : "muted small"}>
        {refusal ? `Not saved. ${refusal}` : draft ? "Not saved yet" : `Saved as v${saved.version}`}
      </p>
      <Button variant="primary" busy={queue.length > 0 && !obstacle} onClick={save}>
        Save the rules
      </Button>
    </>
  );
  return (
    <Dialog title={`Rules of ${title}`} onClose={() => void desk.settled().then(onClose)}>
      <TableView
        label="Rules"
        {...{ grid, desk, canEdit, actions, ...findings }}
        onSave={canEdit ? save : undefined}
        onAddColumn={(side) => setOpened({ side })}
        onOpenColumn={({ side, index }) => side !== "note" && setOpened({ side, index })}
      />
      {opened && (
        <ColumnDialog
          side={opened.side}
          column={grid[opened.side][opened.index ?? -1]}
          columns={grid[opened.side]}
          canEdit={canEdit}
          onSubmit={(column) => setColumn(opened, column)}
          onClose={() => setOpened(undefined)}
        />
      )}
    </Dialog>
  );
}
