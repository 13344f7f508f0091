"""JSON text whose numbers keep every digit. An exported workflow carries this, so it needs no library."""

import json
from decimal import Decimal
from typing import Any

from edgewise_core.values.numbers import parse_fraction

DECODER = json.JSONDecoder(parse_float=parse_fraction, parse_constant=parse_fraction)
READABLE = json.JSONEncoder(ensure_ascii=False)


def read_json(text: str) -> Any:  # noqa: ANN401 - any JSON
    """Raises ValueError."""
    try:
        return DECODER.decode(text)
    except RecursionError:
        raise ValueError("values are nested too deep") from None


def write_json(value: Any, layout: json.JSONEncoder = READABLE) -> str:  # noqa: ANN401 - any JSON
    try:
        return layout.encode(value)
    except TypeError:  # the standard encoder cannot write a Decimal as a number
        return _with_decimals(value, layout)


def _with_decimals(value: Any, layout: json.JSONEncoder) -> str:  # noqa: ANN401 - any JSON
    if isinstance(value, Decimal):
        return str(value).lower()
    if isinstance(value, list | tuple):
        return f"[{layout.item_separator.join(_with_decimals(item, layout) for item in value)}]"
    if isinstance(value, dict):
        fields = (
            layout.encode(name) + layout.key_separator + _with_decimals(value[name], layout)
            for name in (sorted(value) if layout.sort_keys else value)
        )
        return f"{{{layout.item_separator.join(fields)}}}"
    return layout.encode(value)
