import json
import math
import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from edgewise_authoring.formats.python.runtime.comparisons import compare
from edgewise_authoring.formats.python.runtime.values import (
    Failure,
    Json,
    JsonObject,
    as_text,
    find,
    is_number,
    wrong_type,
)


def only_list(value: Json) -> list[Json]:
    if isinstance(value, list):
        return value
    raise wrong_type("a list", value)


def only_object(value: Json) -> JsonObject:
    if isinstance(value, dict):
        return value
    raise wrong_type("an object", value)


def rounds_over(items: Json) -> Iterator[tuple[int, Json, Json]]:
    """The index, key and item of each round."""
    keyed = items.items() if isinstance(items, dict) else enumerate(only_list(items))
    return ((index, key, item) for index, (key, item) in enumerate(keyed))


def spread(value: Json) -> list[Json]:
    """The items of a list, or anything else as the one item."""
    return value if isinstance(value, list) else [value]


def flattened(values: Json) -> list[Json]:
    return [item for value in only_list(values) for item in spread(value)]


def without_nulls(values: Json) -> list[Json]:
    return [value for value in only_list(values) if value is not None]


def first_not_null(values: Json) -> Json:
    return next(iter(without_nulls(values)), None)


def concatenated(values: Json, separator: str) -> str:
    return separator.join(map(as_text, without_nulls(values)))


def merged(values: Json, *, deep: bool) -> JsonObject:
    result: JsonObject = {}
    for value in without_nulls(values):
        for key, item in only_object(value).items():
            goes_deeper = deep and isinstance(item, dict) and isinstance(result.get(key), dict)
            result[key] = merged([result[key], item], deep=True) if goes_deeper else item
    return result


def selected(
    items: Json,
    offset: Json = None,
    limit: Json = None,
    *,
    keep: Callable[[Json], bool] = lambda _item: True,
    unique: bool = False,
    sort: Sequence[tuple[Callable[[Json], Json], bool]] = (),
) -> JsonObject:
    """Each order of the sort is a key, and whether it descends."""
    items = list(filter(keep, only_list(items)))
    if unique:
        firsts: JsonObject = {}
        for item in items:
            firsts.setdefault(json.dumps(item, sort_keys=True), item)
        items = list(firsts.values())
    for key, descends in reversed(sort):
        keys = list(map(key, items))
        for each in keys:
            compare(keys[0], each)  # fails unless all are numbers, or all are text
        items = [items[i] for i in sorted(range(len(items)), key=keys.__getitem__, reverse=descends)]
    items = items[whole_count(offset) :][: whole_count(limit)]
    first, last = (items[0], items[-1]) if items else (None, None)
    return {"result": items, "first": first, "last": last, "count": len(items)}


def whole_count(count: Json) -> int | None:
    if count is not None and not (is_number(count) and count >= 0 and count % 1 == 0):
        raise wrong_type("a whole number from 0", count)
    return None if count is None else int(count)


def assigned(held: Json, operation: str, value: Json = None) -> Json:
    """A field's new value. One that has none counts as 0, or as an empty list."""
    held = find(held, default=None)
    if operation == "clear":
        return None if held is None else type(held)()
    if operation == "combine":
        if isinstance(held, str) or (isinstance(held, dict) and isinstance(value, dict)):
            return held + as_text(value) if isinstance(held, str) else held | value
        operation, value = ("add", value) if is_number(held) else ("extend", spread(value))
    if operation in ("add", "subtract", "multiply", "divide"):
        return recalculated(0 if held is None else held, operation, value)
    items = [] if held is None else only_list(held)
    if operation == "extend":
        return items + ([] if value is None else only_list(value))
    return {"append": [*items, value], "remove_first": items[1:], "remove_last": items[:-1]}[operation]


def recalculated(held: Json, operation: str, value: Json) -> Json:
    if not (is_number(held) and is_number(value)):
        raise wrong_type("two numbers", held, value)
    formulas = {
        "add": operator.add,
        "subtract": operator.sub,
        "multiply": operator.mul,
        "divide": operator.truediv,
    }
    with suppress(ArithmeticError):
        if math.isfinite(result := formulas[operation](held, value)):
            return result
    raise Failure("calculation_failed", f"{operation} with {value} leaves no finite number.")
