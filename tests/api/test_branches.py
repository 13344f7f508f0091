"""Branches stay apart from the main line until they are merged."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.api.contract import OPERATIONS
from tests.canvases import (
    START,
    call,
    canvas,
    chain,
    end,
    fields,
    loan,
    node,
    on,
    path,
    pause,
    post,
    state,
    value,
)
from tests.core.tables import grid, table_canvas

LIMIT = "/nodes/low/config/branches/0/when/right/value"
TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def branch(api, workflow, name, document=None):
    api.ok("POST", f"{workflow}/branches", {"name": name})
    return document and api.ok("PUT", f"{workflow}?branch={name}", document)


def edit(api, workflow, *operations, on=None, **options):
    params = {"branch": on} if on else None
    return api.ok("POST", f"{workflow}/edits", {"operations": operations, **options}, params=params)


def label(node_id, text):
    return {"op": "update_node", "id": node_id, "set": {"label": text}}


def nodes_of(reply):
    return {each["id"]: each for each in reply["canvas"]["nodes"]}


def limit_of(reply):
    return nodes_of(reply)["low"]["config"]["branches"][0]["when"]["right"]["value"]


def test_a_branch_is_read_edited_checked_and_compared_apart(api):
    workflow = api.create(loan())
    workflow_id = workflow.rpartition("/")[2]
    rule = {
        "name": "At 35",
        "inputs": {"income": 100, "debt": 35},
        "expect": {"output": {"result": "approve"}},
    }
    api.ok("PUT", f"{workflow}/checks", {"cases": [rule]})
    saved = branch(api, workflow, "stricter", loan(0.3) | {"name": "Zeppelin"})
    assert (saved["id"], saved["workflow_id"], saved["branch"]) == (workflow_id, workflow_id, "stricter")
    edit(api, workflow, label("low", "Affordable?"), on="stricter")

    on = {"branch": "stricter"}
    assert limit_of(api.ok("GET", workflow, params=on)) == 0.3
    assert limit_of(api.ok("GET", workflow, params=on | {"at_version": 1})) == 0.4
    changes = api.ok("GET", f"{workflow}/diff", params=on)
    assert (changes["from_branch"], changes["from_version"], changes["to_version"]) == ("main", 1, 3)
    assert len(changes["nodes"]["modified"][0]["changes"]) == 2
    assert [api.ok("POST", f"{workflow}/check", params=each)["passed"] for each in (on, {})] == [False, True]
    assert (
        api.ok("POST", f"{workflow}/proofs", {"compare_to": 1}, params=on)["comparison"]["verdict"]
        == "different"
    )
    for route in ("outline", "contract", "changelog"):
        assert api.ok("GET", f"{workflow}/{route}", params=on)["branch"] == "stricter"

    for params in ({}, {"as_of": "2999-01-01"}, {"branch": "main"}):
        main = api.ok("GET", workflow, params=params)
        assert (main["latest_version"], limit_of(main), "branch" in main) == (1, 0.4, False)
    assert [each["name"] for each in api.ok("GET", "/workflows")["items"]] == ["Loan"]
    api.await_index()
    found = api.ok("POST", "/query", {"query": "list all workflows"})
    assert "Loan" in str(found)
    assert "Zeppelin" not in str(found)


def test_no_route_takes_a_branch_for_the_main_line(api):
    workflow = api.create(loan())
    branch(api, workflow, "b")
    for method, template in OPERATIONS:
        if template.startswith("/workflows/{workflow_id}") and template.count("{") == 1:
            address = template.replace("/workflows/{workflow_id}", workflow)
            body = {"operations": [label("low", "x")]} if template.endswith("edits") else {}
            reply = api.request(method, address, params={"branch": "missing"}, json=body)
            assert reply.status_code in (404, 422), template
    api.refused(404, "workflow_not_found", "POST", f"{workflow}@b/publish", {"version": 1})
    api.refused(422, "invalid_request", "PUT", workflow, loan(0.1) | {"branch": "b"})
    api.refused(404, "workflow_not_found", "PUT", "/workflows/new?branch=b", loan())
    api.refused(409, "branch_exists", "POST", f"{workflow}/branches", {"name": "b"})
    for name in ("main", "a b", "a@b", ""):
        api.refused(422, "invalid_request", "POST", f"{workflow}/branches", {"name": name})
    calling = canvas([START, call("inner", f"{workflow.rpartition('/')[2]}@b"), end()])
    assert "invalid_config" in str(api.ok("POST", "/workflows", calling)["diagnostics"])
    api.ok("DELETE", workflow)
    api.refused(409, "workflow_archived", "PUT", f"{workflow}?branch=b", loan(0.1))


def test_a_conflict_saves_nothing_until_it_is_settled(api):
    workflow = api.create(loan())
    branch(api, workflow, "looser", loan(0.5))
    api.ok("PUT", workflow, loan(0.3))
    asked = {"branch": "looser"}
    [conflict] = api.refused(409, "merge_conflict", "POST", f"{workflow}/merge", asked)["conflicts"]
    assert [conflict[key] for key in ("pointer", "base", "ours", "theirs")] == [LIMIT, 0.4, 0.3, 0.5]
    settled = asked | {"resolutions": {LIMIT: {"value": 0.45}}}
    for stale in ({"base_version": 1}, {"branch_version": 1}):
        api.refused(409, "version_conflict", "POST", f"{workflow}/merge", settled | stale)
    merged = api.ok("POST", f"{workflow}/merge", settled)
    assert (merged["version"], limit_of(merged), merged["version_info"]["change_type"]) == (3, 0.45, "merge")

    assert not api.ok("POST", f"{workflow}/merge", asked)["changed"]
    edit(api, workflow, label("low", "Again"), on="looser")
    again = api.ok("POST", f"{workflow}/merge", asked)
    assert (limit_of(again), nodes_of(again)["low"]["label"]) == (0.45, "Again")
    assert api.ok("GET", f"{workflow}/changelog")["changes"][-1]["merged_branch"] == "looser"
    recorded = api.ok("GET", "/audit", params={"about": "looser"})["items"]
    assert {"create_branch", "merge_branch", "save_workflow"} <= {each["action"] for each in recorded}


def test_a_branch_catches_up_and_then_merges_cleanly(api):
    workflow = api.create(loan())
    branch(api, workflow, "b", loan(0.5))
    api.ok("PUT", workflow, loan(0.3) | {"description": "Ours"})
    assert api.ok("GET", f"{workflow}/branches")["items"][0]["is_behind"]
    api.refused(409, "merge_conflict", "POST", f"{workflow}/branches/b/update")
    updated = api.ok("POST", f"{workflow}/branches/b/update", {"resolutions": {LIMIT: "ours"}})
    assert (limit_of(updated), updated["canvas"]["description"]) == (0.5, "Ours")
    api.refused(409, "unmerged_changes", "DELETE", f"{workflow}/branches/b")
    assert api.ok("POST", f"{workflow}/merge", {"branch": "b"})["canvas"] == updated["canvas"]
    [listed] = api.ok("GET", f"{workflow}/branches")["items"]
    assert (listed["is_behind"], listed["has_changes"]) == (False, False)
    api.ok("DELETE", f"{workflow}/branches/b")
    api.refused(404, "branch_not_found", "GET", f"{workflow}?branch=b")
    kept = api.ok("GET", f"{workflow}?branch=b&at_version={updated['version']}")
    assert kept["canvas"] == updated["canvas"]
    assert kept["archived_at"]


def test_edits_that_only_break_together_are_refused(api):
    workflow = api.create(
        canvas(
            [START, end()], input={"type": "object", "properties": {"a": {}}, "additionalProperties": False}
        )
    )
    branch(api, workflow, "b")
    edit(
        api,
        workflow,
        {"op": "set_input", "node_id": "done", "name": "a", "expression": path("input.a")},
        on="b",
    )
    edit(api, workflow, {"op": "remove_variable", "name": "a"})
    assert api.refused(409, "merge_breaks", "POST", f"{workflow}/merge", {"branch": "b"})["diagnostics"]
    assert api.ok("POST", f"{workflow}/merge", {"branch": "b", "force": True})["diagnostics"]


def test_rules_added_on_many_branches_all_arrive(api):
    workflow, names = api.create(table_canvas(grid())), ["a", "b", "c", "d"]
    for at, name in enumerate(names):
        branch(api, workflow, name)
        rule = {"when": [f"{at}", "-"], "then": ["1"]}
        edit(api, workflow, {"op": "add_rule", "node_id": "price", "rule": rule}, on=name)
    with ThreadPoolExecutor() as pool:
        made = pool.map(lambda name: api.ok("POST", f"{workflow}/merge", {"branch": name})["version"], names)
    assert sorted(made) == [2, 3, 4, 5]
    rules = nodes_of(api.ok("GET", workflow))["price"]["config"]["rules"]
    assert sorted(rule["when"][0] for rule in rules[3:]) == ["0", "1", "2", "3"]


@pytest.mark.parametrize("on", [None, "b"])
def test_a_stale_change_is_merged_if_it_asks(api, on):
    workflow = api.create(loan())
    branch(api, workflow, "b")
    address, stale = f"{workflow}?branch={on or 'main'}", {"base_version": 1, "merge": True}
    edit(api, workflow, {"op": "rename_node", "id": "ratio", "new_id": "burden"}, on=on)
    api.refused(409, "version_conflict", "PUT", address, loan(0.3) | {"base_version": 1})
    api.refused(422, "invalid_request", "PUT", address, loan(0.3) | {"merge": True})
    assert limit_of(api.ok("PUT", address, loan(0.3) | stale)) == 0.3
    api.refused(409, "merge_conflict", "PUT", address, loan(0.2) | stale)
    api.ok("PUT", address, loan(0.2) | stale | {"resolutions": {LIMIT: "theirs"}})
    last = edit(api, workflow, label("ratio", "Burden"), on=on, **stale)
    assert (last["version"], limit_of(last), nodes_of(last)["burden"]["label"]) == (5, 0.2, "Burden")


def test_credentials_are_refused_and_scrubbed_on_branches(api):
    workflow = api.create(loan())
    leaking = canvas(
        [START, post("send", "https://example.com", inputs={"headers": value({"Authorization": TOKEN})})]
    )
    branch(api, workflow, "b", loan(0.5))
    api.refused(422, "pasted_credential", "PUT", f"{workflow}?branch=b", leaking)
    api.ok("PUT", workflow, loan(0.3))
    settled = {"branch": "b", "resolutions": {LIMIT: {"value": TOKEN}}, "force": True}
    api.refused(422, "pasted_credential", "POST", f"{workflow}/merge", settled)

    leak = {"value": "plain-words-that-open-a-door"}
    edit(api, workflow, {"op": "add_node", "node": node("note", label=leak["value"])}, on="b")
    request = f"{workflow}/change-requests"
    api.ok("POST", request, {"title": "Leak", "branch": "b"})
    api.ok("POST", f"{request}/1/comments", {"text": f"Is {leak['value']} a password?"})
    assert leak["value"] in str(api.ok("GET", f"{request}/1"))
    api.refused(409, "in_use", "POST", "/scrubs", leak | {"reason": "Leaked"})
    api.ok("POST", "/scrubs", leak | {"reason": "Leaked", "force": True})
    for address in (f"{workflow}?branch=b", f"{workflow}/changelog?branch=b", f"{request}/1"):
        assert leak["value"] not in str(api.ok("GET", address))


def test_runs_on_a_branch_stay_apart_and_outlive_it(installation, api):
    def asking(answer):
        nodes = [START, pause("ask"), end(answer=value(answer), of=path("context.workflow_id")), end("no")]
        return canvas(nodes, chain("start", "ask") + on("ask", approved="done", rejected="no"))

    workflow = api.create(canvas([START, end()]))
    workflow_id, runs = workflow.rpartition("/")[2], f"{workflow}/runs?branch=b"
    api.ok("POST", f"{workflow}/publish", {"version": 1})
    branch(api, workflow, "b", asking("first"))
    waiting, cancelled = api.ok("POST", runs, {}), api.ok("POST", runs, {"reference": "r"})
    api.ok("POST", f"/runs/{cancelled['id']}/cancel")
    assert (waiting["workflow_id"], waiting["branch"], waiting["version"]) == (workflow_id, "b", 2)
    assert api.ok("GET", "/waits", params={"workflow_id": workflow_id})["items"][0]["branch"] == "b"
    runner = installation.new_user(api, "runner", "runner")
    runner.refused(403, "not_published", "POST", runs, {})
    assert api.ok("GET", f"{workflow}/runs")["items"] == []
    assert api.ok("GET", f"{workflow}/statistics")["runs"] == {}

    api.ok("PUT", f"{workflow}?branch=b", asking("second"))
    api.ok("POST", f"{workflow}/merge", {"branch": "b"})
    api.ok("DELETE", f"{workflow}/branches/b")
    api.refused(404, "branch_not_found", "POST", runs, {})
    assert len(runner.ok("GET", runs)["items"]) == 2
    assert api.ok("POST", f"/runs/{cancelled['id']}/retry")["branch"] == "b"
    assert branch(api, workflow, "b", asking("third"))["version"] == 5
    answer = {"waiting_id": waiting["waiting"][0]["id"], "outcome": "approved"}
    runner.ok("POST", f"/runs/{waiting['id']}/answers", answer)
    assert api.await_run(waiting)["output"] == {"answer": "first", "of": workflow_id}
    assert "first" in str(runner.steps(waiting))


def test_a_branch_is_tried_on_a_batch_and_on_a_data_set(api):
    workflow, rows = api.create(loan()), [{"income": 100, "debt": debt} for debt in (20, 35)]
    branch(api, workflow, "b", loan(0.3))
    batch = api.ok("POST", f"{workflow}/runs/batch?branch=b", {"runs": [{"inputs": row} for row in rows]})
    assert [each["output"]["result"] for each in batch["items"]] == ["approve", "decline"]
    test = api.ok("POST", f"{workflow}/backtests?branch=b", {"inputs": rows})
    assert (test["branch"], test["version"], test["compare_to"], test["changed"]) == ("b", 2, 1, 1)


def test_a_run_on_a_branch_is_masked_and_erased_like_any_other(installation, api):
    def remembering(**marks):
        contract = {
            "input": fields(ssn={"type": "string", **marks}),
            "state": state(last={"scope": "conversation"}),
        }
        return canvas(
            [START | {"writes": {"state.last": path("input.ssn")}}, end(ssn=path("input.ssn"))], **contract
        )

    workflow, number = api.create(remembering()), "900-12-3456"
    branch(api, workflow, "b", remembering(**{"x-sensitive": True}))
    asked = {"inputs": {"ssn": number}, "reference": "r", "conversation_id": "c"}
    run = api.ok("POST", f"{workflow}/runs?branch=b", asked)
    api.refused(404, "conversation_not_found", "GET", f"{workflow}/conversations/c")
    viewer = installation.new_user(api, "onlooker", "viewer")
    routes = [f"/runs/{run['id']}{part}" for part in ("", "/steps")]
    routes += [f"{workflow}/{part}?branch=b" for part in ("runs", "conversations/c")]
    assert [route for route in routes if number in str(api.ok("GET", route))] == routes
    assert [route for route in routes if number in str(viewer.ok("GET", route))] == []
    api.ok("DELETE", "/runs", params={"reference": "r", "workflow_id": run["workflow_id"]})
    assert [route for route in routes if number in api.get(route).text] == []


def test_a_bad_name_is_refused_in_words(api):
    problem = api.refused(422, "invalid_request", "POST", f"{api.create(loan())}/branches", {"name": "a b"})
    assert "A branch's name starts with a letter or a digit" in problem["detail"]
    assert "^" not in problem["detail"]


def test_suggestions_and_an_edges_history_are_those_of_the_branch(api):
    workflow = api.create(loan())
    branch(api, workflow, "longer")
    edge = {"id": "onward", "source": "ratio", "target": "note"}
    edit(
        api, workflow, {"op": "add_node", "node": node("note")}, {"op": "add_edge", "edge": edge}, on="longer"
    )
    verdict = {"accepted": [{"source": "ratio", "target": "note"}]}
    for method, route, body, refusal in (
        ("POST", "reason", {"version": 2, "use_model": False}, (404, "version_not_found")),
        ("POST", "feedback", verdict | {"version": 2}, (404, "version_not_found")),
        ("GET", "relations/onward/versions", None, (404, "edge_not_found")),
    ):
        api.ok(method, f"{workflow}/{route}?branch=longer", body)
        api.refused(*refusal, method, f"{workflow}/{route}", body)


def test_dragged_nodes_keep_their_places_on_a_new_branch_and_through_its_merge(api):
    workflow = api.create(loan())
    first, second = {"low": {"x": 1, "y": 2}}, {"ratio": {"x": 3, "y": 4}}
    api.ok("PATCH", f"{workflow}/layout", {"positions": first})
    branch(api, workflow, "tidy")
    assert (
        api.ok("PATCH", f"{workflow}/layout?branch=tidy", {"positions": second})["positions"]
        == first | second
    )
    api.ok("POST", f"{workflow}/merge", {"branch": "tidy"})
    assert api.ok("GET", f"{workflow}/layout")["positions"] == first | second
