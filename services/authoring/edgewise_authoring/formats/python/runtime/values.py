import json
import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

Json: TypeAlias = Any
JsonObject: TypeAlias = dict[str, Any]
MISSING: Json = object()  # no value at all; None is a value


class Failure(Exception):
    """A step, or the whole workflow, cannot go on."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.details = {"code": code, "message": message}


class Veto(Exception):
    """A person refused or did not answer, and no edge names that outcome. No error edge catches this."""

    def __init__(self, code: str) -> None:
        super().__init__(f"The workflow ended {code}.")
        self.code = code


class Result(NamedTuple):
    """How a workflow or an effect ended, if it has more than one way to."""

    output: JsonObject
    outcome: str


class Secret(NamedTuple):
    """Stands for a secret, which the effect must look up."""

    name: str


def one_of(result: Result, *outcomes: str) -> Result:
    """An effect's result, which must have an outcome of its node."""
    if result[1] not in outcomes:
        raise Failure("invalid_output", f"The outcome {result[1]!r} is not one of: {', '.join(outcomes)}.")
    return result


def find(value: Json, *parts: str | int, default: Json = MISSING) -> Json:
    """The value inside another, or the default."""
    for part in parts:
        if isinstance(part, str):
            value = value.get(part, MISSING) if isinstance(value, dict) else MISSING
        else:
            value = value[part] if isinstance(value, list) and part < len(value) else MISSING
    return default if value is MISSING else value


def read(value: Json, *parts: str | int) -> Json:
    """The value inside another, which must be there."""
    if (found := find(value, *parts)) is MISSING:
        raise Failure("missing_value", f"{'.'.join(map(str, parts)) or 'A variable'} has no value.")
    return found


def first_of(*choices: Callable[[], Json]) -> Json:
    """The first that has a value."""
    for choice in choices:
        try:
            return choice()
        except Failure as failure:
            if failure.code != "missing_value":
                raise
    raise Failure("missing_value", "None of the choices has a value.")


def is_number(value: Json) -> bool:
    return type(value) in (int, float)


def wrong_type(expected: str, *values: Json) -> Failure:
    return Failure("wrong_type", f"Expected {expected}, but got {' and '.join(map(repr, values))[:200]}.")


def as_text(value: Json) -> str:
    """Text as it is, and anything else as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def as_optional_text(value: Json) -> str:
    return "" if value is None else as_text(value)


def as_python_text(value: Json) -> str:
    return "" if value is None else str(value)


def formatted(value: Json, specification: str) -> str:
    try:
        return format(value, specification)
    except (TypeError, ValueError, OverflowError):
        raise wrong_type(f"a value for the format {specification}", value) from None


def as_number(value: Json) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        raise Failure("cast_failed", f"{value!r} is not a number.")
    return number


def as_boolean(value: Json) -> bool:
    return as_text(value).lower() in ("true", "1", "yes", "on")


def as_json(value: Json) -> Json:
    try:
        return (
            json.loads(value, parse_float=as_number, parse_constant=as_number)
            if isinstance(value, str)
            else value
        )
    except ValueError:
        raise Failure("cast_failed", f"{value!r} is not JSON.") from None
