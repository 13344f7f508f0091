"""Puts a table on a canvas: a new one around it, or the one that it came from."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress

from pydantic import ValidationError

from edgewise.formats.building import path_of
from edgewise.refusals import Invalid
from edgewise_core.canvas import Canvas, Node
from edgewise_core.language import tree as t
from edgewise_core.language.feel.parser import Parsed, parse_formula, parse_tests
from edgewise_core.language.feel.scanner import FormulaError
from edgewise_core.language.schema_types import type_from
from edgewise_core.language.tables.grid import Grid
from edgewise_core.values import Json, JsonObject, schemas

_TABLE, _TYPE = "table", "decision_table"


def table_on(canvas: Canvas, node_id: str | None) -> tuple[Node, Grid] | None:
    tables = [node for node in canvas.nodes if node.type == _TYPE]
    chosen = [node for node in tables if node_id in (None, node.id)]
    if len(chosen) > 1 or (node_id and not chosen):
        known = ", ".join(node.id for node in tables) or "none"
        raise Invalid(
            "unknown_table", f"Name one of the workflow's decision tables as node_id. It has: {known}."
        )
    if chosen and chosen[0].config.get("dmn"):
        detail = f"The table {chosen[0].id} follows DMN, which a spreadsheet cannot say. Use the format dmn."
        raise Invalid("invalid_table", detail)
    try:
        return (chosen[0], Grid.model_validate(chosen[0].config)) if chosen else None
    except ValidationError as error:
        detail = f"The table {chosen[0].id} is malformed: {error.errors()[0]['msg']}. Fix it first."
        raise Invalid("invalid_table", detail) from None


def _parsed(source: str, *, is_test: bool = False) -> Parsed | None:
    with suppress(FormulaError):
        return parse_tests(source) if is_test else parse_formula(source)
    return None


def input_read_by(formula: str) -> str | None:
    """If the formula is nothing but one of the workflow's inputs."""
    tree = parsed.tree if (parsed := _parsed(formula)) else None
    is_input = isinstance(tree, t.Read) and tree.path.root == "input" and len(tree.path.parts) == 1
    return tree.path.head if isinstance(tree, t.Read) and is_input else None


def column_schemas(canvas: Canvas, grid: Grid) -> dict[str, JsonObject]:
    """What the contract says of each input column, by its formula."""
    fields = schemas.properties(canvas.contract.input or {})
    return {each.formula: fields.get(input_read_by(each.formula) or "", {}) for each in grid.inputs}


def _inputs_of(grid: Grid, by_column: dict[str, JsonObject]) -> dict[str, JsonObject]:
    """The inputs that the table reads, each with as much of a schema as its column shows."""
    fields = {
        name: by_column.get(each.name, {}) for each in grid.inputs if (name := input_read_by(each.formula))
    }
    for each in grid.inputs:
        found = re.fullmatch(r"(?:date and )?time\((.+)\)", each.formula)
        if found and (name := input_read_by(found[1])):
            fields.setdefault(name, {"type": "string"})
    formulas = [*(each.formula for each in grid.inputs), *(each.default or "" for each in grid.outputs)]
    sources = dict.fromkeys([*formulas, *(cell for rule in grid.rules for cell in (*rule.when, *rule.then))])
    for source in sources:
        for path, _ in (
            parsed.references if "input" in source and (parsed := _parsed(source, is_test=True)) else ()
        ):
            if path.root == "input" and path.head:
                fields.setdefault(path.head, {})
    return fields


def _required(fields: dict[str, JsonObject]) -> list[str]:
    return [name for name, schema in fields.items() if "null" not in schemas.json_types(schema)]


def _results(node_id: str, grid: Grid) -> JsonObject:
    return {each.name: path_of("nodes", node_id, each.name) for each in grid.outputs}


def canvas_around(grid: Grid, by_column: dict[str, JsonObject], titles: list[str]) -> Canvas:
    fields = _inputs_of(grid, by_column)
    return Canvas.model_validate(
        {
            "name": titles[0] if titles else "",
            "description": "\n".join(titles[1:]),
            "contract": {"input": {"type": "object", "properties": fields, "required": _required(fields)}},
            "nodes": [
                {"id": "start", "type": "start"},
                {"id": _TABLE, "type": _TYPE, "config": grid.model_dump()},
                {"id": "end", "type": "end", "inputs": _results(_TABLE, grid)},
            ],
            "edges": [{"source": "start", "target": _TABLE}, {"source": _TABLE, "target": "end"}],
        }
    )


def canvas_with(
    canvas: Canvas,
    table: tuple[Node, Grid],
    grid: Grid,
    by_column: dict[str, JsonObject],
    declared: Collection[str],
) -> Canvas:
    """Replaces the table. The contract and the ends follow its columns, and keep what was added to them."""
    node, earlier = table
    document = canvas.model_dump()
    for each in document["nodes"]:
        if each["id"] == node.id:
            each["config"] = each["config"] if grid == earlier else grid.model_dump()
        elif each["type"] == "end" and each.get("inputs") == _results(node.id, earlier):
            each["inputs"] = _results(node.id, grid)
    if (contract := canvas.contract.input) is not None:
        before, now = _inputs_of(earlier, {}), _inputs_of(grid, by_column)
        rest = [each for each in document["nodes"] if each["id"] != node.id]
        reads = [
            text for text in _texts_in([rest, document["contract"].get("output_bindings")]) if "input" in text
        ]
        gone = {name for name in before.keys() - now.keys() if not any(name in text for text in reads)}
        fields = {name: each for name, each in contract.get("properties", {}).items() if name not in gone}
        added = {name: each for name, each in now.items() if name not in fields and name not in before}
        stated = {input_read_by(each.formula) for each in grid.inputs if each.name in declared}
        for name, schema in now.items():
            if (
                isinstance(had := fields.get(name), dict)
                and schema
                and _is_retyped(had, schema, is_stated=name in stated)
            ):
                fields[name] = {key: each for key, each in had.items() if key != "format"} | schema
        required = [name for name in contract.get("required", ()) if name not in gone] + _required(added)
        if fields | added != contract.get("properties", {}):
            document["contract"]["input"] = contract | {"properties": fields | added, "required": required}
    return Canvas.model_validate(document)


def _texts_in(value: Json) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(each)


def _is_retyped(had: JsonObject, schema: JsonObject, *, is_stated: bool) -> bool:
    kinds = type_from(had).kinds
    if is_stated and not schemas.json_types(schema) <= schemas.json_types(had):
        return True
    return bool(kinds) and kinds.isdisjoint(type_from(schema).kinds)
