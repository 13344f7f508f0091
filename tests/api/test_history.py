import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone

import pytest

from tests.canvases import SCAN, START, call, canvas, chain, clone, end, loan, node, path, value

GOOD = {"income": 100, "debt": 10}


def changes(api, workflow):
    return api.ok("GET", f"{workflow}/changelog")["changes"]


def test_of_twenty_writes_from_one_base_one_wins_and_the_rest_learn_what_changed(api):
    workflow = api.create(loan())
    with ThreadPoolExecutor(20) as pool:
        replies = list(pool.map(lambda n: api.put(workflow, json=loan(n) | {"base_version": 1}), range(20)))
    assert Counter(reply.status_code for reply in replies) == {200: 1, 409: 19}
    conflict = next(reply.json() for reply in replies if reply.is_error)
    assert (conflict["code"], conflict["current_version"]) == ("version_conflict", 2)
    assert "Changed node low (config)" in conflict["detail"]
    assert conflict["changes_since"]["nodes"]["modified"][0]["changes"][0]["old"] == 0.4


def test_as_of_is_exact_under_racing_writers_even_if_the_clock_goes_back(installation, api):
    workflow = api.create(loan())
    installation.sql(
        "UPDATE authoring.workflows SET updated_at = now() + interval '1 hour' WHERE workflow_id = $1",
        workflow.split("/")[2],
    )
    with ThreadPoolExecutor(10) as pool:
        list(pool.map(lambda n: api.ok("PUT", workflow, loan(n)), range(10)))
    found = [
        api.ok("GET", workflow, params={"as_of": change["timestamp"]})["version"]
        for change in changes(api, workflow)
    ]
    assert found == list(range(1, 12))


def test_as_of_takes_any_offset_and_a_bare_date(api):
    workflow = api.create(loan())
    api.ok("PUT", workflow, loan(1))
    first, second = (datetime.fromisoformat(change["timestamp"]) for change in changes(api, workflow))
    east, west = (first.astimezone(timezone(timedelta(hours=hours))).isoformat() for hours in (5.5, -8))
    for spelling in (east, east.replace("+", "%2B"), east.replace("T", "%20"), west.lower()):
        assert api.ok("GET", f"{workflow}?as_of={spelling}")["version"] == 1
    for spelling in (second.date(), "2999-06-30T23:59:60Z"):
        assert api.ok("GET", f"{workflow}?as_of={spelling}")["version"] == 2
    api.refused(404, "version_not_found", "GET", f"{workflow}?as_of={first.date() - timedelta(days=1)}")


@pytest.mark.parametrize(
    ("method", "route", "body"),
    [
        ("PUT", "", {"name": "New"}),
        ("POST", "/edits", {"operations": [{"op": "set_details", "name": "New"}]}),
        ("POST", "/restore", {"version": 1}),
        ("POST", "/import", {"canvas": {"name": "New"}}),
    ],
)
def test_every_way_to_write_honours_the_base(api, method, route, body):
    workflow = api.create(loan())
    stale, fresh = api.get(workflow).headers["etag"], api.put(workflow, json=loan(1)).headers["etag"]
    api.ok("PATCH", workflow, {"require_base_version": True})
    api.refused(428, "base_version_required", method, workflow + route, body)
    api.refused(409, "version_conflict", method, workflow + route, body | {"base_version": 1})
    api.refused(422, "invalid_request", method, workflow + route, body, headers={"If-Match": "latest"})
    api.refused(428, "base_version_required", method, workflow + route, body, headers={"If-Match": "*"})
    api.refused(409, "version_conflict", method, workflow + route, body, headers={"If-Match": stale})
    api.refused(
        422,
        "invalid_request",
        method,
        workflow + route,
        body | {"base_version": 1},
        headers={"If-Match": fresh},
    )
    assert (
        api.request(method, workflow + route, json=body, headers={"If-Match": fresh}).headers["etag"] == '"3"'
    )


@pytest.mark.parametrize(
    ("lines", "status"),
    [
        *((lines, 200) for lines in (["*"], ["2"], ['"1", "2"'], ['"1"', '"2"'], [', W/"2","a,b" , "2",'])),
        *((lines, 409) for lines in (['W/"2"'], ['"1", "3"'], ['"02"'], ['"x,2"'], ['""'])),
        *((lines, 422) for lines in (['"2'], ['"1" "2"'], ['*, "2"'], [","])),
    ],
)
def test_if_match_is_read_as_rfc_9110_says(api, lines, status):
    workflow, headers = api.create(loan()), [("If-Match", line) for line in lines]
    api.ok("PUT", workflow, loan(1))
    assert api.put(workflow, json=loan(2), headers=headers).status_code == status
    assert api.put("/workflows/new", json=loan(), headers=headers).status_code in (404, 422)


