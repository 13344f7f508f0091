"""What changed between two JSON values. A list goes by item, and a decision table by rule and column."""

from collections.abc import Iterator, Sequence
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from edgewise_core.changes.aligning import align, longest_rising
from edgewise_core.nodes.decision_table import DecisionTable
from edgewise_core.values import Json, JsonObject
from edgewise_core.values.model import is_none
from edgewise_core.values.paths import MISSING, Part, pointer
from edgewise_core.values.wire import is_identical

CELLS = {"inputs": "when", "outputs": "then"}
_LISTS = {*CELLS, "rules"}
_JUNCTIONS = {"any", "all"}


class Record(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class FieldChange(Record):
    pointer: str
    """A JSON pointer into the node, edge, contract or canvas.

    In a decision table, a rule's id or a column's name stands for its position, as in
    `/config/rules/a/when/Score`. `after` is the rule or column that one follows.
    """
    change: Literal["added", "removed", "modified", "moved"]
    """`moved` is an item of a list that has another place in its order."""
    old: Json = None
    new: Json = None
    old_pointer: str | None = Field(default=None, exclude_if=is_none)
    """Where it was, if not at `pointer`. What is removed has only its old place, in `pointer`."""
    counterpart: str | None = Field(default=None, exclude_if=is_none)
    """For what is added or removed: where the other version has what holds it, if that is elsewhere."""
    rule_id: str | None = Field(default=None, exclude_if=is_none)
    column: str | None = Field(default=None, exclude_if=is_none)


def field_changes(
    old: Json, new: Json, at: tuple[Part, ...] = (), was_at: tuple[Part, ...] | None = None
) -> Iterator[FieldChange]:
    was_at = was_at or at
    if old is MISSING:
        yield FieldChange(pointer=pointer(at), change="added", new=new, counterpart=_holder(was_at, at))
    elif new is MISSING:
        yield FieldChange(pointer=pointer(was_at), change="removed", old=old, counterpart=_holder(at, was_at))
    elif is_identical(old, new):
        return
    elif is_table(old) and is_table(new):
        yield from _table_changes(old, new, at)
    elif _is_junction(old) and _is_junction(new) and old.keys() != new.keys():
        [was], [now] = old, new
        yield _change("modified", was, now, (*at, now), (*was_at, was))
        yield from field_changes(old[was], new[now], (*at, now), (*was_at, was))
    elif isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            if (one := old.get(key, MISSING)) is not (other := new.get(key, MISSING)):
                yield from field_changes(one, other, (*at, key), (*was_at, key))
    elif isinstance(old, list) and isinstance(new, list):
        yield from _item_changes(old, new, at, was_at)
    else:
        yield _change("modified", old, new, at, was_at)


def _holder(there: tuple[Part, ...], here: tuple[Part, ...]) -> str | None:
    return None if there[:-1] == here[:-1] else pointer(there[:-1])


def _change(
    kind: Literal["modified", "moved"], old: Json, new: Json, at: tuple[Part, ...], was_at: tuple[Part, ...]
) -> FieldChange:
    old_pointer = None if was_at == at else pointer(was_at)
    return FieldChange(pointer=pointer(at), change=kind, old=old, new=new, old_pointer=old_pointer)


def _is_junction(value: Json) -> bool:
    return (
        isinstance(value, dict)
        and len(value) == 1
        and any(isinstance(value.get(key), list) for key in _JUNCTIONS)
    )


def _item_changes(
    old: list[Json], new: list[Json], at: tuple[Part, ...], was_at: tuple[Part, ...]
) -> Iterator[FieldChange]:
    if len(old) == len(new):
        edited = [place for place, item in enumerate(old) if not is_identical(item, new[place])]
        if len(edited) == 1:  # as in most edits, and then nothing has moved
            [place] = edited
            yield from field_changes(old[place], new[place], (*at, place), (*was_at, place))
            return
    origins = align(old, new)
    unmoved = longest_rising([origins[now] for now in sorted(origins)])
    for was in sorted(set(range(len(old))) - set(origins.values())):
        yield from field_changes(old[was], MISSING, (*at, was), (*was_at, was))
    for now, item in enumerate(new):
        if now not in origins:
            yield from field_changes(MISSING, item, (*at, now), (*was_at, now))
            continue
        places = (*at, now), (*was_at, origins[now])
        if origins[now] not in unmoved:
            yield _change("moved", old[origins[now]], item, *places)
        yield from field_changes(old[origins[now]], item, *places)


def is_table(value: Json) -> bool:
    try:
        return (
            isinstance(value, dict) and value.keys() >= _LISTS and bool(DecisionTable.model_validate(value))
        )
    except ValidationError:
        return False


def without(fields: JsonObject, *names: str) -> JsonObject:
    return {name: value for name, value in fields.items() if name not in names}


def _table_changes(old: JsonObject, new: JsonObject, at: tuple[Part, ...]) -> Iterator[FieldChange]:
    yield from field_changes(without(old, *_LISTS), without(new, *_LISTS), at)
    new_names = {side: [column["name"] for column in new[side]] for side in CELLS}
    old_names = {side: as_renamed([each["name"] for each in old[side]], new_names[side]) for side in CELLS}
    for side in CELLS:
        before = dict(zip(old_names[side], old[side], strict=True))
        for name, one, other in _paired(before, dict(zip(new_names[side], new[side], strict=True))):
            for change in field_changes(one, other, (*at, side, name)):
                yield change.model_copy(update={"column": name})

    def by_id(table: JsonObject, names: dict[str, list[str]]) -> dict[str, JsonObject]:
        return {
            rule["id"]: rule
            | {key: dict(zip(names[side], rule[key], strict=True)) for side, key in CELLS.items()}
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
    yield from field_changes(without(old, "when", "then"), without(new, "when", "then"), at)
    for key in CELLS.values():
        for name in old[key] | new[key]:
            one, other = old[key].get(name, MISSING), new[key].get(name, MISSING)
            # An empty cell that comes or goes with its column says nothing more than the column does.
            if one != other and {one, other} != {MISSING, "-"}:
                for change in field_changes(one, other, (*at, key, name)):
                    change.column = name
                    yield change


def as_renamed(old: Sequence[str], new: Sequence[str]) -> list[str]:
    """A column whose name has gone, and in whose place is a new name, has been renamed."""
    return [
        new[at] if name not in new and at < len(new) and new[at] not in old else name
        for at, name in enumerate(old)
    ]


def _paired(old: dict[str, JsonObject], new: dict[str, JsonObject]) -> Iterator[tuple[str, Json, Json]]:
    """Each as it was and as it is. One that has come or moved says what it follows."""
    was_after, is_after = (dict(zip(parts, [None, *parts], strict=False)) for parts in (old, new))
    places = {key: at for at, key in enumerate(old)}
    unmoved = longest_rising([places[key] for key in new if key in old])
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
