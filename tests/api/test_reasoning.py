import pytest

from tests.canvases import (
    ANALYZE,
    REPORT,
    SCAN,
    START,
    calculation,
    canvas,
    chain,
    clone,
    effect,
    fields,
    links,
    loan,
    node,
    path,
)
from tests.reasoner.support import confidences, external, reason


def test_the_review_is_completed_with_bindings_and_wording(api):
    reply = reason(api, [REPORT, SCAN, ANALYZE, clone()])
    by_link = {(edge["source"], edge["target"]): edge for edge in reply["suggested_edges"]}
    assert {link: edge["confidence"] for link, edge in by_link.items()} == {
        ("clone", "analyze"): 0.98,
        ("clone", "scan"): 0.98,
        ("analyze", "report"): 0.7,
        ("scan", "report"): 0.7,
    }
    assert by_link["clone", "scan"]["bindings"] == {"path": path("nodes.clone.path")}
    assert by_link["clone", "scan"]["relation_wording"]["source_output"].startswith("path (string)")
    assert (reply["engine"], reply["confidence"], reply["user_alerts"]) == ("ranker", 0.84, [])


def test_an_input_that_a_new_ancestor_will_feed_needs_no_edge_of_its_own(api):
    reply = reason(api, [clone(), ANALYZE, SCAN], chain("analyze", "scan"))
    assert links(reply["suggested_edges"]) == [("clone", "analyze")]


def test_a_flowchart_is_completed_from_the_paths_that_it_reads(api):
    suggested = api.ok("POST", "/reason", loan() | {"edges": []})["suggested_edges"]
    assert links(suggested)[:2] == [("ratio", "low"), ("start", "ratio")]
    assert {(edge["source"], edge["outcome"]) for edge in suggested[2:]} == {("low", "yes"), ("low", "no")}


def test_suggestions_never_close_a_cycle(api):
    nodes = [external("a", {"x": "text"}, {"y": "text"}), external("b", {"y": "text"}, {"x": "text"})]
    assert len(reason(api, nodes)["suggested_edges"]) == 1


def test_alternatives_for_one_node_are_ranked(api):
    nodes = [
        external("exact", gives={"clip": "video"}),
        external("same type", gives={"film": "video"}),
        external("other type", gives={"clip": "audio"}),
        external("dropped", needs={"clip": "video"}),
    ]
    ranked = reason(api, nodes, node_id="dropped")["suggested_edges"]
    assert [edge["source"] for edge in ranked] == ["exact", "same type"]
    api.refused(422, "invalid_request", "POST", "/reason", {"nodes": nodes, "node_id": "ghost"})


@pytest.mark.parametrize(
    ("gives", "needs", "binding"),
    [
        ({"count": "integer"}, {"count": "number"}, path("nodes.a.count")),
        ({"repoUrl": "string"}, {"repo_url": "string"}, path("nodes.a.repoUrl")),
        (
            {"user": fields(address=fields(city="string"))},
            {"city": "string"},
            path("nodes.a.user.address.city"),
        ),
        (
            {"lat": "number", "lon": "number"},
            {"place": fields(lat="number", lon="number")},
            {"object": {"lat": path("nodes.a.lat"), "lon": path("nodes.a.lon")}},
        ),
        ({"film": "video"}, {"clip": "video"}, path("nodes.a.film")),
        ({"thing": "any"}, {"clip": "video"}, path("nodes.a.thing")),
    ],
)
def test_an_input_is_bound_by_name_field_parts_or_type(api, gives, needs, binding):
    [edge] = reason(api, [external("a", gives=gives), external("b", needs)])["suggested_edges"]
    assert list(edge["bindings"].values()) == [binding]


@pytest.mark.parametrize(
    ("gives", "needs"),
    [
        ({"count": "number"}, {"count": "integer"}),
        ({"user": fields(city="string") | {"required": []}}, {"city": "string"}),
        ({"from": {"type": "string", "format": "email"}}, {"to": {"type": "string", "format": "uri"}}),
    ],
)
def test_narrowing_optional_fields_and_other_formats_are_not_suggested(api, gives, needs):
    assert reason(api, [external("a", gives=gives), external("b", needs)])["suggested_edges"] == []


def test_two_inputs_of_one_type_get_two_sources(api):
    nodes = [external(name, gives={"sound": "audio"}) for name in "ab"]
    reply = reason(api, [*nodes, external("mix", {"left": "audio", "right": "audio"})])
    assert {name for edge in reply["suggested_edges"] for name in edge["bindings"]} == {"left", "right"}
    assert confidences(reply).keys() == {("a", "mix"), ("b", "mix")}


