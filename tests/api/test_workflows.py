import json
import re
from concurrent.futures import ThreadPoolExecutor

from tests.canvases import ANALYZE, SCAN, START, canvas, chain, clone, end, links, loan, node, value


def test_a_new_workflow_is_version_one_with_its_relations(api):
    response = api.post(
        "/workflows", json=loan() | {"user_id": "underwriting", "change_reason": "First draft"}
    )
    saved, info = response.json(), response.json()["version_info"]
    assert (response.status_code, response.headers["location"]) == (201, f"/workflows/{saved['id']}")
    assert (saved["version"], saved["diagnostics"], len(saved["relation_updates"]["added"])) == (1, [], 4)
    assert (info["created_by"], info["written_by"], info["change_type"]) == (
        "underwriting",
        "key:admin",
        "created",
    )
    assert info["key_id"] == api.ok("GET", "/me")["key_id"]
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z", info["created_at"])
    read = api.ok("GET", response.headers["location"])
    assert (read["canvas"], read["relations"]) == (saved["canvas"], saved["relation_updates"]["added"])
    assert read["metadata"]["change_reason"] == "First draft"


def test_put_creates_under_a_chosen_id_and_keeps_what_is_left_out(api):
    assert api.put("/workflows/my-loan_1", json=loan()).status_code == 201
    first = api.ok("GET", "/workflows/my-loan_1")["canvas"]
    second = api.ok("PUT", "/workflows/my-loan_1", {"description": "Now described"})
    assert (second["version"], second["canvas"]) == (2, first | {"description": "Now described"})
    assert (
        api.ok("PUT", "/workflows/my-loan_1", {"edges": first["edges"][:2]})["canvas"]["nodes"]
        == first["nodes"]
    )


def test_an_unchanged_canvas_makes_no_version_but_20_is_not_20_point_0(api):
    workflow = api.create(loan(20))
    read = api.ok("GET", workflow)["canvas"]
    for same in (loan(20), read, json.dumps(read, sort_keys=True).encode()):
        saved = api.ok("PUT", workflow, same)
        assert (saved["version"], saved["changed"]) == (1, False)
    assert api.ok("PUT", workflow, loan(20.0))["version"] == 2


def test_relation_updates_say_what_happened_to_each_edge(api):
    workflow = api.create(canvas([clone(), ANALYZE, SCAN]))
    nodes = [clone(), ANALYZE | {"label": "Inspect"}, SCAN]
    updates = api.ok("PUT", workflow, canvas(nodes, chain("clone", "analyze") + chain("clone", "scan")))[
        "relation_updates"
    ]
    assert {kind: links(edges) for kind, edges in updates.items()} == {
        "added": [("clone", "scan")],
        "removed": [("analyze", "scan")],
        "modified": [("clone", "analyze")],
    }


def test_the_past_is_read_by_number_or_by_time(api):
    workflow = api.create(loan(1))
    api.ok("PUT", workflow, loan(2))
    for version in (1, 2):
        then = api.ok("GET", workflow, params={"at_version": version})
        assert then["canvas"]["nodes"][2]["config"]["branches"][0]["when"]["right"] == value(version)
        assert (
            api.ok("GET", workflow, params={"as_of": then["version_info"]["created_at"]})["version"]
            == version
        )
    api.refused(404, "version_not_found", "GET", f"{workflow}?as_of=2001-01-01")
    api.refused(404, "version_not_found", "GET", f"{workflow}?at_version=3")
    api.refused(422, "invalid_request", "GET", f"{workflow}?at_version=1&as_of=2999-01-01")


