"""From a file's bytes to JSON values, however it was saved: JSON or YAML, UTF-8 or UTF-16."""

import json
import re
from collections import Counter

import yaml

from edgewise.refusals import Invalid, Refusal
from edgewise_core.values import Json, JsonObject, TooDeep, check_shape
from edgewise_core.values.codec import read_json, write_json
from edgewise_core.values.numbers import parse_fraction
from edgewise_core.values.wire import dump_json

CUT_OFF = "it ends too early, so it seems to be cut off"
_DEEPEST = 200
"""More than a canvas may have, as some formats nest each node inside the one before."""
_LAST_WORD = re.compile(r"[\w.+\\-]{0,12}\s*")
_SLIPS = {
    r"\A```": "it is inside a Markdown code fence; remove the lines of backticks",
    r"\A/[/*]": "JSON cannot have comments",
    r"(?m)^\t": "YAML is indented with spaces, and not tabs",
    ":\u00a0": "a colon is followed by a no-break space; type a plain one",
}
_ALIAS_GROWTH = 1_000_000
"""How many characters a YAML file's aliases may add to it."""


def _not_a_document(why: str) -> Refusal:
    return Invalid("unknown_format", why)


def _broken(why: str, line: int | None = None, column: int | None = None) -> Refusal:
    if line is None:
        return Invalid("broken_file", f"The file cannot be read: {why}.")
    return Invalid(
        "broken_file", f"The file breaks at line {line}, column {column}: {why}.", line=line, column=column
    )


def _cut_off(text: str) -> Refusal:
    return _broken(CUT_OFF, text.count("\n") + 1, len(text) - text.rfind("\n"))


def _slip(text: str, line: int) -> str | None:
    """What a parser's own words would not tell of a file that was pasted or typed."""
    around = text.split("\n", line)[max(line - 2, 0) : line]
    for pattern, why in _SLIPS.items():
        if re.search(pattern, text.lstrip() if pattern.startswith(r"\A") else "\n".join(around)):
            return why
    return None


def read_document(content: bytes) -> Json:
    text = _decode(content)
    if not text.strip():
        raise _not_a_document("The file is empty.")
    try:
        document = _read_json(text) if text.lstrip().startswith(("{", "[")) else _read_yaml(text)
        check_shape(document, _DEEPEST)
        dump_json(document)  # refuses half of a surrogate pair
    except (TooDeep, RecursionError):
        raise _broken(f"its values are nested more than {_DEEPEST} deep") from None
    except ValueError as error:
        raise _broken(str(error)) from None
    return document


def _decode(content: bytes) -> str:
    if content.startswith(b"PK\x03\x04"):
        raise _not_a_document("The file is a ZIP archive. Unpack it first.")
    encoding = json.detect_encoding(content)
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        if b"\0" in content and encoding.startswith("utf-8"):
            raise _not_a_document("The file is not text.") from None
        before = content[: error.start].decode(encoding, errors="replace")
        if error.reason in ("unexpected end of data", "truncated data"):
            raise _cut_off(before) from None
        why = "it is not UTF-8 or UTF-16; save it as one of those"
        raise _broken(why, before.count("\n") + 1, len(before) - before.rfind("\n")) from None
    return re.sub(r"\r\n?", "\n", text)


def _read_json(text: str) -> Json:
    try:
        return json.loads(text, object_pairs_hook=_without_repeats, parse_float=parse_fraction)
    except json.JSONDecodeError as error:
        if error.msg.startswith("Unterminated") or (
            error.msg != "Extra data" and _LAST_WORD.fullmatch(text, error.pos)
        ):
            raise _cut_off(text) from None
        why, here = error.msg.removesuffix(" at").removesuffix(" starting"), text[error.pos : error.pos + 1]
        if here == "/":
            why = "JSON cannot have comments"
        elif here in ("}", "]") and text[: error.pos].rstrip().endswith(","):
            why = "JSON has no comma after the last item"
        raise _broken(why, error.lineno, error.colno) from None


def _without_repeats(pairs: list[tuple[str, Json]]) -> JsonObject:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        repeated, _ = Counter(key for key, _ in pairs).most_common(1)[0]
        raise ValueError(f"an object has the key {repeated!r} twice, and one of the values would be lost")
    return fields


class _Loader(yaml.CSafeLoader):
    """Reads scalars as YAML 1.2 does: `no`, `2026-03-01` and `1:30` stay text, and `1e3` is a number."""

    yaml_implicit_resolvers: dict[str | None, list[tuple[str, re.Pattern[str]]]] = {}  # noqa: RUF012

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Json:  # noqa: FBT001, FBT002
        _without_repeats([(key.value, None) for key, _ in node.value if isinstance(key, yaml.ScalarNode)])
        return super().construct_mapping(node, deep)


IMPLICIT_TAGS = [
    (f"tag:yaml.org,2002:{tag}", re.compile(f"(?:{pattern})$"))
    for tag, pattern in {
        "null": "~|null|Null|NULL|",
        "bool": "true|True|TRUE|false|False|FALSE",
        "int": "[-+]?(?:0|[1-9][0-9]*)",
        "float": r"[-+]?(?:[0-9]+\.[0-9]*|\.[0-9]+|[0-9]+(?=[eE]))(?:[eE][-+]?[0-9]+)?",
        "merge": "<<",
    }.items()
]
_Loader.yaml_implicit_resolvers[None] = IMPLICIT_TAGS
_Loader.add_constructor("tag:yaml.org,2002:float", lambda _, node: parse_fraction(node.value))


def _read_yaml(text: str) -> Json:
    try:
        _refuse_expansion(text)
        loaded = yaml.load(text, _Loader)  # noqa: S506 - a safe loader
    except yaml.MarkedYAMLError as error:
        if (mark := error.problem_mark) and mark.index >= len(text.rstrip()):
            raise _cut_off(text) from None
        why = (mark and _slip(text, mark.line + 1)) or str(error.problem)
        raise _broken(why, *((mark.line + 1, mark.column + 1) if mark else ())) from None
    except yaml.YAMLError:
        raise _not_a_document("The file is not text.") from None
    except (AttributeError, LookupError, TypeError):  # PyYAML trusts a tag, as in `!!bool maybe`
        raise _broken("a value does not fit its YAML tag") from None
    try:
        return read_json(write_json(loaded))  # turns keys into text
    except TypeError as error:
        raise _broken(f"it holds a value that JSON cannot ({error})") from None


def _refuse_expansion(text: str) -> None:
    """Measures depth and aliases from the parser's events, before anything is built."""
    size = growth = 0
    anchored: dict[str | None, int] = {}
    open_collections: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.ScalarEvent):
            anchored[event.anchor] = len(event.value) + 1
            size += len(event.value) + 1
        elif isinstance(event, yaml.CollectionStartEvent):
            open_collections.append((event.anchor, size))
            size += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, size_before = open_collections.pop()
            anchored[anchor] = size - size_before
        elif isinstance(event, yaml.AliasEvent):
            size += anchored.get(event.anchor, 0)
            growth += anchored.get(event.anchor, 0)
        if len(open_collections) > _DEEPEST:
            raise TooDeep(_DEEPEST)
        if growth > _ALIAS_GROWTH:
            raise ValueError(f"its YAML aliases expand to more than {_ALIAS_GROWTH:,} characters")
