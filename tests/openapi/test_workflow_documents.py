"""A published workflow's own OpenAPI document."""

import json

from openapi_spec_validator import validate

from edgewise_core.values.schemas import Checker
from tests.canvases import START, canvas, end, node, path, value

TREE = {"type": "object", "properties": {"children": {"type": "array", "items": {"$ref": "#/$defs/tree"}}}}
INPUT = {
    "type": "object",
    "properties": {"amount": {"type": "number"}, "rate": {"default": 2}, "tree": {"$ref": "#/$defs/tree"}},
    "required": ["amount", "rate", "tree"],
    "$defs": {"tree": TREE},
}


def fits(described, name, instance):
    return not Checker(described | {"$ref": f"#/components/schemas/{name}"}).violations(instance)


def test_it_is_valid_and_true_to_the_published_version(api):
    double = node("double", "compute", inputs={"total": {"formula": "input.amount * 2"}})
    gives = end(
        total=path("nodes.double.total"), more={"object": {"tag": value("x"), "tree": path("input.tree")}}
    )
    api.ok("PUT", "/workflows/double", canvas([START, double, gives], input=INPUT))
    api.refused(409, "not_published", "GET", "/workflows/double/openapi")
    api.ok("POST", "/workflows/double/publish", {"version": 1})
    api.ok("PUT", "/workflows/double", canvas([START, end(other=value(1))]))
    described = api.ok("GET", "/workflows/double/openapi")
    validate(described)

    inputs = {"amount": 4, "tree": {"children": [{}]}}
    assert fits(described, "RunRequest", {"inputs": inputs})
    assert not fits(described, "RunRequest", {"inputs": inputs | {"tree": {"children": [{"children": 1}]}}})
    done = api.run("/workflows/double", inputs)
    assert fits(described, "Run", done)
    assert not fits(described, "Output", done["output"] | {"total": "8"})
    assert not fits(described, "Output", done["output"] | {"more": {"tag": 1, "tree": {}}})

    imported = api.ok("POST", "/catalog/openapi?name=own", json.dumps(described).encode())
    assert ([each["type"] for each in imported["operations"]], imported["unsupported"]) == (
        ["own.getRun", "own.run"],
        [],
    )
