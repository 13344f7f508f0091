"""YAML that is short, has one spelling for a value, and reads back as exactly that value."""

import re
import sys
from decimal import Decimal

import yaml

from edgewise.formats.documents import IMPLICIT_TAGS
from edgewise_core.values import Json
from edgewise_core.values.codec import write_json

_TAG = "tag:yaml.org,2002:"
_SCALARS = {type(None): "null", bool: "bool", int: "int", float: "float", Decimal: "float"}
_LONGEST_LINE = 100
_BREAKS_A_LINE = re.compile("[\x85\u2028\u2029]")


class _Dumper(yaml.SafeDumper):
    """Quotes the text that a reader of either YAML 1.1 or 1.2 would take for something else."""

    yaml_implicit_resolvers = yaml.SafeDumper.yaml_implicit_resolvers | {None: IMPLICIT_TAGS}

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:  # noqa: ARG002, FBT001, FBT002
        super().increase_indent(flow, indentless=False)


def to_yaml(document: Json) -> str:
    text: str = yaml.serialize(_node(document, 0), Dumper=_Dumper, allow_unicode=True, width=sys.maxsize)
    return text


def _node(value: Json, depth: int) -> yaml.Node:
    if isinstance(value, str):
        style = '"' if _BREAKS_A_LINE.search(value) else "|" if "\n" in value else None
        return yaml.ScalarNode(f"{_TAG}str", value, style=style)
    if not isinstance(value, dict | list):
        text = write_json(value)
        is_whole = isinstance(value, Decimal) and text.lstrip("-").isdigit()
        return yaml.ScalarNode(_TAG + ("int" if is_whole else _SCALARS[type(value)]), text)
    is_one_line = depth > 0 and _fits_a_line(value)
    if isinstance(value, list):
        return yaml.SequenceNode(
            f"{_TAG}seq", [_node(item, depth + 1) for item in value], flow_style=is_one_line
        )
    pairs = [(_node(name, depth), _node(item, depth + 1)) for name, item in value.items()]
    return yaml.MappingNode(f"{_TAG}map", pairs, flow_style=is_one_line)


def _fits_a_line(value: Json) -> bool:
    """Each node, edge, rule or case gets lines of its own, so that a diff shows which one changed."""
    text = write_json(value)
    return (
        len(text) <= _LONGEST_LINE and "\\n" not in text and not re.search(r'\[\{"(?:id|source|name)"', text)
    )


def heading_of(text: str) -> str:
    """The comments above the first value."""
    found = re.match(r"(?:[ \t]*(?:#.*)?\n)*", text)
    return found[0] if found and "#" in found[0] else ""


def has_inner_comments(text: str) -> bool:
    text, at = text.removeprefix(heading_of(text)), 0
    for token in yaml.scan(text, yaml.SafeLoader):
        if "#" in text[at : token.start_mark.index]:
            return True
        at = max(at, token.end_mark.index)
    return False
