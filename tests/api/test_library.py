"""Copying, deleting for good, names, and one's own password."""

import pytest

from tests.canvases import call, canvas, end, loan, node, value
from tests.installation import eventually

RULE = {"name": "Answers", "never_fails": True}


def test_a_copy_has_the_canvas_and_the_checks_and_is_not_live(api):
    workflow = api.create(loan() | {"name": "Loans"})
    api.ok("POST", f"{workflow}/publish", {"version": 1})
    api.ok("PUT", f"{workflow}/checks", {"rules": [RULE]})
    copy = f"/workflows/{api.ok('POST', f'{workflow}/duplicate', {})['id']}"
    made = api.ok("GET", copy)
    assert made["canvas"] == api.ok("GET", workflow)["canvas"] | {"name": "Loans (copy)"}
    assert (made["published_version"], api.ok("GET", f"{copy}/checks")["rules"]) == (None, [RULE])


def holders(installation, text):
    """The tables of any service that have a row with this text."""
    tables = installation.sql(
        "SELECT table_schema || '.' || table_name FROM information_schema.tables "
        "WHERE table_schema = ANY($1)",
        ["authoring", "executor", "reasoner", "graphrag", "assistant", "gateway"],
    )
    counts = (f"SELECT '{name}' FROM {name} AS row WHERE strpos(row::text, $1) > 0" for (name,) in tables)
    return {name for (name,) in installation.sql(" UNION ".join(counts), text)}


def test_a_deleted_workflow_leaves_only_its_id_its_erased_runs_and_the_audit_log(api, installation):
    doomed = canvas([node("ask", "pause", label="Quokka"), end(r=value("quokka"))]) | {"name": "Quokka"}
    api.ok("PUT", workflow := "/workflows/doomed_one", doomed)
    api.ok("PUT", "/workflows/doomedXone", loan())
    api.ok("POST", f"{workflow}/publish", {"version": 1})
    api.ok("POST", f"{workflow}/branches", {"name": "idea"})
    api.ok("POST", f"{workflow}/triggers", {"kind": "webhook"})
    run = api.run(workflow, reference="quokka")
    api.await_index()
    assert {"graphrag.texts", "authoring.versions"} <= holders(installation, "Quokka")

    expected = {
        "versions": 1,
        "branches": 1,
        "is_published": True,
        "runs": 1,
        "unfinished_runs": 1,
        "triggers": 1,
    }
    assert expected.items() <= api.ok("GET", f"{workflow}/deletion").items()
    assert (
        "Nothing is deleted" in installation.command("delete", "doomed_one", EDGEWISE_API_KEY=api.key).stdout
    )
    assert expected.items() <= api.ok("POST", f"{workflow}/deletion", {}).items()

    api.refused(404, "workflow_not_found", "GET", workflow)
    api.refused(404, "workflow_not_found", "POST", f"{workflow}/runs", {})
    api.refused(409, "workflow_deleted", "PUT", workflow, loan())
    assert api.ok("GET", f"/runs/{run['id']}")["erased_at"]
    assert api.ok("GET", "/waits")["items"] == []
    assert holders(installation, "uokka") == set()
    assert holders(installation, "doomed_one") - {"authoring.outbox", "gateway.audit_results"} == {
        "authoring.deletions",
        "executor.runs",
        "gateway.audit_entries",
    }
    assert api.ok("GET", "/audit", params={"action": "delete_workflow"})["items"]
    assert api.ok("POST", f"{workflow}/deletion", {})["versions"] == 0
    assert api.post("/imports", json=doomed | {"workflow_id": "doomed_one"}).json()["id"] != "doomed_one"
    assert api.ok("GET", "/workflows/doomedXone")["version"] == 1


def test_callers_of_a_deleted_workflow_are_named_first_and_can_be_mended(api, installation):
    api.ok("PUT", "/workflows/inner", canvas([end(r=value(1))]))
    api.ok("PUT", "/workflows/middle", canvas([call("sub", "inner"), end()]))
    api.ok("PUT", outer := "/workflows/outer", canvas([call("sub", "middle"), end()]))
    api.ok("POST", f"{outer}/publish", {"version": 1})
    past = api.run(outer)
    api.ok("PUT", "/workflows/slow", canvas([node("ask", "pause"), call("sub", "inner"), end()]))
    waiting = api.run("/workflows/slow")

    deletion = "/workflows/inner/deletion"
    assert "still need" in api.refused(409, "in_use", "POST", deletion, {"force": True})["detail"]
    api.ok("POST", f"/runs/{waiting['id']}/cancel")
    assert api.refused(409, "in_use", "POST", deletion, {})["callers"] == ["middle", "outer", "slow"]
    assert api.ok("POST", deletion, {"force": True})["calling_runs"] == 2

    eventually(lambda: api.post(f"{outer}/runs", json={}).json().get("code") == "workflow_deleted")
    api.refused(409, "workflow_deleted", "GET", f"/runs/{past['id']}/steps")
    viewer = installation.client(api.ok("POST", "/keys", {"name": "v", "role": "viewer"})["api_key"])
    for reader in (api, viewer):
        assert reader.ok("GET", f"{outer}/runs")["items"][0]["status"] == "succeeded"
        assert reader.ok("GET", f"/runs/{past['id']}")["status"] == "succeeded"
    assert api.ok("GET", outer)["published_version"] == 1
    api.ok("PUT", outer, canvas([end()]))
    api.ok("POST", f"{outer}/publish", {"version": 2})
    assert api.run(outer)["status"] == "succeeded"
    assert viewer.ok("GET", f"/runs/{past['id']}")["masked"]
    assert api.ok("POST", f"{outer}/backtests", {"version": 2})["total"] == 1


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/workflows", {}),
        ("/keys", {"role": "viewer"}),
        ("/users", {"role": "viewer", "password": "a long pass phrase"}),
        ("/knowledge-bases", {}),
    ],
)
def test_a_name_is_trimmed_and_never_blank(api, path, body):
    made = api.ok("POST", path, body | {"name": " Loans\t"})
    assert made.get("canvas", made)["name"] == "Loans"
    problem = api.refused(422, "invalid_request", "POST", path, body | {"name": " \u200b\u00a0"})
    assert problem["errors"][0]["pointer"] == "/name"


def test_so_are_those_of_edits_and_checks(api):
    workflow = api.create(loan())
    api.refused(
        422,
        "invalid_request",
        "POST",
        f"{workflow}/edits",
        {"operations": [{"op": "set_details", "name": " "}]},
    )
    api.refused(422, "invalid_request", "PUT", f"{workflow}/checks", {"rules": [RULE | {"name": " "}]})
    api.ok("PUT", f"{workflow}/checks", {"rules": [RULE | {"name": " Answers "}]})
    assert api.ok("GET", f"{workflow}/checks")["rules"] == [RULE]
