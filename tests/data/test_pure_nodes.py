import copy

import pytest

from tests.canvases import canvas, each_of, end, inside, node, path, state, value
from tests.core.support import diagnostics, run

FILES = [
    {"name": "b.PDF", "meta": {"size": 30}},
    {"name": "a.png", "meta": {"size": 10}},
    {"name": "C.pdf", "meta": {"size": 10}, "draft": True},
]


def result_of(node_type, config, output="result", **inputs):
    """The output, or the code of the failure."""
    before = copy.deepcopy(inputs)
    step = node("n", node_type, config=config, inputs={name: path(f"input.{name}") for name in inputs})
    result = run(canvas([step, end(got=path(f"nodes.n.{output}"))]), inputs).result
    assert inputs == before
    return getattr(result, "code", None) or result.output["got"]


@pytest.mark.parametrize(
    ("config", "values", "expected"),
    [
        ({}, [None, 0, 1], 0),
        ({}, [None], None),
        ({"mode": "array"}, [None, [1]], [None, [1]]),
        ({"mode": "array", "flatten": True}, [[1, [2]], 3], [1, [2], 3]),
        ({"mode": "object"}, {"a": None}, {"a": None}),
        ({"mode": "concat", "separator": "; "}, ["a", None, {"b": True}], 'a; {"b": true}'),
        (
            {"mode": "merge"},
            [{"a": {"x": 1}, "b": 1}, None, {"a": {"y": 2}}],
            {"a": {"x": 1, "y": 2}, "b": 1},
        ),
        ({"mode": "merge", "deep": False}, [{"a": {"x": 1}}, {"a": {"y": 2}}], {"a": {"y": 2}}),
        ({"mode": "merge"}, [{}, [1]], "wrong_type"),
        ({"mode": "concat"}, "text", "wrong_type"),
    ],
)
def test_aggregating(config, values, expected):
    assert result_of("variable_aggregator", config, values=values) == expected


PDFS = {"key": "name", "op": "ends_with", "value": value(".pdf"), "ignore_case": True}
DRAFTS = {"key": "draft", "op": "exists"}


@pytest.mark.parametrize(
    ("config", "inputs", "expected"),
    [
        ({"filters": [PDFS]}, {}, [0, 2]),
        ({"filters": [PDFS, DRAFTS | {"negate": True}]}, {}, [0]),
        ({"filters": [PDFS | {"negate": True}, DRAFTS], "match": "any"}, {}, [1, 2]),
        ({"filters": [{"key": "meta.size", "op": "gt", "value": path("input.limit")}]}, {"limit": 20}, [0]),
        ({"sort": [{"key": "name", "ignore_case": True}]}, {}, [1, 0, 2]),
        ({"sort": [{"key": "meta.size", "descending": True}]}, {}, [0, 1, 2]),
        ({"sort": [{"key": '["meta"].size'}, {"key": "name"}]}, {"offset": 1, "limit": 1}, [1]),
        ({}, {"limit": 0}, []),
        ({}, {"limit": -1}, "wrong_type"),
        ({"sort": [{"key": "meta"}]}, {}, "wrong_type"),
        ({"sort": [{"key": "draft"}]}, {}, "missing_value"),
    ],
)
def test_operating_on_a_list(config, inputs, expected):
    wanted = expected if isinstance(expected, str) else [FILES[index] for index in expected]
    assert result_of("list_operator", config, items=FILES, **inputs) == wanted


def test_a_list_loses_its_repeats_and_an_empty_one_has_no_first():
    assert repr(result_of("list_operator", {"unique": True}, items=[1, True, "1", 1])) == "[1, True, '1']"
    assert [result_of("list_operator", {}, output, items=[]) for output in ("first", "count")] == [None, 0]


def test_only_if_asked_does_a_lone_value_count_as_a_list():
    assert [result_of("list_operator", {"wrap": True}, items=given) for given in (None, 0, [1])] == [
        [],
        [0],
        [1],
    ]
    assert result_of("list_operator", {}, items=0) == "wrong_type"


def assigning(*assignments):
    listed = [
        {"target": path(f"state.{field}"), "operation": operation} | ({"value": given[0]} if given else {})
        for field, operation, *given in assignments
    ]
    return node("n", "variable_assignment", config={"assignments": listed})


@pytest.mark.parametrize(
    ("held", "operation", "given", "expected"),
    [
        (1, "set", [None], None),
        ([1], "clear", [], []),
        ("a", "clear", [], ""),
        ([1], "append", [[2]], [1, [2]]),
        (None, "extend", [[2]], [2]),
        ([1, 2], "remove_first", [], [2]),
        ([], "remove_last", [], []),
        (1, "add", [2], 3),
        (1, "subtract", [0.5], 0.5),
        (3, "multiply", [2], 6),
        (3, "divide", [2], 1.5),
        ({"a": 1}, "combine", [{"b": 2}], {"a": 1, "b": 2}),
        ("a", "combine", [1], "a1"),
        (None, "combine", ["a"], ["a"]),
        (1, "add", ["2"], "wrong_type"),
        ("a", "append", [1], "wrong_type"),
        (1, "divide", [0], "calculation_failed"),
        (10**200, "multiply", [10**200], 10**400),
        (10**600, "multiply", [10**600], "calculation_failed"),
    ],
)
def test_assigning(held, operation, given, expected):
    nodes = [assigning(("x", operation, *map(value, given))), end(got=path("state.x"))]
    result = run(canvas(nodes, state=state(x={"default": held}))).result
    assert repr(getattr(result, "code", None) or result.output["got"]) == repr(expected)


def test_each_assignment_sees_the_earlier_ones_and_earlier_rounds():
    each = assigning(("total", "add", path("context.item")), ("sums", "append", path("state.total")))
    nodes = [
        each_of("e", value([1, 2, 3]), mode="sequential"),
        *inside("e", each),
        end(got=path("state.sums")),
    ]
    document = canvas(nodes, [{"source": "e", "target": "done"}], state=state(total={"default": 0}, sums={}))
    assert run(document).result.output == {"got": [1, 3, 6]}


@pytest.mark.parametrize(
    ("fields", "code"),
    [({"y": {}}, "unknown_path"), ({"x": {"type": "array", "reducer": "append"}}, "invalid_config")],
)
def test_an_assignment_needs_a_declared_field_with_no_reducer(fields, code):
    document = canvas([assigning(("x", "set", value([1])))], state=state(**fields))
    assert [found.code for found in diagnostics(document)] == [code]
