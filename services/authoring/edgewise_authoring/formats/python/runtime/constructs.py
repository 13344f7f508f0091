"""The constructs of the tree that Python has no syntax for."""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from functools import partial

from edgewise_core.language.kinds import Function, Value
from edgewise_core.language.operators.table import OPERATORS
from edgewise_core.language.semantics import as_list, coerced, item_at, on_a_new_stack, truth
from edgewise_core.language.types import Type
from edgewise_core.values import Json, JsonObject, MissingValue, NodeFailure, is_number, preview
from edgewise_core.values.paths import MISSING, Part, follow

_CALLS_IN_A_STACK = 20
_MOST_CALLS = 4000
_open_calls = ContextVar("open_calls", default=0)


def bound_operator(name: str, **settings: Json) -> Callable[..., Value]:
    return partial(OPERATORS[name], **settings)


def find(value: Json, *parts: Part, default: Json = MISSING) -> Json:
    """The value inside another, or the default."""
    return default if (found := follow(value, parts)) is MISSING else found


def read(value: Json, *parts: Part) -> Json:
    """The value inside another, which must be there."""
    if (found := follow(value, parts)) is MISSING:
        raise MissingValue(".".join(map(str, parts)) or "A variable")
    return found


def first_of(*choices: Callable[[], Value]) -> Value:
    """The first that has a value."""
    for choice in choices:
        try:
            return choice()
        except MissingValue:
            continue
    raise MissingValue("The first of several")


def has_a_value(choice: Callable[[], Value]) -> bool:
    return first_of(choice, lambda: MISSING) is not MISSING


def made_in_turn(*fields: tuple[str, Callable[[JsonObject], Value]]) -> JsonObject:
    """An object, each of whose fields is made from those before it."""
    made: JsonObject = {}
    for name, make in fields:
        made[name] = make(made)
    return made


def with_partial(rounds: Iterable[Callable[[list[Value]], Value]]) -> list[Value]:
    """Each round is given the results so far."""
    results: list[Value] = []
    for make in rounds:
        results.append(make(list(results)))
    return results


def filtered_by(
    items: Value, test: Callable[[Value], Value], *, may_be_index: bool = False, is_lenient: bool = False
) -> Value:
    """The items that pass; or, if the test gives a number without an item, the item of that number."""
    listed = as_list(items)
    if may_be_index and is_number(position := test(MISSING)):
        return item_at(listed, position)
    return [item for item in listed if (test(item) is True if is_lenient else truth(test(item)))]


def item_itself(item: Value) -> Value:
    """What `item` means in a filter: a field of that name comes first."""
    return find(item, "item", default=item)


def new_function(body: Callable[..., Value], *parameters: tuple[str, Type | None]) -> Function:
    def call(*arguments: Value) -> Value:
        if len(arguments) != len(parameters):
            message = f"A function takes {len(parameters)} arguments, not {len(arguments)}."
            raise NodeFailure("wrong_type", message)
        typed = zip(arguments, (wanted for _, wanted in parameters), strict=True)
        work = partial(body, *[coerced(value, wanted) if wanted else value for value, wanted in typed])
        before = _open_calls.set(calls := _open_calls.get() + 1)
        try:
            if calls <= _MOST_CALLS:
                return work() if calls % _CALLS_IN_A_STACK else on_a_new_stack(work)
        except RecursionError:
            pass
        finally:
            _open_calls.reset(before)
        raise NodeFailure("limit_exceeded", "Functions call each other too deep.")

    return Function(call, tuple(name for name, _ in parameters))


def chosen_from(
    branches: list[tuple[Callable[[], bool], Callable[[], Value]]], otherwise: Callable[[], Value]
) -> Value:
    return next((then for test, then in branches if test()), otherwise)()


def mistaken(message: str, code: str) -> Value:
    raise NodeFailure(code, message)


def or_null(work: Callable[[], Value]) -> Value:
    """As the DMN standard has it, an error becomes null."""
    try:
        return work()
    except NodeFailure as failure:
        if failure.code == "limit_exceeded":
            raise
        return None


def three_valued(tests: Iterable[Callable[[], Value]], *, stops_at: bool) -> bool | None:
    """`and` or `or`, where what is neither true nor false is null."""
    answer: bool | None = not stops_at
    for test in tests:
        if (found := test()) is stops_at:
            return bool(found)
        answer = answer if isinstance(found, bool) else None
    return answer


def rounds_over(items: Json) -> list[tuple[int, Part, Json]]:
    """The index, key and item of each round."""
    if not isinstance(items, list | dict):
        raise NodeFailure("wrong_type", f"An iteration takes a list or an object, but got {preview(items)}.")
    keyed = items.items() if isinstance(items, dict) else enumerate(items)
    return [(index, key, item) for index, (key, item) in enumerate(keyed)]


def fail_at(index: int, most: int) -> None:
    if index == most:
        message = f"The loop has not ended after {most:,} rounds. Set its max_rounds to allow more."
        raise NodeFailure("limit_exceeded", message)


def spread(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [value]


def details_of(failure: NodeFailure) -> JsonObject:
    return {"code": failure.code, "message": failure.message}
