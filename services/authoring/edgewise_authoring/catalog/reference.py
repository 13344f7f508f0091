"""Writes the node reference from the declarations. Run as a program, it prints the page."""

import json
import sys
from collections.abc import Iterable, Iterator, Mapping

from edgewise_core.canvas.ports import Port
from edgewise_core.nodes.catalog import BUILT_IN_TYPES
from edgewise_core.nodes.declaration import NodeType, PureConfig
from edgewise_core.values import JsonObject

_INTRODUCTION = """\
# Node reference

`make contracts` writes this page from the declarations that `GET /catalog` serves.
[Node types](nodes.md) explains how to use them.
A name in bold is required. Any node can also fail, with the outcome `error`.

A run computes a pure node by itself.
An effect is a durable step, which may have a `retry` and a `timeout_seconds`."""
# The canvas's own page describes these, so their parts are not listed.
_NOTATIONS = {"ValueExpression": "expression", "Comparison": "condition"}


def node_reference() -> str:
    contents = " · ".join(f"[`{name}`](#{name})" for name in BUILT_IN_TYPES)
    sections = (block for node_type in BUILT_IN_TYPES.values() for block in _section(node_type) if block)
    return "\n\n".join([_INTRODUCTION, contents, *sections]) + "\n"


def _section(node_type: NodeType) -> Iterator[str]:
    yield f"## {node_type.name}"
    yield node_type.description
    yield " ".join(_traits(node_type))
    schema = node_type.config.model_json_schema()
    yield table(["Setting", "Type", "Default", "Meaning"], _settings(schema, schema.get("$defs", {})))
    yield table(["Input", "Type", "Meaning"], _ports(node_type.ports.inputs))
    yield table(["Output", "Type", "Meaning"], _ports(node_type.ports.outputs))


def _traits(node_type: NodeType) -> Iterator[str]:
    config, outcomes = node_type.config, node_type.fixed_outcomes
    if node_type.is_effect:
        yield "An effect."
    elif issubclass(config, PureConfig):
        yield "Pure." if config.is_pure is PureConfig.is_pure else "Pure or an effect, by its settings."
    if node_type.takes_any_input:
        yield "It takes inputs of any name."
    if node_type.reveals_inputs:
        yield "Its inputs may hold no secret."
    if outcomes is None:
        yield "Its outcomes follow from its settings."
    elif outcomes[1:]:
        yield f"Its outcomes are {', '.join(f'`{outcome}`' for outcome in outcomes)}."


def _ports(ports: Mapping[str, Port]) -> Iterator[list[str]]:
    for name, port in ports.items():
        bundle = ". Left unbound, it gets its parents' outputs" if port.bundle else ""
        yield [_name(name, is_required=port.required), port.type_name, port.description + bundle]


def _settings(schema: JsonObject, definitions: JsonObject, prefix: str = "") -> Iterator[list[str]]:
    for name, field in schema.get("properties", {}).items():
        default = "" if field.get("default") in (None, "") else f"`{json.dumps(field['default'])}`"
        label = _name(prefix + name, is_required=name in schema.get("required", ()))
        yield [label, _type(field, definitions), default, field.get("description", "")]
        for item in _alternatives(field.get("items", {}), definitions):
            if "properties" in item:
                yield from _settings(item, definitions, f"{prefix}{name}[].")


def _alternatives(schema: JsonObject, definitions: JsonObject) -> Iterator[JsonObject]:
    if "$ref" in schema:
        yield from _alternatives(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    elif listed := schema.get("anyOf") or schema.get("oneOf"):
        yield from (each for one in listed for each in _alternatives(one, definitions))
    elif schema.get("type") != "null":
        yield schema


def _type(schema: JsonObject, definitions: JsonObject) -> str:
    names: list[str] = []
    for each in _alternatives(schema, definitions):
        choices = each.get("enum") or ([each["const"]] if "const" in each else [])
        if each.get("title") in _NOTATIONS:
            return _NOTATIONS[each["title"]]
        if choices:
            names.append(", ".join(f"`{choice}`" for choice in choices))
        elif each.get("type") == "array":
            names.append(f"list of {_type(each.get('items', {}), definitions)}")
        elif "minimum" in each and "maximum" in each:
            names.append(f"{each['type']}, {each['minimum']:,} to {each['maximum']:,}")
        else:
            names.append(each.get("type", "any"))
    return " or ".join(dict.fromkeys(names))


def _name(name: str, *, is_required: bool) -> str:
    return f"**`{name}`**" if is_required else f"`{name}`"


def table(heading: list[str], rows: Iterable[list[str]]) -> str:
    lines = [f"| {' | '.join(' '.join(cell.split()).removesuffix('.') for cell in row)} |" for row in rows]
    return "\n".join([f"| {' | '.join(heading)} |", "|" + "---|" * len(heading), *lines]) if lines else ""


if __name__ == "__main__":
    sys.stdout.buffer.write(node_reference().encode())
