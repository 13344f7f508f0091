import {
  LayoutGrid,
  ListChecks,
  Plus,
  Redo2,
  Route,
  Search,
  Sparkles,
  Undo2,
  WandSparkles,
} from "lucide-react";
import type { ReactNode } from "react";
import { Badge, Button, IconButton, Menu, MenuItem, useIsPhone } from "@/ui";
import type { Finding } from "./advice/findings";
import { ShortcutHelp } from "./board/shortcuts";
import { useEditor } from "./context";

import { SaveStatus } from "./saving/SaveStatus";

export const DRAWERS = {
  palette: "Add a node",
  finder: "Find",
  checklist: "Checklist",
  lineage: "Follow a field",
  suggestions: "Suggested edges",
};
export type Drawer = keyof typeof DRAWERS;

interface ToolbarProps {
  findings: Finding[];
  drawer?: Drawer;
  onDrawer: (drawer?: Drawer) => void;
  onTidy: () => void;
  /** The buttons of the side panels. */
  children: ReactNode;
}

export function Toolbar({ findings, drawer, onDrawer, onTidy, children }: ToolbarProps) {
  const { session, canEdit } = useEditor();
  const { undo, redo } = session.state.useValue();
  const isPhone = useIsPhone();

  const opening = (name: Drawer) => ({
    "aria-pressed": drawer === name,
    onClick: () => onDrawer(drawer === name ? undefined : name),
  });
  const tone = findings.some((finding) => finding.isError) ? "danger" : "warning";

  return (
    <div className="toolbar editor-toolbar">
      {canEdit ? (
        <>
          <Button size="small" icon={Plus} {...opening("palette")}>
            <span className="editor-word">Add node</span>
          </Button>
          <IconButton
            size="small"
            icon={Undo2}
            label="Undo"
            data-repeats
            disabled={!undo.length}
            onClick={() => session.travel("undo")}
          />
          <IconButton
            size="small"
            icon={Redo2}
            label="Redo"
            data-repeats
            disabled={!redo.length}
            onClick={() => session.travel("redo")}
          />
        </>
      ) : (
        <Badge>Read only</Badge>
      )}
      <IconButton size="small" icon={Search} label="Find" {...opening("finder")} />
      <IconButton size="small" icon={Route} label="Follow a field" {...opening("lineage")} />
      <Button size="small" variant="ghost" icon={ListChecks} {...opening("checklist")}>
        <span className="editor-word">Checklist</span>{" "}
        {findings.length > 0 && <Badge tone={tone}>{findings.length}</Badge>}
      </Button>
      {canEdit && !isPhone && (
        <>
          <IconButton size="small" icon={LayoutGrid} label="Tidy the layout" onClick={onTidy} />
          <IconButton
            size="small"
            icon={Sparkles}
            label="Suggest the missing edges"
            {...opening("suggestions")}
          />
        </>
      )}
      {canEdit && isPhone && (
        <Menu align="start" trigger={<IconButton size="small" icon={WandSparkles} label="Canvas actions" />}>
          <MenuItem icon={LayoutGrid} onSelect={onTidy}>
            Tidy the layout
          </MenuItem>
          <MenuItem icon={Sparkles} onSelect={() => onDrawer("suggestions")}>
            Suggest the missing edges
          </MenuItem>
        </Menu>
      )}
      <div className="grow row">{canEdit && <SaveStatus />}</div>
      {children}
      <ShortcutHelp />
    </div>
  );
}
