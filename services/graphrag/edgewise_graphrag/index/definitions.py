"""What an author decided about a node, an edge or a workflow. Only a change in that is a modification."""

from collections.abc import Collection, Iterable

from edgewise_core.canvas import Canvas, Edge, Node
from edgewise_core.canvas.marks import INPUTS, intact_marks
from edgewise_core.changes.fields import FieldChange, field_changes
from edgewise_core.values import Json, JsonObject, canonical
from edgewise_graphrag.index.describing import is_about_a_credential
from edgewise_graphrag.words import WORD, in_words
from edgewise_platform.redaction import REDACTED, is_secret_name, redacted

_DRAWING = {"position", "style", "width", "height", "measured", "derived", "sorts_as"}
_MOST_CHANGES = 20
_LONGEST_VALUE = 500


def definition_of(part: Node | Edge | Canvas) -> JsonObject:
    """Without how it is drawn, and without what the server filled in, which follows from other things."""
    if isinstance(part, Canvas):
        return part.model_dump(include={"name", "description", "domain", "tags", "numbers", "contract"})
    fields = part.model_dump()
    derived = set(intact_marks(fields))
    inputs = {name: bound for name, bound in fields.get("inputs", {}).items() if INPUTS + name not in derived}
    return {name: value for name, value in fields.items() if name not in derived | _DRAWING} | {
        "inputs": inputs
    }


def definitions_in(canvas: Canvas, wanted: Collection[tuple[str, str]]) -> dict[tuple[str, str], JsonObject]:
    """By the kind and key of their facts."""
    parts: dict[tuple[str, str], Node | Edge | Canvas] = {("workflow", ""): canvas}
    parts |= {("node", node.id): node for node in canvas.nodes}
    parts |= {("edge", str(edge.id)): edge for edge in canvas.edges}
    return {place: definition_of(parts[place]) for place in wanted if place in parts}


def changed_settings(old: Json, new: Json) -> list[str] | None:
    if old is None:
        return None
    pointers = " ".join(change.pointer for change in field_changes(old, new))
    return sorted(set(WORD.findall(in_words(redacted(pointers.replace("/", " "))).lower())))


def shown_changes(old: JsonObject, new: JsonObject) -> list[FieldChange]:
    """The first few, without credentials, and with long values cut short."""
    masked = _masked(old), _masked(new)

    def shown(change: FieldChange) -> FieldChange:
        if change.old_pointer and (change.old, change.new) in (("any", "all"), ("all", "any")):
            return change
        places = change.old_pointer or change.pointer, change.pointer
        values: Iterable[Json] = map(_at, masked, places)
        if change.rule_id or change.column:  # its pointer has names in place of positions
            name = change.column or ""
            values = (_masked({name: each})[name] for each in (change.old, change.new))
        before, after = map(_short, values)
        before = None if change.change == "added" else before
        return change.model_copy(update={"old": before, "new": None if change.change == "removed" else after})

    return list(map(shown, list(field_changes(old, new))[:_MOST_CHANGES]))


def _masked(value: Json) -> Json:
    if isinstance(value, list):
        return list(map(_masked, value))
    if not isinstance(value, dict):
        return redacted(value) if isinstance(value, str) else value
    if is_about_a_credential(value):
        return REDACTED
    hidden = {key for key in value if key != "secret" and (is_secret_name(key) or "header" in key.lower())}
    hidden |= {key for key in value if "auth" in key.lower()}
    return {key: REDACTED if key in hidden else _masked(item) for key, item in value.items()}


def _at(value: Json, pointer: str) -> Json:
    for part in pointer.split("/")[1:]:
        if isinstance(value, dict):
            value = value.get(part.replace("~1", "/").replace("~0", "~"))
        elif isinstance(value, list):
            value = value[int(part)] if part.isdigit() and int(part) < len(value) else None
    return value


def _short(value: Json) -> Json:
    text = value if isinstance(value, str) else canonical(value)
    return value if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}…"
