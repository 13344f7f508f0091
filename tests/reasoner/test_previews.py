import pytest

from tests.canvases import (
    ANALYZE,
    REPORT,
    SCAN,
    START,
    below,
    canvas,
    chain,
    clone,
    effect,
    end,
    fields,
    links,
    loan,
    node,
    on,
    path,
    post,
    value,
)
from tests.installation import eventually
from tests.reasoner.support import external, reason

CHECK = node("check", "deployment-check")


def accepted(api, document, **options):
    """Saves a canvas, and applies all that the reasoner then offers. Returns its reply and the edit's."""
    workflow = api.create(document)
    reply = api.ok("POST", f"{workflow}/reason", options)
    operations = reply["operations"] + [step for repair in reply["repairs"] for step in repair["operations"]]
    return reply, api.ok("POST", f"{workflow}/edits", {"operations": operations})


def errors(saved):
    return [found["code"] for found in saved["diagnostics"] if found["severity"] == "error"]


def test_the_operations_accept_the_suggestions(api):
    _, saved = accepted(api, canvas([START, effect("ask"), SCAN], []))
    assert set(links(saved["canvas"]["edges"])) == {("start", "ask"), ("ask", "scan")}
    assert saved["diagnostics"] == []


@pytest.mark.parametrize(
    ("gives", "needs", "expression"),
    [
        ({"reply": fields(city="string")}, {"city": "string"}, path("nodes.a.reply.city")),
        ({"total": "number"}, {"note": "string"}, {"template": "{{ nodes.a.total }}"}),
        (
            {"tag": "string"},
            {"tags": {"type": "array", "items": {"type": "string"}}},
            {"array": [path("nodes.a.tag")]},
        ),
    ],
)
def test_a_plain_mapping_is_offered_where_it_is_enough(api, gives, needs, expression):
    document = canvas([external("a", gives=gives), node("between"), external("b", needs)])
    reply, saved = accepted(api, document, suggest=False)
    assert [repair["kind"] for repair in reply["repairs"]] == ["mapping"]
    assert list(saved["canvas"]["nodes"][2]["inputs"].values()) == [expression]
    assert "incompatible_edge" not in errors(saved)


def test_an_object_is_assembled_from_several_ancestors(api):
    nodes = [external("a", gives={"lat": "number"}), external("b", {"lat": "number"}, {"lon": "number"})]
    _, saved = accepted(
        api, canvas([*nodes, external("c", {"at": fields(lat="number", lon="number")})]), suggest=False
    )
    assert saved["canvas"]["nodes"][2]["inputs"]["at"]["object"] == {
        "lat": path("nodes.a.lat"),
        "lon": path("nodes.b.lon"),
    }


def test_a_transformer_is_put_in_where_no_mapping_will_do(api):
    reply, saved = accepted(api, canvas([effect("ask"), CHECK]))
    assert ([repair["kind"] for repair in reply["repairs"]], errors(saved)) == (["transformer"], [])
    assert links(saved["canvas"]["edges"]) == [("ask", "check_requirements"), ("check_requirements", "check")]
    assert saved["canvas"]["nodes"][2]["inputs"]["schema"] == value({"type": "object"})


def test_a_transformer_after_two_branches_reads_the_one_that_ran(api):
    nodes = [below("low", "input.n", 1), effect("a"), effect("b"), CHECK]
    edges = on("low", yes="a", no="b") + chain("a", "check") + chain("b", "check")
    for number, branch in ((0, "a"), (2, "b")):
        tried = {"inputs": {"n": number}, "with_repairs": True}
        run = reason(api, nodes, edges, contract={"input": fields(n="number")}, suggest=False, dry_run=tried)[
            "dry_run"
        ]
        assert run["path"] == ["low", branch, "check_requirements", "check"]
        assert run["steps"][-2]["inputs"]["input"] == {"output": f"<{branch}.output>"}


def test_transformers_are_chained_but_none_is_offered_for_a_video(api):
    needs = {"first": "object", "second": "boolean", "clip": "video"}
    _, saved = accepted(api, canvas([effect("ask"), external("b", needs)]), suggest=False)
    assert links(saved["canvas"]["edges"]) == links(chain("ask", "b_first", "b_second", "b"))