@pytest.mark.parametrize("first", ["translate", "shorten"])
def test_with_no_history_the_goal_gives_the_order(api, first):
    steps = [first, *({"translate", "shorten"} - {first})]
    nodes = [external(name, {"text": "text"}, {"text": "text"}) for name in sorted(steps)]
    nodes.append(external("download", gives={"text": "text"}))
    reply = reason(api, nodes, goal=f"Download the page, {steps[0]} it and then {steps[1]} it.")
    assert set(links(reply["suggested_edges"][:2])) == {("download", first), tuple(steps)}


def test_a_name_that_matches_by_accident_is_not_taken_for_certain(api):
    nodes = [
        external("start", gives={"query": "string"}),
        external("search", {"terms": "string"}, {"hits": "string"}),
        external("write", {"prompt": "string"}, {"text": "string"}, kind="llm"),
        external("polish", {"prompt": "string"}, {"result": "string"}, kind="code"),
        external("translate", {"text": "string"}, {"output": "string"}),
    ]
    assert 0.2 < confidences(reason(api, nodes))["write", "translate"] < 0.9


@pytest.mark.parametrize("order", ["abcd", "dbca", "cadb"])
def test_the_drawing_gives_the_order(api, order):
    nodes = [START | {"position": {"x": 0, "y": 0}}] + [
        node(name, "llm", inputs={"prompt": {"value": "Go on"}}, position={"x": 300 * (at + 1), "y": 0})
        for at, name in enumerate(order)
    ]
    saved = api.ok("POST", "/workflows", {"nodes": nodes, "auto_reason": True})
    assert set(links(saved["canvas"]["edges"])) == set(links(chain("start", *order)))


def test_with_no_history_a_dropped_node_follows_the_end_of_the_part_that_is_fed(api):
    text, ids = {"text": "text"}, [f"n{number:02}" for number in range(40)]
    nodes = [external(node_id, text if node_id != "n00" else {}, text) for node_id in ids]
    ranked = reason(api, nodes, chain(*ids[:30]) + chain(*ids[31:]), node_id="n30")["suggested_edges"]
    assert next(edge["source"] for edge in ranked if edge["target"] == "n30") == "n29"
    assert next(edge["target"] for edge in ranked if edge["source"] == "n30") == "n31"


@pytest.mark.parametrize(
    ("source", "target", "kind", "blocks_run", "marks"),
    [
        (node("a", "notify-status"), node("b", "clone-repo"), "no_outputs", True, "⚠"),
        (node("a", "llm-inference"), node("b", "deployment-check"), "type_mismatch", True, "⚠\u2139"),
        (clone("a"), external("b", gives={"now": "string"}), "no_inputs", False, "⚠"),
        (node("a", "security-scan"), clone("b"), "semantic", False, "⚠"),
        (
            external("a", gives={"to": {"type": "string", "format": "email"}}),
            external("b", {"to": {"type": "string", "format": "uri"}}),
            "semantic",
            False,
            "⚠",
        ),
    ],
)
def test_incompatible_edges_are_found_and_explained(api, source, target, kind, blocks_run, marks):
    reply = reason(api, [source, target], chain("a", "b"), suggest=False)
    [found] = reply["incompatible_edges"]
    assert (found["source"], found["target"], found["kind"], found["blocks_run"]) == (
        "a",
        "b",
        kind,
        blocks_run,
    )
    assert ("".join(alert[0] for alert in reply["user_alerts"]), reply["suggested_edges"]) == (marks, [])


def test_nodes_are_classed_by_their_ports(api):
    reply = reason(
        api, [external("clock", gives={"now": "string"}), SCAN, REPORT, node("idle")], suggest=False
    )
    assert reply["node_classes"] == {
        "clock": "generator",
        "scan": "processor",
        "report": "sink",
        "idle": "bypass",
    }


def test_a_disconnected_node_is_found_in_a_stored_version_too(api):
    workflow = api.create(canvas([clone(), ANALYZE, SCAN], chain("clone", "analyze")))
    reply = api.ok("POST", f"{workflow}/reason", {"suggest": False})
    assert (reply["disconnected_nodes"], reply["incompatible_edges"]) == (["scan"], [])
    assert reply["user_alerts"] == [
        "🔌 Node 'Scan' has no connections. Consider adding edges or removing it."
    ]


