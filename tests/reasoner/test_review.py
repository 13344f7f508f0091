import pytest

from edgewise_core.analysis.completion import complete
from edgewise_core.analysis.flow import Flow
from edgewise_core.canvas import Canvas
from edgewise_core.nodes.catalog import Catalog
from edgewise_reasoner.habits import Subject
from edgewise_reasoner.review.findings import review
from tests.canvases import (
    START,
    calculation,
    canvas,
    chain,
    each_of,
    effect,
    end,
    inside,
    loan,
    node,
    on,
    path,
    pause,
    post,
    state,
    value,
)

RETRY = {"retry": {"max_attempts": 2}}
URL = "http://127.0.0.1:9/never-called"
DRAFT = effect("draft", **RETRY)
TEXT = path("nodes.draft.output")


def send(body=TEXT):
    return post("send", URL, body, **RETRY)


def findings(document):
    flow = Flow(complete(Canvas.model_validate(document), Catalog()), Catalog())
    found = review(Subject("w", 1, flow, []), ()).findings
    assert all(each.repair for each in found)
    return [(each.kind, each.node_id) for each in found]


def careless():
    nodes = [START, effect("draft"), calculation("spare", "negate", value(1)), post("send", URL, TEXT), end()]
    return canvas(nodes)


def test_each_repair_settles_its_finding_and_leaves_the_canvas_valid(api):
    workflow = api.create(careless())
    settled = []
    while found := (reply := api.ok("GET", f"{workflow}/reason/review"))["findings"]:
        batch = {"base_version": reply["version"], "operations": found[0]["repair"]["operations"]}
        assert api.ok("POST", f"{workflow}/edits", batch)["diagnostics"] == []
        assert (found[0]["kind"], found[0]["node_id"]) not in settled
        settled.append((found[0]["kind"], found[0]["node_id"]))
    assert settled == [
        ("unapproved_output", "send"),
        ("unguarded_call", "draft"),
        ("unguarded_call", "send"),
        ("unread_result", "spare"),
    ]
    repaired = api.ok("GET", workflow)["canvas"]
    assert {(edge["source"], edge.get("outcome"), edge["target"]) for edge in repaired["edges"]} == {
        ("start", None, "draft"),
        ("draft", None, "send_approval"),
        ("send_approval", "approved", "send"),
        ("send", None, "done"),
        ("send", "error", "send_failed"),
    }
    assert [each["id"] for each in repaired["nodes"] if "retry" in each] == ["draft"]


def test_a_last_result_that_nothing_reads_goes_into_the_output(api):
    workflow = api.create(canvas([START, calculation("total", "add", value(1), value(2)), end()]))
    [found] = api.ok("GET", f"{workflow}/reason/review")["findings"]
    api.ok("POST", f"{workflow}/edits", {"operations": found["repair"]["operations"]})
    assert api.run(workflow)["output"] == {"total": 3}


def test_a_finding_cites_similar_workflows_and_stays_dismissed(installation):
    api = installation.new_tenant()
    careful = api.create(canvas([START, DRAFT, end(text=TEXT)]))
    document = canvas([START, effect("draft"), end(text=TEXT)])
    other, workflow = api.create(document), api.create(document)
    [found] = api.ok("GET", f"{workflow}/reason/review")["findings"]
    assert found["precedent"]["message"].startswith("In 1 of 2 similar workflows")
    assert found["precedent"]["examples"] == [careful.rpartition("/")[2]]

    dismissal = f"{workflow}/reason/dismissals/{found['id']}"
    api.ok("PUT", dismissal)
    api.ok("PUT", dismissal)
    api.ok("PUT", workflow, {"description": "A later version"})
    reply = api.ok("GET", f"{workflow}/reason/review")
    assert (reply["version"], reply["findings"], reply["dismissed"]) == (2, [], [found["id"]])
    assert len(api.ok("GET", f"{other}/reason/review")["findings"]) == 1
    api.ok("DELETE", dismissal)
    assert len(api.ok("GET", f"{workflow}/reason/review")["findings"]) == 1
    api.refused(404, "finding_not_found", "PUT", f"{workflow}/reason/dismissals/nonsense")


@pytest.mark.parametrize(
    "document",
    [
        canvas([START, pause("ask"), DRAFT, send()]),
        canvas(
            [START, DRAFT, pause("ask"), send()], chain("start", "draft", "ask") + on("ask", rejected="send")
        ),
        canvas([START, DRAFT, pause("ask"), send()], chain("start", "draft", "ask") + chain("draft", "send")),
        canvas([START, DRAFT, node("c", "compute", inputs={"a": TEXT}), send(path("nodes.c.a"))]),
        canvas(
            [START, DRAFT | {"writes": {"state.text": TEXT}}, send(path("state.text"))],
            state=state(text={"type": "string"}),
        ),
        canvas(
            [START, DRAFT, each_of("each", {"array": [TEXT]}), *inside("each", send(path("context.item")))],
            chain("start", "draft", "each"),
        ),
    ],
    ids=["asked too early", "rejected", "asked beside", "computed", "through the state", "as an item"],
)
def test_a_models_words_are_followed_to_where_they_leave(document):
    assert findings(document) == [("unapproved_output", "send")]


@pytest.mark.parametrize(
    "document",
    [
        loan(),
        canvas([START, DRAFT, pause("ask"), send()]),
        canvas(
            [START, DRAFT, node("c", "compute", inputs={"a": TEXT, "b": value(1)}), send(path("nodes.c.b"))]
        ),
    ],
    ids=["no calls", "approved", "another output"],
)
def test_a_careful_canvas_has_no_findings(document):
    assert findings(document) == []


def test_a_long_review_says_how_much_it_leaves_out(api):
    workflow = api.create(canvas([START, *(post(f"n{i}", URL) for i in range(200))]))
    reply = api.ok("GET", f"{workflow}/reason/review")
    assert (len(reply["findings"]), reply["more"]) == (14, 186)
