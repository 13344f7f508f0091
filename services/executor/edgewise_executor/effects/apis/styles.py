"""Writes a parameter in the style that its document names. What cannot be written unmistakably is refused."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from urllib.parse import quote

from edgewise_core.nodes.api_operation import Parameter
from edgewise_core.values import Json, NodeFailure, as_text, preview
from edgewise_core.values.numbers import exact
from edgewise_core.values.wire import dump_text

Pairs = list[tuple[str, str]]
"""Names and values, both escaped."""

escape = partial(quote, safe="")
# Without those that would end the value or be read as a space, even where reserved characters are allowed.
_escape_unreserved = partial(quote, safe=":/?@!$'()*,;=[]")
_DELIMITERS = {"form": ",", "spaceDelimited": "%20", "pipeDelimited": "%7C"}
_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")


def unsendable(parameter: Parameter, why: str) -> NodeFailure:
    return NodeFailure("invalid_request", f"{parameter.name} cannot be sent: {why}.")


def path_with(template: str, values: Mapping[str, str]) -> str:
    """`values` are already escaped."""
    path, mark, query = template.partition("?")

    def filled(part: str) -> str:
        return _PLACEHOLDER.sub(lambda found: values.get(found[1], ""), part)

    for segment in path.split("/"):
        if "{" in segment and filled(segment) in ("", ".", ".."):
            message = f"{segment} cannot be {preview(filled(segment))}, which would name another address."
            raise NodeFailure("invalid_request", message)
    return filled(path) + mark + filled(query)


def in_path(parameter: Parameter, value: Json) -> str:
    name, is_exploded = escape(parameter.name), parameter.explode
    if parameter.style == "simple":
        return _joined(parameter, value, ",", escape)
    if parameter.style == "label":
        return "." + _joined(parameter, value, "." if is_exploded else ",", escape)
    if is_exploded and isinstance(value, list | dict):
        return "".join(f";{key}={text}" for key, text in in_form(parameter, value))
    text = _joined(parameter, value, ",", escape)
    return f";{name}={text}" if text else f";{name}"


def in_header(parameter: Parameter, value: Json) -> str:
    return _joined(parameter, value, ",", str)


def in_form(parameter: Parameter, value: Json) -> Pairs:
    """For a query, a cookie or the body of a form."""
    name, write = escape(parameter.name), _escape_unreserved if parameter.allow_reserved else escape
    if parameter.is_json or not isinstance(value, list | dict):
        return [(name, write(_text(parameter, value)))]
    if parameter.style == "deepObject":
        return [(escape(key), write(text)) for key, text in _deep(parameter, parameter.name, value)]
    if not parameter.explode:
        return [(name, _joined(parameter, value, _DELIMITERS[parameter.style], write))] if value else []
    fields = value.items() if isinstance(value, dict) else [(parameter.name, item) for item in value]
    return [
        (escape(key), write(_text(parameter, item)))
        for key, field in fields
        for item in (field if isinstance(field, list) and isinstance(value, dict) else [field])
        if item is not None
    ]


def _deep(parameter: Parameter, name: str, value: Json) -> Iterator[tuple[str, str]]:
    if not isinstance(value, list | dict):
        yield from () if value is None else [(name, _text(parameter, value))]
        return
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        if key == "" or {"[", "]"} & set(str(key)):
            raise unsendable(parameter, f"the key {preview(key)} would be read as another")
        yield from _deep(parameter, f"{name}[{key}]", item)


def _joined(parameter: Parameter, value: Json, delimiter: str, write: Callable[[str], str]) -> str:
    if parameter.is_json or not isinstance(value, list | dict):
        return write(_text(parameter, value))
    if isinstance(value, list):
        parts = [write(_text(parameter, item)) for item in value if item is not None]
    else:
        pairs = [
            (write(key), write(_text(parameter, item))) for key, item in value.items() if item is not None
        ]
        parts = list(map("=".join, pairs)) if parameter.explode else [each for pair in pairs for each in pair]
    if clash := next((part for part in parts if delimiter in part), None):
        raise unsendable(parameter, f"{preview(clash)} holds the character that separates its items")
    return delimiter.join(parts)


def _text(parameter: Parameter, value: Json) -> str:
    if parameter.is_json:
        return dump_text(value)
    if isinstance(value, list | dict):
        raise unsendable(parameter, f"the style {parameter.style} cannot nest {preview(value)}")
    if isinstance(value, float):  # with no exponent, and 5.0 as the integer that it is
        return str(int(exact(value))) if value.is_integer() else f"{exact(value):f}"
    return as_text(value)
