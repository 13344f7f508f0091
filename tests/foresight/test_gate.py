import pytest

from tests.canvases import START, call, canvas, end, fields, loan, path, value
from tests.core.tables import grid, table_canvas

RULE = {"name": "Checked", "node_id": "approve", "requires": {"node_id": "low", "outcome": "yes"}}
CASE = {
    "name": "Near the limit",
    "inputs": {"income": 100, "debt": 35},
    "expect": {"output": {"result": "approve"}},
}


def test_publishing_requires_the_rules_and_the_cases(api):
    workflow = api.create(loan())
    api.ok("PUT", f"{workflow}/checks", {"rules": [RULE], "cases": [CASE]})
    api.ok("POST", f"{workflow}/publish", {"version": 1})

    swapped = loan()
    for edge in swapped["edges"][2:]:
        edge["outcome"] = {"yes": "no", "no": "yes"}[edge["outcome"]]
    api.ok("PUT", workflow, swapped)
    report = api.refused(422, "checks_failed", "POST", f"{workflow}/publish", {"version": 2})["report"]
    [rule], [case] = report["rules"], report["cases"]
    assert (rule["verdict"], case["reason"]) == ("broken", 'result is "decline", not "approve".')
    assert "approve" in api.run(workflow, rule["inputs"], version=2)["path"]
    assert api.ok("GET", workflow)["published_version"] == 1

    assert api.ok("GET", f"{workflow}/checks")["rules"] == [RULE]
    api.ok("PUT", f"{workflow}/checks", {})
    api.ok("POST", f"{workflow}/publish", {"version": 2})


def test_a_rule_that_is_not_proved_stops_publishing(api):
    workflow = api.create(loan())
    api.ok("PUT", f"{workflow}/checks", {"rules": [RULE | {"node_id": "renamed"}]})
    report = api.ok("POST", f"{workflow}/check", {})
    assert (report["passed"], report["rules"][0]["reason"]) == (False, "This version has no node 'renamed'.")


@pytest.mark.parametrize(
    "rule",
    [
        {"node_id": "a"},
        RULE | {"always": {"left": path("outcome"), "op": "exists"}},
        {"always": {"left": path("nodes.a.b"), "op": "eq", "right": value(1)}},
        {"always": {"left": path("output..x"), "op": "exists"}},
    ],
)
def test_a_mistaken_rule_is_refused(api, rule):
    api.refused(
        422, "invalid_request", "PUT", f"{api.create(loan())}/checks", {"rules": [{"name": "r"} | rule]}
    )


def test_an_edit_is_checked_against_the_rules_of_published_callers(api):
    def pricing(rate):
        return table_canvas(grid({"good": (">= 700", rate), "rest": ("< 700", "0.1")}, ["score"]))

    callee = api.create(pricing("0.05"))
    api.ok("POST", f"{callee}/publish", {"version": 1})
    quote = call("quote", callee.rpartition("/")[2], score=path("input.score"))
    caller = api.create(
        canvas([START, quote, end(rate=path("nodes.quote.rate"))], input=fields(score="integer"))
    )
    order = {"input": "input.score", "output": "output.rate", "direction": "never_rises"}
    api.ok("PUT", f"{caller}/checks", {"rules": [{"name": "Cheaper", "monotonic": order}]})
    api.ok("POST", f"{caller}/publish", {"version": 1})
    assert api.ok("POST", f"{callee}/check", {})["callers"] == []

    api.ok("PUT", callee, pricing("0.2"))
    report = api.ok("POST", f"{callee}/check", {})
    [found] = report["callers"]
    [rule] = found["rules"]
    assert (report["passed"], found["workflow_id"], rule["verdict"]) == (
        True,
        caller.rpartition("/")[2],
        "broken",
    )
    assert sorted(rule[run]["score"] >= 700 for run in ("inputs", "other_inputs")) == [False, True]

    api.ok("PUT", callee, table_canvas(grid({"all": ("-", "1")}, ["months"])))
    [rule] = api.ok("POST", f"{callee}/check", {})["callers"][0]["rules"]
    assert (rule["verdict"], "is not valid" in rule["reason"]) == ("unknown", True)
    api.refused(422, "invalid_request", "POST", f"{callee}/proofs", {"taking_up": {found["workflow_id"]: 1}})
