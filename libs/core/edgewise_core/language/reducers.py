"""How a write to a state field combines with what the field holds."""

from collections.abc import Callable, Hashable, Sequence

from edgewise_core.language.kinds import identity
from edgewise_core.language.operators.calculations import changed_by
from edgewise_core.language.operators.logic import is_less
from edgewise_core.values import Json, JsonObject, NodeFailure, is_number, preview
from edgewise_core.values.paths import MISSING, Part, follow


def _as_list(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [value]


def _append(held: Json, new: Json) -> Json:
    return _as_list(new) if held is MISSING else held + _as_list(new)


def _merge_object(held: Json, new: Json) -> Json:
    return ({} if held is MISSING else held) | new


def _add(held: Json, new: Json, *, is_binary: bool = False) -> Json:
    if held is MISSING:
        return new
    if is_number(held) and is_number(new):
        return changed_by("+", held, new, is_binary=is_binary)
    if isinstance(held, str | list):
        return held + new
    raise TypeError


def _set_union(held: Json, new: Json) -> Json:
    if not isinstance(new, list) or not (held is MISSING or isinstance(held, list)):
        raise TypeError
    members: set[Hashable] = set()
    unseen(items := [] if held is MISSING else held, members)
    return items + unseen(new, members)


def unseen(items: list[Json], members: set[Hashable]) -> list[Json]:
    """The items that are not among the members yet, which they join."""
    found = []
    for item in items:
        if (member := identity(item)) not in members:
            members.add(member)
            found.append(item)
    return found


def _max(held: Json, new: Json) -> Json:
    if held is MISSING:
        return new
    if (is_number(held) and is_number(new)) or (isinstance(held, str) and isinstance(new, str)):
        return new if is_less(held, new) else held
    raise TypeError


REPLACE = "replace"
REDUCERS: dict[str, Callable[[Json, Json], Json]] = {
    REPLACE: lambda _held, new: new,
    "append": _append,
    "merge_object": _merge_object,
    "add": _add,
    "set_union": _set_union,
    "max": _max,
}
REDUCER_TYPES = {
    "append": ["array"],
    "merge_object": ["object"],
    "add": ["number", "string", "array"],
    "set_union": ["array"],
    "max": ["number", "string"],
}
"""The types of field that each reducer suits. `replace` suits all."""
_ADDING: dict[type, tuple[str, ...]] = {list: ("add", "set_union"), dict: ("merge_object",), str: ("add",)}


def reducer_of(field: JsonObject) -> str:
    return str(field.get("reducer", REPLACE))


def addition(kind: type, new: Json, reducer: str) -> Json:
    """What a write would put at the end of a list, an object or a text of this kind. Otherwise None."""
    if kind is list and reducer == "append":
        return _as_list(new)
    return new if type(new) is kind and reducer in _ADDING.get(kind, ()) else None


def apply_write(
    held: Json, inner: Sequence[Part], new: Json, reducer: str, *, is_binary: bool = False
) -> Json:
    """A field after one write. A write to a path inside the field replaces that part alone."""
    if inner:
        if held is not MISSING and not isinstance(held, dict):
            raise NodeFailure("invalid_state", f"Cannot write {inner[0]!r} into {preview(held)}.")
        part = apply_write(follow(held, inner[:1]), inner[1:], new, REPLACE)
        return {inner[0]: part} if held is MISSING else {**held, inner[0]: part}
    try:
        given = MISSING if held is None else held
        return _add(given, new, is_binary=is_binary) if reducer == "add" else REDUCERS[reducer](given, new)
    except (TypeError, ArithmeticError):
        holding = "nothing" if held is MISSING else preview(held)
        raise NodeFailure(
            "invalid_state", f"{reducer} cannot combine {holding} with {preview(new)}."
        ) from None
