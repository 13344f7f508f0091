import random

import pytest

from tests.canvases import ANALYZE, SCAN, canvas, chain, clone, links, loan, node
from tests.reasoner.support import confidences, external, reason

STAGES = ["fetch", "clean", "enrich", "score", "store"]
TOPICS = ["invoices", "tickets", "orders", "leads", "parcels", "claims", "refunds", "reviews"]


def pipeline(topic, stages=STAGES):
    """Every step has the same ports, so only history can say in which order they go."""
    items = {"items": "items"}
    return [
        external(
            f"{topic}-{stage}", items if stage != "fetch" else {}, items, kind=stage, label=f"{stage} {topic}"
        )
        for stage in stages
    ]


def by_id(nodes):
    """So that their order gives nothing away."""
    return sorted(nodes, key=lambda each: each["id"])


def line(nodes):
    return chain(*(each["id"] for each in nodes))


@pytest.fixture(scope="module")
def taught(installation):
    """A tenant with some flowcharts, and workflows that each have two pipelines about different things."""
    api, chance = installation.new_tenant(), random.Random(0)
    for _ in range(16):
        both = [
            pipeline(topic, [s for s in STAGES if s == "fetch" or chance.random() < 0.8])
            for topic in chance.sample(TOPICS, 2)
        ]
        api.create(canvas(both[0] + both[1], line(both[0]) + line(both[1])))
    for limit in range(8):
        api.create(loan(limit))
    learnt = api.ok("POST", "/reason/learn")
    assert (learnt["workflows"], api.ok("POST", "/reason/learn")) == (24, learnt)
    return api


def test_the_order_of_types_and_the_pairing_of_labels_are_learnt(taught):
    first, second = pipeline("salaries"), pipeline("weather")
    reply = reason(taught, by_id(first + second))
    assert confidences(reply).keys() == set(links(line(first) + line(second)))
    assert reply["confidence"] > 0.7
    assert "Saved workflows join" in reply["suggested_edges"][0]["reason"]


def test_a_dropped_node_is_put_where_it_belongs(taught):
    nodes = pipeline("salaries")
    rest = [edge for edge in line(nodes) if "salaries-enrich" not in edge.values()]
    reply = reason(taught, nodes, rest, node_id="salaries-enrich")
    assert links(step["edge"] for step in reply["operations"] if "edge" in step) == links(line(nodes[1:4]))


def test_a_learnt_flowchart_gets_each_outcome_once_and_runs(taught):
    body = loan() | {"edges": [], "dry_run": {"inputs": {"income": 2, "debt": 1}}}
    reply = taught.ok("POST", "/reason", body)
    assert confidences(reply).keys() == set(links(loan()["edges"]))
    guessed = {edge["outcome"]: edge["confidence"] for edge in reply["suggested_edges"] if edge["outcome"]}
    assert (guessed.keys(), max(guessed.values()) < 0.7) == ({"yes", "no"}, True)
    assert reply["dry_run"]["status"] == "succeeded"


def test_a_finished_canvas_gets_no_more_edges(taught):
    nodes = pipeline("salaries")
    assert reason(taught, nodes, line(nodes))["suggested_edges"] == []


def test_one_tenants_history_is_no_others(taught, api):
    nodes = by_id(pipeline("salaries"))
    unlearnt = reason(api, nodes)["suggested_edges"]
    assert unlearnt == reason(taught, nodes, use_history=False)["suggested_edges"]
    assert max(edge["confidence"] for edge in unlearnt) < 0.5


def test_history_does_not_drown_what_the_canvas_says(taught):
    assert confidences(reason(taught, [clone(), SCAN])) == {("clone", "scan"): 0.98}
    assert confidences(reason(taught, [clone(), SCAN, *pipeline("salaries")]))["clone", "scan"] == 0.98
    nodes = pipeline("salaries", STAGES[:3])
    nodes[1]["inputs"] = {"items": {"path": 'nodes["salaries-enrich"].items'}}
    found = confidences(reason(taught, nodes))
    assert {link for link in found if "salaries-fetch" not in link} == {("salaries-enrich", "salaries-clean")}