def test_the_changelog_has_every_kind_of_change_with_who_and_why(api):
    workflow = api.create(canvas([clone()]))
    api.ok("PUT", workflow, {"nodes": [clone(), SCAN], "auto_reason": True})
    api.ok("PUT", workflow, {"name": "Review", "user_id": "lead", "change_reason": "Named it"})
    api.ok(
        "POST",
        f"{workflow}/edits",
        {"operations": [{"op": "set_details", "tags": ["a"]}], "query": "what is untagged"},
    )
    api.ok("POST", f"{workflow}/import", {"canvas": canvas([START])})
    api.ok("POST", f"{workflow}/restore", {"version": 2})
    created, reasoned, manual, asked, _, restored = log = changes(api, workflow)
    assert [change["type"] for change in log] == [
        "created",
        "auto_reasoned",
        "manual",
        "rag_query_applied",
        "import",
        "restore",
    ]
    assert (created["user"], manual["user"], manual["written_by"], manual["reason"]) == (
        "key:admin",
        "lead",
        "key:admin",
        "Named it",
    )
    assert (reasoned["summary"], reasoned["changes"]["edges_added"]) == (
        "Added node Scan; added edge Clone → Scan.",
        1,
    )
    assert (asked["query"], restored["restored_from"]) == ("what is untagged", 2)
    page = api.ok("GET", f"{workflow}/changelog?limit=4")
    assert api.ok("GET", f"{workflow}/changelog?cursor={page['next_cursor']}")["changes"] == log[4:]


def test_a_diff_goes_down_to_the_field_and_keeps_moves_apart(api):
    workflow, edited = api.create(loan()), loan(0.3) | {"name": "Strict"}
    edited["nodes"][0] = START | {"position": {"x": 1, "y": 2}}
    edited["contract"]["input"]["properties"]["debt"]["minimum"] = 0
    api.ok("PUT", workflow, edited)
    diff = api.ok("GET", f"{workflow}/diff")
    limit = {"pointer": "/config/branches/0/when/right/value", "change": "modified", "old": 0.4, "new": 0.3}
    assert diff["nodes"]["modified"] == [{"id": "low", "changes": [limit]}]
    assert [change["pointer"] for change in diff["contract"]] == ["/input/properties/debt/minimum"]
    assert [moved["id"] for moved in diff["moved"]] == ["start"]
    assert diff["summary"].endswith("changed the contract's input; changed the name; moved node start.")
    assert api.ok("GET", f"{workflow}/diff?from_version=2&to_version=1")["details"][0]["new"] == "Loan"
    assert len(api.ok("GET", f"{workflow}/diff?to_version=1")["nodes"]["added"]) == 5
    api.refused(404, "version_not_found", "GET", f"{workflow}/diff?from_version=3")


def test_an_edge_has_its_own_history_and_only_its_changes_write_rows(installation, api):
    nodes, odd = [node(f"n{n}") for n in range(50)], {"id": "a/b?", "source": "n0", "target": "n9"}
    rest = chain(*(each["id"] for each in nodes))
    workflow = api.create(canvas(nodes, [odd, *rest]))
    for body in (
        {"name": "Unrelated"},
        {"edges": [odd | {"relation_label": "Mine"}, *rest]},
        {"edges": rest},
    ):
        api.ok("PUT", workflow, body)
    api.ok("POST", f"{workflow}/restore", {"version": 1})
    history = api.ok("GET", f"{workflow}/relations/a%2Fb%3F/versions")["versions"]
    assert [(entry["version_num"], entry["workflow_version"], entry["operation"]) for entry in history] == [
        (1, 1, "CREATE"),
        (2, 3, "UPDATE"),
        (3, 4, "DELETE"),
        (4, 5, "CREATE"),
    ]
    assert history[1]["fields_changed"] == ["relation_label"]
    query = "SELECT count(*) FROM authoring.relation_changes WHERE workflow_id = $1 AND workflow_version > 1"
    assert installation.sql(query, workflow.split("/")[2]) == [(3,)]
    removal = api.ok(
        "POST", f"{workflow}/relations/diff", {"edge_id": "a/b?", "from_version": 2, "to_version": 3}
    )
    assert removal["diff"]["removed_fields"]["relation_label"] == "Mine"
    api.refused(404, "edge_not_found", "GET", f"{workflow}/relations/none/versions")


def test_what_was_live_at_any_time_has_an_answer(installation, api):
    workflow = api.create(loan())
    api.ok("PUT", workflow, loan(0.01))
    runner = installation.client(api.ok("POST", "/keys", {"name": "app", "role": "runner"})["api_key"])
    runner.refused(403, "not_published", "POST", f"{workflow}/runs", {"inputs": GOOD})
    api.refused(404, "version_not_found", "GET", f"{workflow}?published=true")
    api.refused(422, "invalid_request", "POST", f"{workflow}/publish", {})

    published = [
        api.ok("POST", f"{workflow}/publish", {"version": version, "force": True}) for version in (2, 2, 1)
    ]
    assert api.ok("GET", f"{workflow}/publications")["items"] == published[1:]
    for entry in published:
        then = api.ok("GET", workflow, params={"published": True, "as_of": entry["published_at"]})
        assert then["version"] == entry["version"]
    assert (runner.run(workflow, GOOD)["version"], api.ok("GET", workflow)["version"]) == (1, 2)
    runner.refused(403, "not_published", "POST", f"{workflow}/runs", {"inputs": GOOD, "version": 2})


