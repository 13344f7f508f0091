import { useEffect, useMemo, useRef, useState } from "react";
import { HeaderActions } from "@/app/WorkflowLayout";
import { elementIdOf } from "@/graph/elements";
import type { Point, Selection } from "@/graph/model";
import type { NodeType } from "@/graph/queries";
import { Button, Sheet, useIsPhone } from "@/ui";
import { Checklist } from "./advice/Checklist";
import { findingsOf } from "./advice/findings";
import { Lineage } from "./advice/Lineage";
import { Review } from "./advice/Review";
import { SuggestionList } from "./advice/Suggestions";
import { useSuggestions } from "./advice/useSuggestions";
import { Board } from "./board/Board";
import type { LooseEnd } from "./board/changes";
import { Finder } from "./board/Finder";
import { Palette } from "./board/Palette";
import { useShortcuts } from "./board/shortcuts";
import { useBoardActions } from "./board/useBoardActions";
import { useClipboard } from "./board/useClipboard";
import { useEditor } from "./context";
import { actions, panels } from "./extensions";
import type { Focus } from "./inspectors/Frame";
import { Inspector } from "./inspectors/Inspector";
import { draftKey } from "./saving/session";
import { DRAWERS, Toolbar, type Drawer } from "./Toolbar";
import { useAttention } from "./useAttention";

/** The last act of selecting. A new object is a new act. */
export interface Choice {
  selection: Selection;
  focus?: Focus;
}

const MOST_NODES_OF_A_NEW_WORKFLOW = 2;

/** The canvas between its two sides: a drawer, and the inspector or a panel. A phone shows one of them at a time. */
export function Workbench({ choice }: { choice: Choice }) {
  const { session, saved, layout, outline, canEdit, selection, select } = useEditor();
  const isPhone = useIsPhone();
  const board = useBoardActions();
  const suggestions = useSuggestions();
  const findings = useMemo(() => findingsOf(saved, outline), [saved, outline]);
  const { handle, highlight, reveal, revealAll } = useAttention(choice);
  const root = useRef<HTMLDivElement>(null);

  const isNew = canEdit && !isPhone && layout.size <= MOST_NODES_OF_A_NEW_WORKFLOW;
  const [drawer, setDrawer] = useState<{ name?: Drawer; since?: Choice; end?: LooseEnd }>({
    name: isNew ? "palette" : undefined,
  });
  const [panel, setPanel] = useState<{ id?: string; since?: Choice; mounted: string[] }>({ mounted: [] });
  // Selecting something brings the inspector to the front.
  const drawerName = isPhone && drawer.since !== choice ? undefined : drawer.name;
  const looseEnd = drawer.since === choice ? drawer.end : undefined;
  const isCovered = isPhone && !!drawerName;
  const panelId = isCovered || (selection && panel.since !== choice) ? undefined : panel.id;

  function openDrawer(name?: Drawer) {
    if (name === "suggestions") suggestions.ask();
    else if (drawerName === "suggestions") suggestions.close();
    setDrawer({ name, since: choice });
  }
  useEffect(() => {
    if (drawer.since && !isPhone)
      root.current?.querySelector<HTMLElement>(".editor-drawer :is(input, select)")?.focus();
  }, [drawer, isPhone]);

  function openPanel(id?: string) {
    session.saveDrafts();
    setPanel({ id, since: choice, mounted: id ? [...panel.mounted, id] : panel.mounted });
    if (isPhone) setDrawer({});
  }

  function add(type: NodeType, at?: Point, end = looseEnd) {
    const id = board.add(type, at, end);
    if (id && !end && type.kind !== "note") suggestions.ask(id);
  }

  function closeInspector() {
    const element = root.current?.querySelector<HTMLElement>(
      `.react-flow__node[data-id="${elementIdOf(selection)}"]`,
    );
    (element ?? root.current?.querySelector<HTMLElement>(".react-flow"))?.focus({ preventScroll: true });
    select(null);
  }

  useClipboard();
  useShortcuts({
    Enter: (target) => target.matches(".diagram .selected") && !!selection && select(selection, ""),
    Escape: (target) => (target.closest(".editor-drawer") ? openDrawer() : closeInspector()),
    "mod+f": () => openDrawer("finder"),
    ...(canEdit && {
      "mod+k": () => openDrawer("palette"),
      "mod+d": () => selection?.kind === "node" && board.duplicate(selection.id),
      "mod+s": () => session.saveDraft(selection),
      "mod+z": () => session.travel("undo"),
      "mod+shift+z": () => session.travel("redo"),
    }),
  });

  return (
    <div ref={root} className="fill editor">
      <HeaderActions>
        {actions.map((Action, index) => (
          <Action key={index} {...handle} />
        ))}
      </HeaderActions>
      <Toolbar
        findings={findings}
        drawer={drawerName}
        onDrawer={openDrawer}
        onTidy={() => void board.tidy().then(revealAll)}
      >
        {panels.map(({ id, title, icon }) => (
          <Button
            key={id}
            size="small"
            variant="ghost"
            icon={icon}
            aria-pressed={id === panelId}
            onClick={() => openPanel(id === panelId ? undefined : id)}
          >
            <span className="editor-word">{title}</span>
          </Button>
        ))}
      </Toolbar>
      <div className="split">
        {drawerName && (
          <Sheet
            className={`editor-drawer editor-${drawerName}`}
            title={DRAWERS[drawerName]}
            onClose={() => openDrawer()}
          >
            {drawerName === "palette" && (
              <Palette
                after={looseEnd?.from}
                onAdd={(type, from) => add(type, undefined, looseEnd ?? (from && { from }))}
              />
            )}
            {drawerName === "finder" && <Finder />}
            {drawerName === "checklist" && <Checklist findings={findings} />}
            {drawerName === "checklist" && <Review />}
            {drawerName === "lineage" && <Lineage {...handle} />}
            {drawerName === "suggestions" && <SuggestionList suggestions={suggestions} />}
          </Sheet>
        )}
        <Board
          findings={findings}
          suggestions={suggestions}
          highlight={highlight}
          reveal={reveal}
          onAdd={add}
          onLooseEnd={(from, at) => setDrawer({ name: "palette", since: choice, end: { from, at } })}
          onClearHighlight={() => handle.highlight(null)}
        />
        {selection && !panelId && !isCovered && (
          <Inspector
            key={draftKey(selection)}
            findings={findings}
            focus={choice.focus}
            suggestions={suggestions}
            handle={handle}
            onClose={closeInspector}
          />
        )}
        {panels.map(
          ({ id, title, Panel }) =>
            panel.mounted.includes(id) && (
              <div key={id} className="editor-panel" hidden={id !== panelId}>
                <Sheet title={title} onClose={() => openPanel()}>
                  <Panel {...handle} />
                </Sheet>
              </div>
            ),
        )}
      </div>
    </div>
  );
}