def test_auto_reason_adds_the_sure_edges_in_the_same_version_and_returns_the_rest(api):
    workflow = api.create(canvas([clone()]))
    saved = api.ok(
        "PUT", workflow, {"nodes": [clone(), SCAN, REPORT], "auto_reason": True, "min_confidence": 0.9}
    )
    info = saved["version_info"]
    assert (saved["version"], info["change_type"], info["reasoner_confidence"]) == (2, "auto_reasoned", 0.98)
    assert links(saved["relation_updates"]["added"]) == [("clone", "scan")]
    assert (links(saved["suggested_edges"]), saved["disconnected_nodes"]) == (
        [("scan", "report")],
        ["report"],
    )
    assert saved["canvas"]["nodes"][1]["inputs"] == {"path": path("nodes.clone.path")}


def test_auto_reason_does_not_guess_between_equals(api):
    saved = api.ok("POST", "/workflows", {"nodes": [clone("a"), clone("b"), SCAN], "auto_reason": True})
    assert (saved["canvas"]["edges"], saved["version_info"]["change_type"]) == ([], "created")


def test_auto_reason_does_not_guess_an_outcome(api):
    config = {"categories": ["refund", "other"]}
    sort = node("sort", "question_classifier", config=config, inputs={"text": {"value": "hello"}})
    body = {"nodes": [sort, effect("reply", path("nodes.sort.label"))], "auto_reason": True}
    saved = api.ok("POST", "/workflows", body)
    [left] = saved["suggested_edges"]
    assert (saved["canvas"]["edges"], left["outcome"], left["confidence"]) == ([], "refund", 0.6)


def test_auto_reason_binds_a_match_by_type_alone_if_asked_to(api):
    body = {"nodes": [START, effect("ask"), SCAN], "auto_reason": True, "min_confidence": 0.5}
    saved = api.ok("POST", "/workflows", body)
    assert (saved["canvas"]["nodes"][2]["inputs"], saved["diagnostics"]) == (
        {"path": path("nodes.ask.output")},
        [],
    )


def test_auto_reason_never_puts_back_an_edge_that_the_author_removed(api):
    workflow = api.create({"nodes": [clone(), SCAN], "auto_reason": True})
    for body in ({"edges": []}, {"name": "Later"}):
        saved = api.ok("PUT", workflow, body | {"auto_reason": True})
        assert (saved["canvas"]["edges"], links(saved["suggested_edges"])) == ([], [("clone", "scan")])


def test_auto_reason_does_reconnect_a_node_that_was_removed_and_added_again(api):
    workflow = api.create({"nodes": [clone(), SCAN], "auto_reason": True})
    api.ok("PUT", workflow, canvas([clone()]))
    saved = api.ok("PUT", workflow, {"nodes": [clone(), SCAN], "auto_reason": True})
    assert links(saved["canvas"]["edges"]) == [("clone", "scan")]


def test_auto_reason_can_be_repeated(api):
    body = {"nodes": [clone(), SCAN], "edges": [], "auto_reason": True}
    first, second = (api.ok("PUT", "/workflows/review", body) for _ in range(2))
    assert (second["version"], second["canvas"], second["suggested_edges"]) == (1, first["canvas"], [])


@pytest.mark.parametrize("min_confidence", [0.7, 0])
def test_auto_reason_never_leads_around_a_branch(api, min_confidence):
    document = loan()
    document["nodes"][3]["inputs"]["fee"] = path("nodes.fee.result")
    document["nodes"].append(calculation("fee", "abs", path("input.debt")))
    document["edges"] += chain("start", "fee")
    saved = api.ok("POST", "/workflows", document | {"auto_reason": True, "min_confidence": min_confidence})
    [left] = saved["suggested_edges"]
    assert (left["source"], left["target"], left["confidence"], len(saved["canvas"]["edges"])) == (
        "fee",
        "approve",
        0.6,
        5,
    )


def test_a_node_dropped_later_is_connected_to_the_report_too(api):
    workflow = api.create({"nodes": [clone(), ANALYZE, REPORT], "auto_reason": True})
    saved = api.ok("PUT", workflow, {"nodes": [clone(), ANALYZE, REPORT, SCAN], "auto_reason": True})
    assert links(saved["relation_updates"]["added"]) == [("clone", "scan"), ("scan", "report")]
    assert saved["canvas"]["nodes"][2]["inputs"]["report_data"]["object"].keys() == {"analyze", "scan"}


def test_a_transformer_is_put_between_what_does_not_fit(api):
    nodes = [node("check", "deployment-check"), node("shape", "llm-transformer"), effect("ask")]
    saved = api.ok("POST", "/workflows", {"nodes": nodes, "auto_reason": True})
    kinds = {(edge["source"], edge["target"]): edge["relation_type"] for edge in saved["canvas"]["edges"]}
    assert (kinds, saved["diagnostics"]) == (
        {("ask", "shape"): "data-flow", ("shape", "check"): "transformation"},
        [],
    )