def test_published_behaviour_changes_only_by_publishing(api):
    def forward(callee):
        return canvas([call("inner", callee), end(n=path("nodes.inner.n"))])

    def publish(name):
        return api.ok("POST", f"/workflows/{name}/publish", {"version": 1})["pins"]["workflows"]

    for name, document in (
        ("leaf", canvas([end(n=value(1))])),
        ("middle", forward("leaf")),
        ("top", forward("middle")),
    ):
        api.ok("PUT", f"/workflows/{name}", document)
    assert publish("top") == {"middle": 1, "leaf": 1}
    publish("middle")
    api.ok("PUT", "/workflows/leaf", canvas([end(n=value(2))]))
    assert publish("top")["leaf"] == 1  # as the published middle has it
    publish("middle")
    assert api.run("/workflows/top")["output"] == {"n": 1}
    publish("top")
    api.ok("DELETE", "/workflows/leaf?force=true")
    assert api.run("/workflows/top")["output"] == {"n": 2}


def test_sub_workflows_that_were_published_with_different_pins_each_keep_their_own(api):
    def release(name, document):
        version = api.ok("PUT", f"/workflows/{name}", document)["version"]
        return api.ok("POST", f"/workflows/{name}/publish", {"version": version})["pins"]

    for number, name in enumerate("ab", 1):
        release("rate", canvas([end(**{name: value(number)})]))
        release(name, canvas([call("inner", "rate"), end(n=path(f"nodes.inner.{name}"))]))
    release("rate", canvas([end(n=value(3))]))
    names = ("a", "b", "rate")
    pins = release(
        "top",
        canvas([*(call(name, name) for name in names), end(**{n: path(f"nodes.{n}.n") for n in names})]),
    )
    assert (pins["workflows"]["rate"], pins["within"]["a"]["workflows"]) == (3, {"rate": 1})
    release("outer", canvas([call("inner", "top"), end(all=path("nodes.inner"))]))
    assert api.run("/workflows/outer")["output"] == {"all": {"a": 1, "b": 2, "rate": 3}}


def test_nothing_invalid_is_published_however_far_down_it_is(api):
    api.ok("PUT", "/workflows/child", canvas([node("a", "nonsense")]))
    workflow = api.create(canvas([call("inner", "child")]))
    problem = api.refused(422, "invalid_workflow", "POST", f"{workflow}/publish", {"version": 1})
    assert problem["diagnostics"] == api.ok("POST", f"{workflow}/validate")["diagnostics"]
    assert [(found["code"], found["node_id"]) for found in problem["diagnostics"]] == [
        ("invalid_sub_workflow", "inner")
    ]


def test_an_archived_workflow_is_out_of_use_but_loses_nothing(api):
    workflow = api.create(loan())
    run = api.run(workflow, GOOD)
    api.await_index()
    assert api.ok("DELETE", workflow)["archived_by"] == "key:admin"
    assert (
        api.ok("GET", "/workflows")["items"]
        == api.ok("POST", "/query", {"query": "debt ratio"})["results"]
        == []
    )
    for method, route, body in (("PUT", "", {}), ("POST", "/runs", {}), ("POST", "/publish", {"version": 1})):
        api.refused(409, "workflow_archived", method, workflow + route, body)
    assert len(api.ok("GET", "/workflows?archived=true")["items"]) == len(changes(api, workflow)) == 1
    assert api.ok("GET", f"/runs/{run['id']}") == run
    api.ok("POST", f"{workflow}/unarchive")
    assert api.run(workflow, GOOD)["status"] == "succeeded"


def events_of(response):
    """Each event as its fields, the opening comment included."""
    fields = {}
    for line in response.iter_lines():
        if line:
            fields.update([line.split(": ", 1)])
        elif fields != {"": "ping"}:
            yield fields
            fields = {}


def test_changes_arrive_live_and_a_reconnecting_client_misses_none(api):
    workflow = api.create(loan())
    with api.stream("GET", f"{workflow}/events") as response:
        events = events_of(response)
        assert next(events)["id"] == "1"
        api.ok("PUT", workflow, loan(1) | {"change_reason": "Looser\nlimit"})
        event = next(events)
        assert (event["event"], event["id"], json.loads(event["data"])["reason"]) == (
            "version",
            "2",
            "Looser\nlimit",
        )
    api.ok("PUT", workflow, loan(2))
    api.ok("POST", f"{workflow}/publish", {"version": 3})
    with api.stream("GET", f"{workflow}/events", headers={"Last-Event-ID": "2"}) as response:
        events = events_of(response)
        next(events)
        assert [
            (event["event"], json.loads(event["data"])["version"]) for event in (next(events), next(events))
        ] == [
            ("version", 3),
            ("published", 3),
        ]
