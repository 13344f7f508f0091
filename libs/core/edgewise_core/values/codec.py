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


def _with_decimals(value: Any, layout: json.JSONEncoder, margin: str = "\n") -> str:  # noqa: ANN401
    if isinstance(value, Decimal):
        return str(value).lower()
    if not (value and isinstance(value, list | tuple | dict)):
        return layout.encode(value)
    indent: int | str | None = layout.indent
    margin = "" if indent is None else margin
    inner = margin + (" " * indent if isinstance(indent, int) else indent or "")
    if isinstance(value, dict):
        first, last = "{}"
        parts = [
            layout.encode(name if isinstance(name, str) else write_json(name))
            + layout.key_separator
            + _with_decimals(value[name], layout, inner)
            for name in (sorted(value) if layout.sort_keys else value)
        ]
    else:
        first, last = "[]"
        parts = [_with_decimals(item, layout, inner) for item in value]
    return first + inner + (layout.item_separator + inner).join(parts) + margin + last
