"""A DMN file runs, lends itself to other files, and goes out again."""

import pytest

from tests.api.test_sheets import imported
from tests.canvases import START, chain, end, node, path, value
from tests.formats.dmn import decision, file, given, literal
from tests.formats.test_dmn import LIBRARY, SERVED, USER


def run(api, workflow_id, inputs, **more):
    return api.ok("POST", f"/workflows/{workflow_id}/runs", {"inputs": inputs, **more})


def test_a_model_runs_and_its_steps_list_what_became_null(api):
    drawn = (
        '<DMNDI xmlns="urn:di"><DMNShape dmnElementRef="Due"><Bounds x="40.0" y="120"/></DMNShape></DMNDI>'
    )
    done = imported(api, file(given("On", "date"), decision("Due", literal('On + @"P1D"'), "On"), drawn))
    assert (done["format"], done["losses"], done["diagnostics"]) == ("dmn", [], [])
    assert done["canvas"]["nodes"][1]["position"] == {"x": 40, "y": 120}
    assert run(api, done["id"], {"On": "2026-02-28"})["output"] == {"Due": "2026-03-01"}

    mistyped = run(api, done["id"], {"On": 7})
    assert (mistyped["status"], mistyped["output"]) == ("succeeded", {"Due": None})
    assert api.steps(mistyped)[0]["nulled"] == ["A date is needed, but this is 7."]
    assert api.steps(run(api, done["id"], {"On": "2026-02-28"}))[1]["outputs"] == {"value": "2026-03-01"}


def test_the_latest_import_of_a_namespace_is_the_one_that_is_used(api):
    assert api.ok("POST", "/imports/inspect", USER.encode())["calls"] == ["urn:library"]
    imported(api, LIBRARY)
    imported(api, LIBRARY.replace("Base * 2", "Base * 3"))
    assert run(api, imported(api, USER)["id"], {"N": 3, "Base": 10})["output"]["Sum"] == 36


def test_a_new_version_of_a_model_makes_one_of_each_service(api):
    first = imported(api, SERVED)
    assert run(api, first["services"]["Ask"], {"Age": 30})["output"] == {"Band": "adult"}
    second = imported(api, SERVED.replace("adult", "grown"), workflow_id=first["id"])
    again = run(api, second["services"]["Ask"], {"Age": 30})
    assert (second["services"], again["version"], again["output"]) == (
        first["services"],
        2,
        {"Band": "grown"},
    )


def test_an_imported_table_is_edited_like_any_other_and_exports_with_the_edit(api):
    done = imported(api, SERVED)
    edit = {"op": "set_cell", "node_id": "Band", "rule_id": "rule", "column": "result", "cell": '"young"'}
    api.ok("POST", f"/workflows/{done['id']}/edits", {"operations": [edit]})
    assert "/config/rules/rule/then/result" in api.get(f"/workflows/{done['id']}/diff").text
    copy = imported(api, api.get(f"/workflows/{done['id']}/export", params={"format": "dmn"}).content)
    asked = run(api, copy["id"], {"Age": 3}, outputs=["Band"])
    assert (asked["output"], asked["path"]) == ({"Band": "young"}, ["Age", "Band"])
    assert api.steps(asked)[1]["tables"][0]["fired"] == ["rule"]


@pytest.mark.parametrize("outputs", [["Nothing"], []])
def test_an_unknown_output_is_refused(api, outputs):
    runs = f"/workflows/{imported(api, SERVED)['id']}/runs"
    api.refused(422, "invalid_request", "POST", runs, {"outputs": outputs})


def test_asking_for_fewer_outputs_passes_by_no_approval(api):
    nodes = [START, node("sum", "compute", inputs={"n": value(1)}), node("ask", "pause"), end()]
    edges = chain("start", "sum") + chain("start", "ask", "done")
    workflow = api.create(
        {"contract": {"output_bindings": {"n": path("nodes.sum.n")}}, "nodes": nodes, "edges": edges}
    )
    assert api.ok("POST", f"{workflow}/runs", {"outputs": ["n"]})["status"] == "waiting"
    api.refused(422, "cannot_export", "GET", f"{workflow}/export?format=dmn")