@pytest.mark.parametrize(
    ("nodes", "kind", "link"),
    [
        ([SCAN, clone()], "reversal", ("clone", "scan")),
        (
            [node("tell", "notify-status", inputs={"url": value("https://example.com")}), clone()],
            "dependency",
            ("tell", "clone"),
        ),
    ],
)
def test_a_wrong_edge_is_turned_round_or_marked(api, nodes, kind, link):
    reply, saved = accepted(api, canvas(nodes), suggest=False)
    assert (
        [repair["kind"] for repair in reply["repairs"]],
        links(saved["canvas"]["edges"]),
        errors(saved),
    ) == ([kind], [link], [])


def test_a_dry_run_shows_the_data_at_each_node_and_stores_nothing(api):
    run = reason(
        api, [REPORT, SCAN, clone()], dry_run={"stand_ins": {"clone": {"outputs": {"path": "here"}}}}
    )["dry_run"]
    assert (run["status"], run["path"]) == ("succeeded", ["clone", "scan", "report"])
    assert (run["steps"][1]["inputs"], run["steps"][1]["stand_in"]) == ({"path": "here"}, True)
    assert api.ok("GET", "/workflows")["items"] == []


def test_a_dry_run_catches_what_would_fail(api):
    def tried(document, **options):
        return api.ok("POST", "/reason", document | {"dry_run": options})["dry_run"]

    run = tried(loan() | {"edges": []}, inputs={"income": 0, "debt": 1})
    assert (run["status"], run["steps"][-1]["node_id"], run["steps"][-1]["error"]) == (
        "failed",
        "ratio",
        run["error"],
    )
    run = tried(canvas([effect("ask"), CHECK]))
    assert (run["status"], "incompatible_edge" in {found["code"] for found in run["diagnostics"]}) == (
        "invalid",
        True,
    )


def test_a_dry_run_calls_nothing_and_opens_no_secret(api):
    call = post(
        "call", "https://example.invalid/", inputs={"headers": {"object": {"Key": {"secret": "TOKEN"}}}}
    )
    run = reason(api, [call, end(code=path("nodes.call.status_code"))], dry_run={})["dry_run"]
    assert (run["status"], run["steps"][0]["inputs"]["headers"]) == (
        "succeeded",
        {"Key": {"secret": "TOKEN"}},
    )


def test_unusable_options_are_refused(api, installation):
    problem = api.refused(
        422, "invalid_inputs", "POST", "/reason", loan() | {"dry_run": {"inputs": {"debt": 1}}}
    )
    assert problem["errors"][0]["pointer"] == "/dry_run/inputs/income"
    body = {"nodes": [clone(), SCAN]}
    for options in (
        {"dry_run": {"stand_ins": {"ghost": {}}}},
        {"dry_run": {"stand_ins": {"scan": {"outcome": "maybe"}}}},
        {"topologies": 2, "node_id": "scan"},
    ):
        api.refused(422, "invalid_request", "POST", "/reason", body | options)
    viewer = installation.client(api.ok("POST", "/keys", {"name": "v", "role": "viewer"})["api_key"])
    viewer.refused(403, "forbidden", "POST", "/reason", body | {"dry_run": {}})


def test_topologies_differ_in_shape_and_say_what_is_unmeasured(api):
    found = reason(api, [clone(), ANALYZE, SCAN], topologies=5)["topologies"]
    assert {topology["name"]: links(topology["edges"]) for topology in found} == {
        "suggested": [("clone", "analyze"), ("clone", "scan")],
        "sequential": [("clone", "analyze"), ("analyze", "scan")],
        "variant": [("scan", "analyze"), ("clone", "scan")],
    }
    assert [(t["errors"], len(t["unmeasured_nodes"])) for t in found] == [(0, 3)] * 3


def test_topologies_are_ranked_by_the_costs_of_past_runs(model_api):
    assert model_api.run(model_api.create(canvas([effect("ask")])))["status"] == "succeeded"

    def measured():
        found = reason(
            model_api, [START, effect("a"), effect("b")], topologies=2, use_model=False, use_history=False
        )
        return not found["topologies"][0]["unmeasured_nodes"] and found["topologies"]

    side_by_side, in_a_row = eventually(measured)
    assert links(in_a_row["edges"]) == [("start", "a"), ("a", "b")]
    assert in_a_row["seconds"] == pytest.approx(2 * side_by_side["seconds"], abs=0.002)
    assert in_a_row["tokens"] == side_by_side["tokens"] > 0
