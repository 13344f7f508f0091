"""Publishing drops nothing by accident, and what has checks runs for others only once it has passed them."""

import pytest

from tests.canvases import call, canvas, end, loan, node, path, value

CASE = {"name": "Half", "inputs": {"income": 100, "debt": 50}, "expect": {"output": {"result": "decline"}}}
RULE = {"name": "Checked", "node_id": "approve", "requires": {"node_id": "low", "outcome": "yes"}}


def rate(amount):
    return canvas([end(rate=value(amount))])


def calling(child, description=""):
    return canvas([call("ask", child), end(rate=path("nodes.ask.rate"))]) | {"description": description}


def publish(api, workflow, version, **options):
    return api.ok("POST", f"{workflow}/publish", {"version": version, **options})


def save_and_publish(api, name, document):
    return publish(api, f"/workflows/{name}", api.ok("PUT", f"/workflows/{name}", document)["version"])


@pytest.fixture
def editor(api, installation):
    with installation.client(api.ok("POST", "/keys", {"name": "ed", "role": "editor"})["api_key"]) as client:
        yield client


@pytest.fixture
def parent(api):
    """Its version 1 was live with the rate 5, and version 2 is live with 99."""
    for amount in (5, 99):
        save_and_publish(api, "child", rate(amount))
        save_and_publish(api, "parent", calling("child", f"At {amount}"))
    return "/workflows/parent"


def test_a_rollback_brings_back_the_pins_and_keeps_them_until_they_are_renewed(api, parent):
    assert api.run(parent)["output"] == {"rate": 99}
    assert api.ok("POST", f"{parent}/backtests", {"version": 1})["runs"][0]["new_output"] == {"rate": 5}
    back = publish(api, parent, 1)
    assert (back["pins"]["workflows"], back["restored_from"]) == ({"child": 1}, 1)
    assert publish(api, parent, 1) == back
    assert api.run(parent)["output"] == {"rate": 5}

    assert publish(api, parent, 1, renew_pins=True)["restored_from"] is None
    assert api.run(parent)["output"] == {"rate": 99}
    save_and_publish(api, "child", rate(7))
    assert publish(api, parent, 2)["pins"]["workflows"] == {"child": 2}


def test_a_rollback_is_checked_with_the_pins_that_it_brings_back(api, parent):
    rule = {"name": "Low", "always": {"left": path("output.rate"), "op": "lt", "right": value(10)}}
    case = {"name": "Five", "expect": {"output": {"rate": 5}}}
    api.ok("PUT", f"{parent}/checks", {"rules": [rule], "cases": [case]})
    renewing = {"version": 1, "renew_pins": True}
    report = api.refused(422, "checks_failed", "POST", f"{parent}/publish", renewing)["report"]
    assert report["rules"][0]["verdict"] == "broken"
    assert not report["cases"][0]["passed"]
    publish(api, parent, 1)
    report = api.refused(422, "checks_failed", "POST", f"{parent}/publish", renewing)["report"]
    assert report["rules"][0]["verdict"] == "broken"


def test_a_draft_does_not_drop_a_later_hot_fix(api):
    workflow = api.create(loan(0.4))
    publish(api, workflow, 1)
    api.ok("PUT", workflow, loan(0.5))
    api.ok("PUT", workflow, loan(0.3))
    publish(api, workflow, 3)
    dropped = api.refused(409, "drops_live_changes", "POST", f"{workflow}/publish", {"version": 2})["diff"]
    [change] = dropped["nodes"]["modified"][0]["changes"]
    assert (change["old"], change["new"]) == (0.5, 0.3)
    assert api.ok("POST", f"{workflow}/check", {"version": 2})["lacks"] == dropped
    assert api.ok("GET", workflow)["published_version"] == 3
    assert publish(api, workflow, 2, force=True)["version"] == 2


def test_a_restored_draft_lacks_the_fix_until_it_is_made_there_too(api):
    def restore(version):
        return api.ok("POST", f"{workflow}/restore", {"version": version})["version"]

    workflow, feature = api.create(loan(0.4)), {"description": "A new feature"}
    publish(api, workflow, 1)
    api.ok("PUT", workflow, loan(0.4) | feature)
    restore(1)
    publish(api, workflow, api.ok("PUT", workflow, loan(0.3))["version"])
    problem = api.refused(409, "drops_live_changes", "POST", f"{workflow}/publish", {"version": restore(2)})
    dropped = problem["diff"]
    assert ([each["id"] for each in dropped["nodes"]["modified"]], dropped["details"]) == (["low"], [])
    publish(api, workflow, api.ok("PUT", workflow, loan(0.3) | feature)["version"])
    assert publish(api, workflow, restore(1))["version"] == 7


