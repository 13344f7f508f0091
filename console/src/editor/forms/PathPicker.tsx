import { ChevronDown, ChevronRight } from "lucide-react";
import { useId, useState, type KeyboardEvent, type ReactElement } from "react";
import { Button, count, Input, Popover, SearchInput, type JsonSchema } from "@/ui";
import { choicesOf, type Choice } from "./choices";
import { useSources } from "./sources";
import { typeInWords } from "./types";

interface PickerProps {
  label: string;
  path?: string;
  wanted?: JsonSchema;
  /** Offers only paths of these origins. */
  origins?: string[];
  onPick: (path: string) => void;
}

/** The one way to choose a path. Without a `trigger` it shows the path that it has. */
export function PathPicker({ trigger, ...props }: PickerProps & { trigger?: ReactElement }) {
  const { label, path, onPick } = props;
  const [isOpen, setIsOpen] = useState(false);
  const entry = useSources().entries?.find((each) => each.path === path);
  const shown = entry?.label ?? (path || "Choose a variable…");
  const current = (
    <button
      type="button"
      className="control editor-path"
      aria-label={`${label}: ${shown}`}
      title={path}
      data-empty={!path || undefined}
    >
      <span className="truncate grow">{shown}</span>
      <ChevronDown />
    </button>
  );
  function pick(chosen: string) {
    onPick(chosen);
    setIsOpen(false);
  }
  return (
    <Popover
      label={`Choose for ${label}`}
      open={isOpen}
      onOpenChange={setIsOpen}
      trigger={trigger ?? current}
    >
      <Browser {...props} onPick={pick} />
    </Popover>
  );
}

function Browser({ path = "", wanted, origins, onPick }: PickerProps) {
  const id = useId();
  const { entries, hasFailed } = useSources();
  const [search, setSearch] = useState("");
  const [unfolded, setUnfolded] = useState<string[]>([]);
  const [active, setActive] = useState(0);
  const offered = entries?.filter(({ origin }) => origins?.includes(origin) ?? true) ?? [];
  const { shown, groups, unfit, more } = choicesOf(offered, wanted, search, unfolded);
  const idOf = (index: number) => `${id}-${index}`;
  const fold = ({ path }: Choice, isUnfolded: boolean) =>
    setUnfolded([...unfolded.filter((each) => each !== path), ...(isUnfolded ? [path] : [])]);
  const choose = (choice: Choice) =>
    choice.fits ? onPick(choice.path) : fold(choice, !unfolded.includes(choice.path));

  function onKeyDown(event: KeyboardEvent) {
    const choice = shown[active];
    if (!choice) return;
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      const next = (active + (event.key === "ArrowDown" ? 1 : shown.length - 1)) % shown.length;
      setActive(next);
      document.getElementById(idOf(next))?.scrollIntoView({ block: "nearest" });
    } else if (choice.unfolds && (event.key === "ArrowRight" || event.key === "ArrowLeft"))
      fold(choice, event.key === "ArrowRight");
    else if (event.key === "Enter") choose(choice);
    else return;
    event.preventDefault();
  }

  return (
    <div className="stack tight editor-picker">
      {!hasFailed && (
        <SearchInput
          label="Search variables"
          role="combobox"
          aria-expanded={shown.length > 0}
          aria-controls={id}
          aria-activedescendant={shown[active] && idOf(active)}
          value={search}
          onChange={(event) => {
            setSearch(event.target.value);
            setActive(0);
          }}
          onKeyDown={onKeyDown}
        />
      )}
      <div id={id} role="listbox" aria-label="Variables" hidden={!shown.length}>
        {[...groups].map(([group, choices]) => (
          <div key={group} role="group" aria-label={group}>
            <p className="menu-label" aria-hidden>
              {group}
            </p>
            {choices.map((choice) => (
              <Option
                key={choice.path}
                id={idOf(shown.indexOf(choice))}
                choice={choice}
                isActive={choice === shown[active]}
                isUnfolded={unfolded.includes(choice.path)}
                onChoose={() => choose(choice)}
                onFold={(isUnfolded) => fold(choice, isUnfolded)}
              />
            ))}
          </div>
        ))}
      </div>
      <p className="muted small" role="status">
        {!entries && (hasFailed ? "Choices are unavailable. " : "Loading… ")}
        {entries &&
          !shown.length &&
          (search
            ? "Nothing matches. "
            : "Nothing yet: declare a field, or connect a node before this one. ")}
        {unfit > 0 && `${count(unfit, "variable")} of another type left out. `}
        {more > 0 && `Search to reach ${more} more.`}
      </p>
      <ManualPath path={path} isOpen={hasFailed} onPick={onPick} />
    </div>
  );
}

interface OptionProps {
  id: string;
  choice: Choice;
  isActive: boolean;
  isUnfolded: boolean;
  onChoose: () => void;
  onFold: (isUnfolded: boolean) => void;
}

function Option({ id, choice, isActive, isUnfolded, onChoose, onFold }: OptionProps) {
  const Chevron = isUnfolded ? ChevronDown : ChevronRight;
  return (
    // eslint-disable-next-line jsx-a11y/click-events-have-key-events -- the search field keeps the focus and takes the keys
    <div
      id={id}
      role="option"
      tabIndex={-1}
      aria-selected={isActive}
      className="editor-option"
      style={{ marginLeft: choice.depth * 14 }}
      onMouseDown={(event) => event.preventDefault()}
      onClick={({ target }) =>
        (target as Element).closest(".editor-fold") ? onFold(!isUnfolded) : onChoose()
      }
    >
      <div className="grow">
        <p className="row">
          <span className="grow truncate">{choice.label}</span>
          <span className="muted small">
            {typeInWords(choice.schema)}
            {!choice.required && choice.availability === "conditional" && ", optional"}
          </span>
        </p>
        <p className="muted mono truncate">{choice.path}</p>
        {choice.description && <p className="muted small truncate">{choice.description}</p>}
        {choice.reason && <p className="small editor-doubt">{choice.reason}</p>}
        {!choice.fits && <p className="muted small">Its type does not fit, but a field inside it does.</p>}
      </div>
      {choice.unfolds && (
        <span className="editor-fold">
          <Chevron />
          <span className="visually-hidden">
            {isUnfolded ? "Unfolded" : "The right arrow unfolds its fields"}
          </span>
        </span>
      )}
    </div>
  );
}

function ManualPath({
  path,
  isOpen,
  onPick,
}: {
  path: string;
  isOpen: boolean;
  onPick: (path: string) => void;
}) {
  const [typed, setTyped] = useState(path);
  return (
    <details open={isOpen}>
      <summary className="small muted">Advanced: type a path</summary>
      <form
        className="row"
        onSubmit={(event) => {
          event.preventDefault();
          event.stopPropagation(); // a dialog around it is a form too
          onPick(typed.trim());
        }}
      >
        <Input
          aria-label="Path"
          className="mono"
          required
          spellCheck={false}
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
        />
        <Button type="submit">Use</Button>
      </form>
    </details>
  );
}
