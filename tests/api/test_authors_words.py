"""Captions, findings and lineage speak of a canvas as its author does."""

import pytest

from tests.canvases import START, canvas, end, fields, loan, node, path, state, value


def branch(when, outcome="heavy"):
    return {"branches": [{"outcome": outcome, "when": when}]}


@pytest.mark.parametrize(
    ("node_type", "config", "message"),
    [
        ("calculation", {}, "In Fee, the operator is missing."),
        ("condition", branch({"formula": "true"}, ""), "In Fee, the outcome of branch 1 is empty."),
        (
            "condition",
            branch({"any": [{"op": "is_null"}]}),
            "In Fee, the left side of part 1 of branch 'heavy' is missing.",
        ),
        (
            "condition",
            branch({"left": value(1), "op": "gt"}),
            "In Fee, at the condition of branch 'heavy': 'is greater than' needs a right side.",
        ),
        ("loop", {"max_rounds": "many"}, "In Fee, the max rounds should be a whole number."),
        ("process", {"colour": 1}, "In Fee, the colour is not one of its settings."),
    ],
)
def test_a_wrong_setting_is_named_in_words(api, node_type, config, message):
    found = api.ok("POST", "/workflows", canvas([node("a", node_type, label="Fee", config=config)]))
    assert [each["message"] for each in found["diagnostics"] if each["code"] == "invalid_config"] == [message]


def test_a_caption_has_names_for_paths_and_leaves_texts_alone(api):
    document = loan()
    tests = [
        {"formula": 'input.debt > 5 or "input.debt" = "a"'},
        {"not": {"left": path("nodes.ratio.result"), "op": "gte", "right": value(0.4)}},
    ]
    document["nodes"][2]["config"] = branch({"all": tests}, "yes")
    nodes = api.ok("GET", f"{api.create(document)}/outline")["nodes"]
    assert nodes["ratio"]["caption"] == "debt ÷ income"
    assert nodes["low"]["outcome_captions"] == {
        "yes": '(debt > 5 or "input.debt" = "a") and not (Debt ratio ≥ 0.4)'
    }


def test_a_field_is_followed_through_the_state_and_not_to_its_neighbours(api):
    keep = node("keep", writes={"state.a": path("input.a"), "state.b": path("input.b")})
    done = end(first=path("state.a"), second=path("state.b"))
    contract = {
        "input": fields(a="number", b="number"),
        "state": state(a={"type": "number"}, b={"type": "number"}),
    }
    lineage = f"{api.create(canvas([START, keep, done], **contract))}/lineage"
    nodes = ["keep", "done"]
    assert api.ok("GET", f"{lineage}?field=input.a")["goes_to"] == {
        "fields": ["state.a", "output.first"],
        "nodes": nodes,
    }
    assert api.ok("GET", f"{lineage}?field=output.second")["comes_from"] == {
        "fields": ["input.b", "state.b"],
        "nodes": nodes,
    }
    api.refused(404, "field_not_found", "GET", f"{lineage}?field=input.c")