def test_odd_and_large_canvases_are_answered(taught):
    note = node("note", "comment")
    assert reason(taught, [*pipeline("a"), note], node_id="note")["suggested_edges"] == []
    odd = [each | {"label": "\0 2", "position": {"x": 10**400, "y": 0}} for each in pipeline("a")]
    assert len(reason(taught, odd, line(odd[:2]) + line(odd[1::-1]), goal="。")["suggested_edges"]) > 0
    for count, warnings in ((30, []), (121, ["history_not_used"])):
        reply = reason(
            taught, [each for number in range(count) for each in pipeline(f"t{number}")], node_id="t1-clean"
        )
        assert ([found["code"] for found in reply["warnings"]], bool(reply["suggested_edges"])) == (
            warnings,
            True,
        )


def test_a_short_history_counts_until_it_is_archived(api):
    assert api.ok("POST", "/reason/learn")["workflows"] == 0
    saved = [api.create(canvas(pipeline(topic))) for topic in TOPICS[:3]]
    api.create(canvas(pipeline("draft"), []))
    assert api.ok("POST", "/reason/learn")["workflows"] == 3
    nodes = pipeline("salaries")
    assert confidences(reason(api, by_id(nodes))).keys() == set(links(line(nodes)))
    for workflow in saved:
        api.ok("DELETE", workflow)
    assert api.ok("POST", "/reason/learn")["edges"] == 0
    assert reason(api, nodes) == reason(api, nodes, use_history=False)


def test_a_version_that_keeps_failing_is_not_learnt_from(api):
    def learnt_after(*incomes):
        for income in incomes:
            api.run(workflow, {"income": income, "debt": 1})
        return api.ok("POST", "/reason/learn")["workflows"]

    workflow = api.create(loan())
    assert [learnt_after(0, 0), learnt_after(0), learnt_after(1), learnt_after(0, 0, 0)] == [1, 0, 1, 0]
    api.ok("PUT", workflow, loan(0.5))
    assert learnt_after() == 1


def test_feedback_counts_at_once_and_for_its_tenant_alone(api, installation):
    nodes, edge = [clone(), ANALYZE, SCAN], {"source": "clone", "target": "scan"}
    workflow = api.create(canvas(nodes, []))
    body = {"rejected": [edge], "accepted": [{"source": "analyze", "target": "scan"}]}
    assert api.ok("POST", f"{workflow}/feedback", body)["rejected"] == 1
    assert confidences(api.ok("POST", f"{workflow}/reason", {})).keys() == {
        ("clone", "analyze"),
        ("analyze", "scan"),
    }
    assert confidences(reason(api, nodes))["clone", "scan"] == 0.653
    assert confidences(reason(installation.new_tenant(), nodes))["clone", "scan"] == 0.98
    assert links(api.ok("PUT", workflow, {"auto_reason": True})["canvas"]["edges"]) == [("clone", "analyze")]

    api.ok("POST", f"{workflow}/feedback", {"accepted": [edge | {"confidence": 0.653}]})
    assert confidences(reason(api, nodes))["clone", "scan"] == 0.987


def test_feedback_on_no_such_node_or_both_ways_is_refused(api):
    workflow, edge = api.create(canvas([clone(), SCAN])), {"source": "clone", "target": "scan"}
    body = {"accepted": [edge, edge | {"target": "ghost"}], "rejected": [edge]}
    problem = api.refused(422, "invalid_request", "POST", f"{workflow}/feedback", body)
    assert [error["pointer"] for error in problem["errors"]] == ["/accepted/1/target", "/rejected/0"]


def test_a_ranker_that_other_code_learnt_is_not_used_and_is_learnt_again(api, installation):
    for topic in TOPICS[:3]:
        api.create(canvas(pipeline(topic)))
    first, nodes = api.ok("POST", "/reason/learn"), pipeline("salaries")
    learnt, tenant = reason(api, nodes), api.ok("GET", "/me")["customer_id"]
    installation.sql(
        "UPDATE reasoner.models SET edition = 'other', content = 'x' WHERE tenant_id = $1", tenant
    )
    assert reason(api, nodes) in (reason(api, nodes, use_history=False), learnt)  # a sweep may be quicker
    assert api.ok("POST", "/reason/learn")["learnt_at"] > first["learnt_at"]
    assert reason(api, nodes) == learnt
