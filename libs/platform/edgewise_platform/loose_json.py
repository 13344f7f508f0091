"""JSON as people and models type it: with a comma missing, in single quotes, or inside a code fence."""

import json

from edgewise_core.values import Json
from edgewise_core.values.numbers import parse_fraction

_LONGEST_REPAIRED = 50_000
"""A repair's time can grow with the square of the length."""


def read_loosely(text: str) -> Json:
    """Raises ValueError if no JSON can be made of it."""
    from json_repair import repair_json  # noqa: PLC0415 - not needed at start-up

    def read(written: str) -> Json:
        return json.loads(written, strict=False, parse_float=parse_fraction, parse_constant=parse_fraction)

    try:
        try:
            return read(text)
        except ValueError:
            if len(text) > _LONGEST_REPAIRED:
                raise
            return read(repair_json(text))
    except RecursionError:
        raise ValueError("values are nested too deep") from None
