"""What changed between two JSON values. In a decision table, it goes by rule and column, not by position."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from edgewise_core.nodes.decision_table import DecisionTable
from edgewise_core.values import Json, JsonObject, canonical
from edgewise_core.values.model import is_none
from edgewise_core.values.paths import MISSING, Part, pointer

_CELLS = {"inputs": "when", "outputs": "then"}
_LISTS = {*_CELLS, "rules"}


class Record(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class FieldChange(Record):
    pointer: str
    """A JSON pointer into the node, edge, contract or canvas.

    In a decision table, a rule's id or a column's name stands for its position, as in
    `/config/rules/a/when/Score`. `after` is the rule or column that one follows.
    """
    change: Literal["added", "removed", "modified"]
    old: Json = None
    new: Json = None
    rule_id: str | None = Field(default=None, exclude_if=is_none)
    column: str | None = Field(default=None, exclude_if=is_none)


def field_changes(old: Json, new: Json, at: tuple[Part, ...] = ()) -> Iterator[FieldChange]:
    """A list that changes length is reported whole."""
    if old is MISSING:
        yield FieldChange(pointer=pointer(at), change="added", new=new)
    elif new is MISSING:
        yield FieldChange(pointer=pointer(at), change="removed", old=old)
    elif canonical(old) == canonical(new):
        return
    elif _is_table(old) and _is_table(new):
        yield from _table_changes(old, new, at)
    elif isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from field_changes(old.get(key, MISSING), new.get(key, MISSING), (*at, key))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, (before, after) in enumerate(zip(old, new, strict=True)):
            yield from field_changes(before, after, (*at, index))
    else:
        yield FieldChange(pointer=pointer(at), change="modified", old=old, new=new)


def _is_table(value: Json) -> bool:
    try:
        return (
            isinstance(value, dict) and value.keys() >= _LISTS and bool(DecisionTable.model_validate(value))
        )
    except ValidationError:
        return False


def _without(fields: JsonObject, *names: str) -> JsonObject:
    return {name: value for name, value in fields.items() if name not in names}


def _table_changes(old: JsonObject, new: JsonObject, at: tuple[Part, ...]) -> Iterator[FieldChange]:
    yield from field_changes(_without(old, *_LISTS), _without(new, *_LISTS), at)
    new_names = {side: [column["name"] for column in new[side]] for side in _CELLS}
    old_names = {side: _as_renamed([each["name"] for each in old[side]], new_names[side]) for side in _CELLS}
    for side in _CELLS:
        before = dict(zip(old_names[side], old[side], strict=True))
        for name, one, other in _paired(before, dict(zip(new_names[side], new[side], strict=True))):
            for change in field_changes(one, other, (*at, side, name)):
                yield change.model_copy(update={"column": name})

    def by_id(table: JsonObject, names: dict[str, list[str]]) -> dict[str, JsonObject]:
        return {
            rule["id"]: rule
            | {key: dict(zip(names[side], rule[key], strict=True)) for side, key in _CELLS.items()}
            for rule in table["rules"]
        }

    for rule_id, one, other in _paired(by_id(old, old_names), by_id(new, new_names)):
        for change in _rule_changes(one, other, (*at, "rules", rule_id)) if one != other else ():
            change.rule_id = rule_id
            yield change


def _rule_changes(old: Json, new: Json, at: tuple[Part, ...]) -> Iterator[FieldChange]:
    if old is MISSING or new is MISSING:
        yield from field_changes(old, new, at)
        return
    yield from field_changes(_without(old, "when", "then"), _without(new, "when", "then"), at)
    for key in _CELLS.values():
        for name in old[key] | new[key]:
            one, other = old[key].get(name, MISSING), new[key].get(name, MISSING)
            # An empty cell that comes or goes with its column says nothing more than the column does.
            if one != other and {one, other} != {MISSING, "-"}:
                for change in field_changes(one, other, (*at, key, name)):
                    change.column = name
                    yield change


def _as_renamed(old: Sequence[str], new: Sequence[str]) -> list[str]:
    """A column whose name has gone, and in whose place is a new name, has been renamed."""
    return [
        new[at] if name not in new and at < len(new) and new[at] not in old else name
        for at, name in enumerate(old)
    ]


def _paired(old: dict[str, JsonObject], new: dict[str, JsonObject]) -> Iterator[tuple[str, Json, Json]]:
    """Each as it was and as it is. One that has come or moved says what it follows."""
    was_after, is_after = (dict(zip(parts, [None, *parts], strict=False)) for parts in (old, new))
    places = {key: at for at, key in enumerate(old)}
    unmoved = _longest_rising([places[key] for key in new if key in old])
    for key, part in new.items():
        if key not in old:
            yield key, MISSING, part | {"after": is_after[key]}
        elif places[key] in unmoved:
            yield key, old[key], part
        elif was_after[key] == is_after[key]:  # the two moved together
            yield key, old[key], part | {"after": is_after[key]}
        else:
            yield key, old[key] | {"after": was_after[key]}, part | {"after": is_after[key]}
    yield from ((key, part, MISSING) for key, part in old.items() if key not in new)


def _longest_rising(numbers: Sequence[int]) -> set[int]:
    ends: list[int] = []
    previous: dict[int, int | None] = {}
    for number in numbers:
        length = bisect_left(ends, number)
        previous[number] = ends[length - 1] if length else None
        ends[length : length + 1] = [number]
    chain, last = set(), ends[-1] if ends else None
    while last is not None:
        chain.add(last)
        last = previous[last]
    return chain
