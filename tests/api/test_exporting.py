import pytest

from tests.canvases import (
    ANALYZE,
    START,
    call,
    canvas,
    chain,
    clone,
    each_of,
    end,
    inside,
    loan,
    node,
    path,
    value,
)
from tests.formats.support import load


def test_json_imports_elsewhere_as_the_same_canvas(installation, api):
    workflow = api.create(canvas([clone(), ANALYZE]))
    copy = installation.new_tenant().ok("POST", "/imports", api.get(f"{workflow}/export").content)
    assert (copy["canvas"], copy["losses"]) == (api.ok("GET", workflow)["canvas"], [])


def test_mermaid_has_shapes_outcomes_and_containers(api):
    document = loan()
    document["nodes"] += [each_of("each", value([])), *inside("each", node("child"))]
    assert api.ok("GET", f"{api.create(document)}/export?format=mermaid").splitlines() == [
        "flowchart TD",
        '  n0(["start"])',
        '  n1["Debt ratio"]',
        '  n2{"low"}',
        '  n3(["approve"])',
        '  n4(["decline"])',
        '  subgraph n5 ["each"]',
        '    n6["child"]',
        "  end",
        "  n0 --> n1",
        "  n1 --> n2",
        '  n2 -->|"yes"| n3',
        '  n2 -->|"no"| n4',
    ]


def test_a_label_stays_text_in_mermaid(api):
    workflow = api.create(canvas([node("end", label='"]\nclick n0 `<b>` #1; é')]))
    drawn = api.ok("GET", f"{workflow}/export?format=mermaid")
    assert drawn == 'flowchart TD\n  n0["#34;#93; click n0 #96;#60;b#62;#96; #35;1#59; é"]\n'


def test_a_diff_is_drawn_with_what_was_added_and_removed(api):
    workflow = api.create(canvas([START, node("old")]))
    api.ok("PUT", workflow, canvas([START | {"label": "Go"}, end("new")], chain("start", "new")))
    lines = api.ok("GET", f"{workflow}/diff?format=mermaid").splitlines()
    assert lines[3:6] == ['  n2["old"]', "  n0 --> n1", "  n0 -.-> n2"]
    assert [line for line in lines if line.startswith("  class ")] == [
        "  class n1 added",
        "  class n2 removed",
        "  class n0 modified",
    ]


def test_a_history_arrives_with_its_times_authors_and_reasons(installation, api):
    workflow = api.create(loan())
    api.ok("PUT", workflow, loan(0.5) | {"change_reason": "Looser", "user_id": "analyst"})
    api.ok("PUT", workflow, loan(0.3))
    elsewhere, file = installation.new_tenant(), api.get(f"{workflow}/export?history=true").content
    assert elsewhere.ok("POST", "/imports", file)["version"] == 3
    for version in (1, 2, 3):
        here, there = (each.ok("GET", f"{workflow}?at_version={version}") for each in (api, elsewhere))
        assert there["canvas"] == here["canvas"]
        assert there["version_info"] | {"key_id": None} == here["version_info"] | {"key_id": None}
    assert elsewhere.get(f"{workflow}/export?history=true").content == file

    into = elsewhere.ok("POST", f"/imports?workflow_id={there['id']}", file)
    assert (into["changed"], [loss["code"] for loss in into["losses"]]) == (False, ["history_not_kept"])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"created_at": "2001-01-01T00:00:00Z"}, "not later"),
        ({"created_at": "2999-01-01T00:00:00Z"}, "future"),
    ],
)
def test_a_history_that_cannot_be_true_stores_nothing(api, change, cause):
    workflow = api.create(loan())
    api.ok("PUT", workflow, loan(0.5))
    file = api.ok("GET", f"{workflow}/export?history=true")
    file["history"][1] |= change
    assert cause in api.refused(422, "invalid_file", "POST", "/imports", file)["detail"]
    assert len(api.ok("GET", "/workflows")["items"]) == 1


def test_python_has_the_sub_workflows_that_were_published_with_it(api):
    child = api.create(loan())
    asks = call("ask", child.rpartition("/")[2], income=value(10), debt=value(3))
    workflow = api.create(canvas([asks, end(said=path("nodes.ask.result"))]))
    api.ok("POST", f"{workflow}/publish", {"version": 1})
    api.ok("PUT", child, loan(0.1))
    module = load(api.ok("GET", f"{workflow}/export?format=python"))
    assert module.run({}) == api.run(workflow)["output"] == {"said": "approve"}


def test_python_of_a_draft_is_refused_by_node(api):
    workflow = api.create(canvas([node("cut", "trim", ports={})]))
    problem = api.refused(422, "invalid_workflow", "GET", f"{workflow}/export?format=python")
    assert [each["node_id"] for each in problem["diagnostics"]] == ["cut"]


def test_a_copy_beside_its_original_calls_the_same_sub_workflow(api):
    child = api.create(loan())
    parent = api.create(canvas([call("ask", child.rpartition("/")[2], income=value(10), debt=value(3))]))
    for workflow in (child, parent):
        copy = api.ok("POST", "/imports", api.get(f"{workflow}/export").content)
        assert copy["canvas"] == api.ok("GET", workflow)["canvas"]
