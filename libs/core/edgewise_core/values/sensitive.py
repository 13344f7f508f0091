"""Which parts of a value are sensitive, and the value without them."""

from collections.abc import Iterable, Iterator, Mapping
from typing import TypeAlias

from edgewise_core.values import Json
from edgewise_core.values.paths import MISSING, Part
from edgewise_core.values.schemas import properties, referred_to

KEYWORD = "x-sensitive"
MASK = "[masked]"

Marks: TypeAlias = bool | Mapping[str, "Marks"]
"""All of a value, none of it, or some of its fields. The marks of a list are those of its items."""

_MOST_MARKS = 5000
_DEEPEST = 16
_SAME_VALUE = ("allOf", "anyOf", "oneOf", "if", "then", "else", "items", "prefixItems", "contains")
_ELSEWHERE = ("properties", "$defs", "definitions", "default", "examples", "const", "enum")


def by_field(fields: Iterable[tuple[str, Marks]]) -> Marks:
    """Marks that grow beyond bounds, as those of a value that is put inside itself, cover all of it."""
    marks = {name: each for name, each in fields if each}
    pending: list[tuple[Marks, int]] = [(marks, 0)]
    for _ in range(_MOST_MARKS):
        if not pending:
            return marks or False
        part, depth = pending.pop()
        if depth > _DEEPEST:
            break
        pending += ((each, depth + 1) for each in _fields(part).values() if each is not True)
    return True


def joined(*several: Marks) -> Marks:
    marked = [each for each in several if each]
    if len(marked) <= 1 or True in marked:
        return True in marked or (marked[0] if marked else False)
    names = dict.fromkeys(name for each in marked for name in _fields(each))
    return {name: joined(*(_fields(each).get(name, False) for each in marked)) for name in names}


def within(marks: Marks, parts: Iterable[Part]) -> Marks:
    for part in parts:
        if isinstance(part, str) and not isinstance(marks, bool):
            marks = marks.get(part, False)
    return marks


def placed(parts: Iterable[Part], marks: Marks) -> Marks:
    """Those of a value that has these marks at `parts`."""
    for part in reversed(list(parts)):
        marks = by_field([(part, marks)]) if isinstance(part, str) else marks
    return marks


def of_any_field(marks: Marks) -> Marks:
    return marks is True or joined(*_fields(marks).values())


def _fields(marks: Marks) -> Mapping[str, Marks]:
    return {} if isinstance(marks, bool) else marks


def masked(value: Json, marks: Marks) -> Json:
    if isinstance(marks, bool):
        return MASK if marks else value
    return [masked(item, marks) for item in value] if isinstance(value, list) else masked_fields(value, marks)


def masked_fields(value: Json, marks: Marks) -> Json:
    """An object stays one, with the same names."""
    if not (marks and isinstance(value, dict)):
        return value
    return {name: masked(field, within(marks, [name])) for name, field in value.items()}


def marked_parts(value: Json, marks: Marks) -> Iterator[Json]:
    if marks is True:
        yield value
    elif marks and isinstance(value, list):
        for item in value:
            yield from marked_parts(item, marks)
    elif marks and isinstance(value, dict):
        for name, field in value.items():
            yield from marked_parts(field, within(marks, [name]))


def _has_keyword(document: Json) -> bool:
    pending = [document]
    while pending:
        if isinstance(part := pending.pop(), dict):
            if part.get(KEYWORD):
                return True
            pending += part.values()
        elif isinstance(part, list):
            pending += part
    return False


def declared_in(root: Json) -> Marks:
    """What a JSON Schema marks. Where it is not plain which field is meant, all of the value around it."""
    known: dict[str, Marks] = {}

    def referred(ref: str, depth: int) -> Marks:
        if ref not in known:
            known[ref] = True  # if it leads back to itself, or is no pointer
            if ref.startswith("#/") and (target := referred_to(root, ref)) is not MISSING:
                known[ref] = read(target, depth + 1)
        return known[ref]

    def read(schema: Json, depth: int) -> Marks:
        if isinstance(schema, list):
            return joined(*(read(each, depth) for each in schema))
        if not isinstance(schema, dict):
            return False
        if depth > 4 * _DEEPEST or schema.get(KEYWORD):
            return True
        others = [part for key, part in schema.items() if key not in (*_SAME_VALUE, *_ELSEWHERE)]
        ref = schema.get("$ref", schema.get("$dynamicRef"))
        return joined(
            any(read(part, depth + 1) for part in others),
            by_field((name, read(field, depth + 1)) for name, field in properties(schema).items()),
            isinstance(ref, str) and referred(ref, depth),
            *(read(schema[key], depth + 1) for key in _SAME_VALUE if key in schema),
        )

    return _has_keyword(root) and read(root, 0)
