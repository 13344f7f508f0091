"""Long numbers pass as marked strings through JSON that others read and write: a sandbox's, the MCP SDK's."""

import re
import secrets
from collections.abc import Callable
from decimal import Decimal

from edgewise_core.values import Json
from edgewise_core.values.wire import dump_json, load_foreign

MARK = f"number-{secrets.token_hex(8)}:"
"""Begins such a string. It is random, so that no text is taken for one."""

_WRITTEN = re.compile(rb'"%b(-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)"' % MARK.encode())


def mark(number: int | Decimal) -> str:
    return f"{MARK}{number}"


def map_scalars(convert: Callable[[Json], Json], value: Json) -> Json:
    if isinstance(value, dict):
        return {name: map_scalars(convert, item) for name, item in value.items()}
    return [map_scalars(convert, item) for item in value] if isinstance(value, list) else convert(value)


def marked(value: Json) -> Json:
    return map_scalars(lambda each: mark(each) if isinstance(each, Decimal) else each, value)


def unmarked(value: Json) -> Json:
    def number_in(each: Json) -> Json:
        return Decimal(each.removeprefix(MARK)) if isinstance(each, str) and each.startswith(MARK) else each

    return map_scalars(number_in, value)


def unmarked_text(text: bytes) -> bytes:
    """Spaces fill up for the marks, so that a Content-Length stays true."""
    return _WRITTEN.sub(lambda found: found[1].ljust(len(found[0])), text)


def marked_message(text: bytes, *place: str) -> bytes:
    """Marks the numbers at one place in a JSON-RPC message. What has no such place stays as it is."""
    try:
        holder = message = load_foreign(text)
        for name in place[:-1]:
            holder = holder[name]
        holder[place[-1]] = marked(holder[place[-1]])
    except (ValueError, LookupError, TypeError):
        return text
    return dump_json(message)