def test_a_publication_can_name_the_one_that_it_replaces(api):
    workflow = api.create(loan())
    api.refused(409, "publication_conflict", "POST", f"{workflow}/publish", {"version": 1, "replaces": 1})
    first = publish(api, workflow, 1, replaces=0)
    api.ok("PUT", workflow, loan(0.3))
    late = api.refused(
        409, "publication_conflict", "POST", f"{workflow}/publish", {"version": 2, "replaces": 0}
    )
    assert late["live"] == first
    assert publish(api, workflow, 2, replaces=1)["number"] == 2


def test_only_an_admin_takes_away_a_check_that_guards_the_live_version(api, editor):
    workflow = api.create(loan())
    checks = f"{workflow}/checks"
    editor.ok("PUT", checks, {"cases": [CASE | {"name": "Early"}]})
    editor.ok("PUT", checks, {"cases": [CASE]})
    publish(editor, workflow, 1)
    failing = CASE | {"name": "Mistaken", "expect": {"output": {"result": "approve"}}}
    future = RULE | {"name": "Future", "node_id": "pay"}
    editor.ok("PUT", checks, {"rules": [RULE, future], "cases": [failing, CASE]})
    respelled = CASE | {"inputs": {"debt": 50.0, "income": 100}}
    editor.ok("PUT", checks, {"rules": [RULE], "cases": [respelled]})

    for weaker, guarding in (
        ({"rules": [RULE]}, "Half"),
        ({"rules": [RULE], "cases": [CASE | {"expect": {}}]}, "Half"),
        ({"cases": [CASE]}, "Checked"),
    ):
        assert editor.refused(403, "guards_live_version", "PUT", checks, weaker)["checks"] == [guarding]
    api.ok("PUT", checks, {})

    def names(listed):
        return [each["name"] for each in listed["rules"] + listed["cases"]]

    history = editor.ok("GET", f"{checks}/history")["items"]
    assert [(each["changed_by"], names(each["added"]), names(each["removed"])) for each in history] == [
        ("key:ed", ["Early"], []),
        ("key:ed", ["Half"], ["Early"]),
        ("key:ed", ["Checked", "Future", "Mistaken"], []),
        ("key:ed", [], ["Future", "Mistaken"]),
        ("key:admin", [], ["Checked", "Half"]),
    ]


@pytest.mark.parametrize(
    "rule",
    [
        RULE | {"requires": {"node_id": "low", "outcome": "Yes"}},
        {"name": "r", "always": {"left": path("outcome"), "op": "neq", "right": value("Ok")}},
        {"name": "r", "always": {"left": path("input.dept"), "op": "gt", "right": value(0)}},
    ],
)
def test_a_mistyped_rule_is_not_kept(api, rule):
    checks = f"{api.create(loan())}/checks"
    problem = api.refused(422, "invalid_request", "PUT", checks, {"rules": [RULE, rule]})
    assert [error["pointer"] for error in problem["errors"]] == ["/rules/1"]


def test_what_has_checks_runs_for_others_only_once_it_is_published(api):
    child, parent = "/workflows/child", "/workflows/parent"
    api.ok("PUT", child, rate(5))
    api.ok("PUT", "/workflows/middle", calling("child"))
    api.ok("PUT", parent, calling("middle"))
    hook = api.ok("POST", f"{child}/triggers", {"kind": "webhook", "wait": True})["path"]
    api.ok("PUT", f"{child}/checks", {"cases": [{"name": "Five", "expect": {"output": {"rate": 5}}}]})
    api.ok("PUT", child, rate(99))
    uses = [
        (hook, {}),
        (f"{parent}/runs", {}),
        (f"{parent}/publish", {"version": 1}),
        ("/trials", {"node": call("ask", "child")}),
    ]
    for route, body in uses:
        named = api.refused(409, "checks_not_passed", "POST", route, body).get("workflow_id")
        assert named == (None if route == hook else "child")
    assert not api.ok("POST", f"{parent}/check", {})["passed"]
    assert api.run(child)["output"] == api.run(parent, dry_run=True)["output"] == {"rate": 99}

    publish(api, child, 1)
    replies = [api.ok("POST", route, body) for route, body in uses]
    assert replies[0]["output"] == replies[1]["output"] == replies[3]["outputs"] == {"rate": 5}


