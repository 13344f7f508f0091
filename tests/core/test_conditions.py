import pytest
from pydantic import TypeAdapter, ValidationError

from edgewise_core.language.conditions import COMPARATORS, Condition, compare
from edgewise_core.values import NodeFailure
from tests.canvases import below, canvas, end, fields, on
from tests.conftest import ROOT
from tests.core.support import diagnostics, evaluated, run

CONDITION = TypeAdapter(Condition)

ANSWERS = [
    (1, "eq", 1.0, True),
    (1, "eq", "1", False),
    (1, "eq", True, False),
    ([0], "eq", [False], False),
    ({"a": 1, "b": 2}, "eq", {"b": 2.0, "a": 1}, True),
    (None, "neq", "", True),
    (1, "lt", 1.5, True),
    ("a", "lte", "a", True),
    (2, "gt", 2, False),
    (2, "gte", 2, True),
    (2, "between", [1, 2], True),
    (1.5, "between", [2, 1], False),
    (1, "in", [True, 1.0], True),
    ("abc", "contains", "B", False),
    ({"k": 1}, "contains", "k", True),
    ("abc", "starts_with", "", True),
    ("abc", "ends_with", "bc", True),
    ("order 66", "matches", r"\d+$", True),
    ("a" * 5000 + "!", "matches", "(a+)+$", False),
    ("2024-01-02T23:30:00-05:00", "date_eq", "2024-01-02", True),
    ("2024-01-02", "date_before", "2024-01-02", False),
    ("2024-01-03", "date_after", "2024-01-02", True),
    ("2024-01-31", "date_between", ["2024-01-01", "2024-01-31"], True),
]
BLANKS = [None, "", [], {}, 0, False]
HOLDS_FOR_BLANKS = {
    "is_null": [True, False, False, False, False, False],
    "is_empty": [True, True, True, True, False, False],
    "is_false": [False, False, False, False, False, True],
    "is_true": [False] * 6,
    "exists": [True] * 6,
}


def holds(condition, **inputs):
    return evaluated(CONDITION.validate_python(condition), **inputs)


def test_every_operator_is_covered_here():
    assert {op for _, op, _, _ in ANSWERS} | HOLDS_FOR_BLANKS.keys() == COMPARATORS.keys()


@pytest.mark.parametrize(("left", "op", "right", "expected"), ANSWERS, ids=range(len(ANSWERS)))
def test_answers(left, op, right, expected):
    assert compare(op, left, right) is expected


@pytest.mark.parametrize(("op", "expected"), HOLDS_FOR_BLANKS.items())
def test_blank_values(op, expected):
    assert [holds({"left": {"path": "input.x"}, "op": op}, x=blank) for blank in BLANKS] == expected


@pytest.mark.parametrize(
    ("left", "op", "right"),
    [
        (0, "lte", "0.95"),
        (True, "lt", 2),
        (None, "gt", 0),
        (0, "between", [1, None]),
        (1, "between", [1]),
        (12, "contains", "1"),
        ("02/01/2024", "date_eq", "2024-01-02"),
        ("2024-02-30", "date_eq", "2024-01-02"),
    ],
)
def test_nothing_is_coerced(left, op, right):
    with pytest.raises(NodeFailure) as failure:
        compare(op, left, right)
    assert failure.value.code == "wrong_type"


@pytest.mark.parametrize(
    ("left", "op", "right"), [("Abc", "eq", "aBC"), ("A", "in", ["a"]), ("Ax", "matches", r"^a\D$")]
)
def test_ignoring_case(left, op, right):
    assert (compare(op, left, right), compare(op, left, right, ignore_case=True)) == (False, True)


def test_only_exists_tolerates_a_missing_value_and_it_guards_what_follows():
    exists = {"left": {"path": "input.x"}, "op": "exists"}
    positive = {"left": {"path": "input.x"}, "op": "gt", "right": {"value": 0}}
    assert holds({"all": [exists, positive]}) is False
    assert holds({"any": [{"not": exists}, positive]}) is True
    with pytest.raises(NodeFailure, match="has no value"):
        holds({"left": {"path": "input.x"}, "op": "is_null"})


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"op": "lt"}, "needs a right side"),
        ({"op": "is_true", "right": {"value": 1}}, "takes no right side"),
        ({"op": "matches", "right": {"value": "("}}, "not an RE2 pattern"),
        ({"op": "<"}, "'lt'"),
    ],
)
def test_mistakes_are_named(fields, complaint):
    with pytest.raises(ValidationError, match=complaint):
        CONDITION.validate_python({"left": {"value": 1}, **fields})


def test_the_documented_table_of_blank_values_is_what_happens():
    def cell(op, *values):
        try:
            [answer] = {holds({"left": {"path": "input.x"}, "op": op}, **value) for value in values}
        except NodeFailure:
            return "fails"
        return "yes" if answer else "no"

    columns = [[{}], *([{"x": x} for x in group] for group in ([None], ["", [], {}], [0], [False]))]
    page = (ROOT / "docs/canvas.md").read_text(encoding="utf-8")
    for op in HOLDS_FOR_BLANKS:
        assert f"| `{op}` | {' | '.join(cell(op, *column) for column in columns)} |" in page


def test_a_literal_of_the_wrong_type_is_named_on_save_and_takes_no_branch():
    nodes, edges = [below("low", "input.x", "0.95"), end("yes"), end("no")], on("low", yes="yes", no="no")
    document = canvas(nodes, edges, input=fields(x="number"))
    assert [(found.code, found.node_id) for found in diagnostics(document)] == [("type_mismatch", "low")]
    ending = run(document, {"x": 0})
    assert (ending.result.code, ending.path) == ("wrong_type", ["low"])
