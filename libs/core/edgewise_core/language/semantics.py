"""What the tree's own constructs do with values. An exported workflow carries this too."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

from edgewise_core.language.kinds import Function, Range, Value, kind_of, order, quoted
from edgewise_core.language.operators.table import OPERATORS
from edgewise_core.language.types import Type, conforms
from edgewise_core.values import MissingValue, NodeFailure, is_number
from edgewise_core.values.numbers import exact, is_whole
from edgewise_core.values.times import Date, Undefined


def truth(value: Value) -> bool:
    if value is True or value is False:
        return value
    raise NodeFailure("wrong_type", f"True or false is needed, but this is {quoted(value)}.")


def member(whole: Value, name: str, *, is_lenient: bool = False) -> Value:
    if type(whole) is dict:
        if name in whole or is_lenient:
            return whole.get(name)
        raise MissingValue(f"The field {name} of {quoted(whole)}")
    if type(whole) is list:
        return [member(item, name, is_lenient=is_lenient) for item in whole]
    if whole is None:
        raise MissingValue(f"The field {name} of null")
    if f".{name}" not in OPERATORS:
        raise NodeFailure("wrong_type", f"{quoted(whole)} is a {kind_of(whole)}, which has no {name}.")
    return OPERATORS[f".{name}"](whole)


def as_list(value: Value) -> list[Value]:
    """What a filter or a loop goes through. A single value counts as a list of one."""
    if value is None or type(value) is Range:
        raise NodeFailure("wrong_type", f"A list is needed, but this is {quoted(value)}.")
    return value if type(value) is list else [value]


def item_at(items: list[Value], position: Value) -> Value:
    if not is_whole(exact(position)) or not 1 <= abs(position) <= len(items):
        raise MissingValue(f"Item {quoted(position)} of a list of {len(items)}")
    return items[int(position) - (position > 0)]


def item_names(item: Value, names: Sequence[str]) -> dict[str, Value]:
    """What a filter's test sees of an item."""
    fields = {name: item[name] for name in names if name in item} if type(item) is dict else {}
    return {"item": item} | fields


def span(start: Value, end: Value) -> Iterator[Value]:
    if type(start) is Date and type(end) is Date:
        return map(Date, span(start.ordinal, end.ordinal))
    if not all(is_number(each) and is_whole(exact(each)) for each in (start, end)):
        message = f"A loop counts between whole numbers or dates, not from {quoted(start)} to {quoted(end)}."
        raise NodeFailure("wrong_type", message)
    first, last = int(exact(start)), int(exact(end))
    step = 1 if first <= last else -1
    return iter(range(first, last + step, step))


def new_range(start: Value, end: Value, start_included: bool, end_included: bool, sign: str | None) -> Range:
    try:
        if ends := [each for each in (start, end) if each is not None and type(each) is not bool]:
            order(ends[0], ends[-1])
    except Undefined as error:
        raise NodeFailure("wrong_type", f"The range from {quoted(start)} to {quoted(end)} {error}.") from None
    return Range(start, end, start_included, end_included, sign)


def is_instance(value: Value, wanted: Type) -> bool:
    return "null" in wanted.kinds if value is None else conforms(value, wanted)


def coerced(value: Value, wanted: Type) -> Value:
    """For a place with a declared type. A list of one counts as its item, and a value as a list of one."""
    options = [value, *(value if type(value) is list and len(value) == 1 else []), [value]]
    for option in options:
        if conforms(option, wanted):
            return option
    raise NodeFailure("wrong_type", f"A {wanted} is needed, but this is {quoted(value)}.")


def on_a_new_stack(work: Callable[[], Value]) -> Value:
    """Python limits the depth of each thread, and that limit is the host program's to set."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(copy_context().run, work).result()


def invoked(function: Value, arguments: Sequence[Value], names: Sequence[str] = ()) -> Value:
    if type(function) is not Function:
        raise NodeFailure("wrong_type", f"{quoted(function)} is not a function.")
    wanted = function.parameters
    if names and set(names) <= set(wanted or ()):
        return function.call(*map(dict(zip(names, arguments, strict=True)).get, wanted or ()))
    if names or (wanted is not None and len(arguments) != len(wanted)):
        given = ", ".join(names or map(quoted, arguments[:10]))
        raise NodeFailure("wrong_type", f"{quoted(function)} cannot be called with ({given}).")
    return function.call(*arguments)