def test_what_others_call_is_archived_only_by_force(api):
    api.ok("PUT", "/workflows/child", rate(5))
    save_and_publish(api, "live", calling("child"))
    for name, document in {
        "live": rate(1),
        "draft": calling("child"),
        "gone": calling("child"),
        "mentions": rate("child"),
    }.items():
        api.ok("PUT", f"/workflows/{name}", document)
    api.ok("DELETE", "/workflows/gone")
    assert api.refused(409, "in_use", "DELETE", "/workflows/child")["callers"] == ["draft", "live"]
    assert api.run("/workflows/draft")["output"] == {"rate": 5}
    assert api.ok("DELETE", "/workflows/child?force=true")["archived_at"]
    assert api.run("/workflows/live")["output"] == {"rate": 5}


def test_an_activity_in_use_is_retired_only_by_force(api):
    api.ok("PUT", "/catalog/activities/score", {"name": "Score"})
    api.ok("PUT", "/workflows/user", canvas([node("score", "score")]))
    assert api.refused(409, "in_use", "DELETE", "/catalog/activities/score")["callers"] == ["user"]
    api.ok("DELETE", "/catalog/activities/score?force=true")


def test_a_caller_does_not_fall_back_on_the_default_of_a_renamed_input(api):
    optional = {"type": "object", "properties": {"rate": {"type": "number", "default": 5}}}
    api.ok("PUT", "/workflows/child", canvas([end(rate=path("input.rate"))], input=optional))
    parent = api.create(canvas([call("ask", "child", rate=value(7)), end(rate=path("nodes.ask.rate"))]))
    assert api.run(parent)["output"] == {"rate": 7}
    renaming = {"op": "rename_variable", "name": "rate", "new_name": "percent"}
    api.ok("POST", "/workflows/child/edits", {"operations": [renaming]})
    for route, body in ((f"{parent}/runs", {}), (f"{parent}/publish", {"version": 1})):
        [found] = api.refused(422, "invalid_workflow", "POST", route, body)["diagnostics"]
        assert (found["code"], found["field"]) == ("unknown_input", "inputs.rate")


def test_an_agents_tool_really_runs_only_a_version_that_passes(api):
    api.ok("PUT", "/workflows/rate", rate(99))
    api.ok("PUT", "/workflows/rate/checks", {"cases": [{"name": "Five", "expect": {"output": {"rate": 5}}}]})
    asked = {"workflow_id": "rate", "dry_run": False}
    api.refused(422, "checks_failed", "POST", "/tools/execute_workflow", asked)
    assert api.ok("POST", "/tools/execute_workflow", asked | {"dry_run": True})["output"] == {"rate": 99}
    api.ok("PUT", "/workflows/rate", rate(5))
    assert api.ok("POST", "/tools/execute_workflow", asked)["output"] == {"rate": 5}


def test_what_was_published_before_a_rule_was_made_runs_and_can_be_gone_back_to(installation, api):
    def greeting(source):
        return canvas([node("t", "template", config={"source": source}), end(text=path("nodes.t.output"))])

    workflow = api.create(greeting("Hello{{ nobody }}"))
    assert api.post(f"{workflow}/publish", json={"version": 1}).json()["code"] == "invalid_workflow"
    api.ok("PUT", workflow, greeting("Hi"))
    api.ok("POST", f"{workflow}/publish", {"version": 2})
    for table, column in (("publications", "version"), ("workflows", "published_version")):
        change = f"UPDATE authoring.{table} SET {column} = 1 WHERE workflow_id = $1"
        installation.sql(change, workflow.rpartition("/")[2])

    assert api.run(workflow)["output"] == {"text": "Hello"}
    assert api.ok("POST", f"{workflow}/check", {"version": 2})["passed"]
    for version in (2, 1):
        api.ok("POST", f"{workflow}/publish", {"version": version})
    assert api.run(workflow)["output"] == {"text": "Hello"}
