import pytest

from tests.canvases import loan, path, value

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
