"""JSON for requests, replies and storage: the values that `codec` reads and writes, and models, at speed.

Pydantic's own JSON rounds a long number when it reads one, and writes a Decimal as a string.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import TypeVar

import msgspec
import pydantic_core
from pydantic import BaseModel, TypeAdapter

from edgewise_core.values import Json, TooDeep, check_shape
from edgewise_core.values.numbers import LONG_NUMBER, parse_fraction

_Model = TypeVar("_Model", bound=BaseModel)
_Value = TypeVar("_Value")

FOR_JSON = "for JSON"
"""The context of a dump in Python's mode whose result becomes JSON."""
_DEEPEST = 200


class OutOfRange(ValueError):
    """The text is JSON, but one of its numbers passes the limits."""


def _simpler(value: object) -> Json:
    if isinstance(value, BaseModel):
        return value.model_dump(by_alias=True, context=FOR_JSON)
    return pydantic_core.to_jsonable_python(value)  # noqa: TID251 - a path, say, which holds no number


_ENCODER = msgspec.json.Encoder(enc_hook=_simpler, decimal_format="number")
_SORTING = msgspec.json.Encoder(enc_hook=repr, decimal_format="number", order="deterministic")


@lru_cache(maxsize=8)
def _decoder(parse_float: Callable[[str], Json]) -> msgspec.json.Decoder[Json]:
    return msgspec.json.Decoder(float_hook=parse_float)


def dump_json(value: Json, indent: int | None = None) -> bytes:
    """Compact, unless it is indented. The value may hold models."""
    written = _ENCODER.encode(value)
    return msgspec.json.format(written, indent=indent) if indent else written


def is_identical(one: Json, other: Json) -> bool:
    """Whether their `canonical` texts are the same, but quicker."""
    return bool(one == other) and _SORTING.encode(one) == _SORTING.encode(other)


def dump_text(value: Json, indent: int | None = None) -> str:
    return (dump_json(value, indent) if indent else _ENCODER.encode(value)).decode()


def dump_as(kind: TypeAdapter[_Value], value: _Value) -> bytes:
    """With the fields of that type alone, even if the value is of a subclass."""
    return _ENCODER.encode(kind.dump_python(value, by_alias=True, context=FOR_JSON))


def load_json(text: str | bytes, parse_float: Callable[[str], Json] = parse_fraction) -> Json:
    """Raises ValueError."""
    try:
        return _decoder(parse_float).decode(text)
    except RecursionError:
        raise TooDeep(_DEEPEST) from None
    except msgspec.ValidationError as error:
        raise OutOfRange(str(error).replace("Integer value out of range", LONG_NUMBER)) from None
    except msgspec.DecodeError:
        # For its error, which names the mistake better, and its line and column.
        pydantic_core.from_json(text, allow_inf_nan=False)  # noqa: TID251
        raise


def load_foreign(text: str | bytes, max_nesting: int = _DEEPEST) -> Json:
    """For JSON that others wrote, which may pass the limits. Raises ValueError."""
    value = load_json(text)
    try:
        check_shape(value, max_nesting)
    except ValueError as error:
        raise (error if isinstance(error, TooDeep) else OutOfRange(str(error))) from None
    return value


def load_model(model: type[_Model], text: str | bytes) -> _Model:
    return model.model_validate(load_json(text))


def as_plain(value: Json) -> Json:
    """With its models, ids and times as the JSON values that they are written as."""
    return load_json(dump_json(value))