def test_text_and_numbers_come_back_exactly_as_sent(api):
    awkward = '\'; DROP TABLE x; -- \x00 "%s" 😀 <b>\n'
    literal = {"z": 20.0, "a": 20, "big": 10**30, awkward: [-0.0, 1e-7, None]}
    sent = canvas([end('a/b.c "d"', x=value(literal)) | {"label": awkward}]) | {
        "name": awkward,
        "tags": [awkward],
    }
    workflow = api.create(sent)
    read = api.ok("GET", workflow)["canvas"]
    assert (read["name"], read["nodes"][0]["label"]) == (awkward.strip(), awkward)
    assert repr(read["nodes"][0]["inputs"]["x"]["value"]) == repr(literal)
    run = api.run(workflow, {awkward: literal})
    stored = api.ok("GET", f"/runs/{run['id']}")
    assert repr((stored["inputs"], stored["output"])) == repr(({awkward: literal}, {"x": literal}))
    assert api.ok("POST", f"{workflow}/query", {"query": "drop table"})["results"][0]["name"] == awkward


def test_a_react_flow_canvas_goes_in_and_comes_back(api):
    drawn = {"position": {"x": 1, "y": 2.5}, "data": {"label": "One"}, "style": {"color": "red"}, "width": 80}
    nodes = [node("a", **drawn, selected=True, dragging=False, lable="typo"), node("b")]
    edges = [
        {
            "id": "e1",
            "source": "a",
            "target": "b",
            "sourceHandle": None,
            "targetHandle": "in",
            "selected": True,
        }
    ]
    saved = api.ok("POST", "/workflows", {"nodes": nodes, "edges": edges, "viewport": {"zoom": 1}})
    kept = saved["canvas"]["nodes"][0]
    assert {key: kept[key] for key in kept.keys() - {"derived"}} == node("a", label="One", **drawn)
    assert saved["canvas"]["edges"][0]["targetHandle"] == "in"
    [warning] = saved["diagnostics"]
    assert (warning["code"], warning["node_id"], warning["remedy"][:21]) == (
        "unknown_key",
        "a",
        "Did you mean 'label'?",
    )


def test_an_invalid_canvas_is_a_draft_that_cannot_run(api):
    saved = api.ok("POST", "/workflows", loan() | {"edges": loan()["edges"][:3]})
    assert [(d["code"], d["severity"]) for d in saved["diagnostics"]] == [
        ("missing_branch", "error"),
        ("unreachable_node", "warning"),
    ]
    problem = api.refused(422, "invalid_workflow", "POST", f"/workflows/{saved['id']}/runs", {})
    assert problem["diagnostics"] == saved["diagnostics"][:1]


def test_lists_are_filtered_and_paged(api):
    for number in range(5):
        api.ok(
            "PUT",
            f"/workflows/w{number}",
            canvas([START]) | {"name": f"{number}0% done", "tags": ["odd"] * (number % 2)},
        )

    def ids(**params):
        page = api.ok("GET", "/workflows", params=params)
        rest = ids(**params | {"cursor": page["next_cursor"]}) if page["next_cursor"] else []
        return [item["workflow_id"] for item in page["items"]] + rest

    assert ids(limit=2) == ids() == ["w4", "w3", "w2", "w1", "w0"]
    assert (ids(tag="odd", limit=1), ids(q="20% DONE"), ids(q="2%e")) == (["w3", "w1"], ["w2"], [])


def test_an_idempotency_key_creates_once_even_in_a_race(api):
    once = {"Idempotency-Key": "first"}
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda _: api.post("/workflows", json=loan(), headers=once), range(8)))
    assert {(reply.status_code, reply.text) for reply in replies} == {(201, replies[0].text)}
    assert len(api.ok("GET", "/workflows")["items"]) == 1
    api.refused(422, "idempotency_key_reused", "POST", "/workflows", loan(1), headers=once)


def test_the_catalog_declares_ports_and_settings(api):
    catalog = {entry["type"]: entry for entry in api.ok("GET", "/catalog")["items"]}
    assert sum(entry["kind"] == "activity" for entry in catalog.values()) == 10
    assert catalog["clone-repo"]["inputs"]["repo"]["required"] is True
    assert (catalog["clone-repo"]["node_class"], catalog["report"]["node_class"]) == ("processor", "sink")
    assert len(catalog["calculation"]["config_schema"]["properties"]["operator"]["enum"]) == 40
