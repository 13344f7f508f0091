import json

import pytest

from tests.canvases import START, call, canvas, end, fields, loan, path, pause, post, value
from tests.installation import eventually


def two_versions(api, first, second):
    workflow = api.create(first)
    api.ok("POST", f"{workflow}/publish", {"version": 1})
    api.ok("PUT", workflow, second)
    return workflow


@pytest.fixture
def workflow(api):
    """Version 2 declines a debt from 30 to 39, which version 1 approves."""
    return two_versions(api, loan(), loan(0.3))


def publish(api, workflow, **options):
    return api.ok("POST", f"{workflow}/publish", {"version": 2, **options})


def decide(api, workflow, debts, prefix="case"):
    runs = [
        {"inputs": {"income": 100, "debt": debt}, "reference": f"{prefix}-{n}"}
        for n, debt in enumerate(debts)
    ]
    return api.ok("POST", f"{workflow}/runs/batch", {"runs": runs})["items"]


def settled(api, workflow, pending=0):
    return eventually(lambda: (found := api.ok("GET", f"{workflow}/rollout"))["pending"] == pending and found)


def counts(report):
    return [report[name] for name in ("compared", "unchanged", "changed", "undetermined")]


def test_a_shadow_answers_nothing_and_shows_what_it_would_change(installation, api, workflow):
    assert publish(api, workflow, shadow=True)["version"] == 1
    runs = decide(api, workflow, [10, 35, 50])
    assert [run["output"]["result"] for run in runs] == ["approve", "approve", "decline"]
    assert api.run(workflow, {"income": 0, "debt": 1})["status"] == "failed"
    api.run(workflow, {"income": 100, "debt": 35}, dry_run=True)
    api.run(workflow, {"income": 100, "debt": 35}, version=2)
    runner = installation.client(api.ok("POST", "/keys", {"name": "app", "role": "runner"})["api_key"])
    runner.refused(403, "not_published", "POST", f"{workflow}/runs", {"version": 2})

    report = settled(api, workflow)
    assert counts(report) == [4, 3, 1, 0]
    assert report["candidate"] == {"version": 2, "runs": 4, "outcomes": {"ok": 3}, "failures": 1}
    [changed] = report["runs"]
    assert (changed["reference"], changed["node_id"]) == ("case-1", "low")
    assert (changed["old_output"], changed["new_output"]) == ({"result": "approve"}, {"result": "decline"})
    api.ok("DELETE", f"/runs/{changed['run_id']}")
    assert counts(after := settled(api, workflow)) == [3, 3, 0, 0]
    assert after["runs"] == []


def test_a_shadow_calls_nothing_and_waits_for_the_run_to_end(api, outside):
    def asking(url):
        return canvas([START, pause("ask"), post("call", url), end()])

    workflow = two_versions(api, asking(f"{outside.url}/old"), asking(f"{outside.url}/new"))
    publish(api, workflow, shadow=True)
    run, cancelled = api.run(workflow), api.run(workflow)
    api.ok("POST", f"/runs/{cancelled['id']}/cancel")
    assert counts(settled(api, workflow, pending=1)) == [0, 0, 0, 0]
    api.ok(
        "POST", f"/runs/{run['id']}/answers", {"waiting_id": run["waiting"][0]["id"], "outcome": "approved"}
    )
    assert counts(settled(api, workflow)) == [1, 0, 0, 1]
    assert outside.count("/old", "/new") == [1, 0]


def test_a_canary_keeps_its_references_as_its_share_grows(installation, api, workflow):
    runner = installation.client(api.ok("POST", "/keys", {"name": "app", "role": "runner"})["api_key"])
    publish(api, workflow, share=0.2)
    few = [run["version"] for run in decide(runner, workflow, [35] * 300)]
    assert 25 < few.count(2) < 100
    alone = [runner.run(workflow, {"income": 100, "debt": 35}, reference=f"case-{n}") for n in range(10)]
    assert [run["version"] for run in alone] == few[:10]
    report = settled(api, workflow)
    assert counts(report) == [310, 0, 310, 0]
    assert report["candidate"]["runs"] == (few + few[:10]).count(2) == 310 - report["live"]["runs"]
    assert {(run["old_output"]["result"], run["new_output"]["result"]) for run in report["runs"]} == {
        ("approve", "decline")
    }

    publish(api, workflow, share=0.7)
    many = [run["version"] for run in decide(runner, workflow, [35] * 300)]
    assert many.count(2) > 160
    assert all(later >= earlier for earlier, later in zip(few, many, strict=True))
    api.ok("POST", f"{workflow}/withdraw")
    assert {runner.run(workflow, {"income": 100, "debt": 35})["version"] for _ in range(5)} == {1}


def test_as_of_tells_what_was_live_and_what_was_on_trial(api, workflow):
    shadow = publish(api, workflow, shadow=True)["rollout"]
    assert publish(api, workflow, shadow=True)["rollout"] == shadow
    canary = publish(api, workflow, share=0.1)["rollout"]
    promoted = api.ok("POST", f"{workflow}/promote", {"version": 2})
    back = api.ok("POST", f"{workflow}/publish", {"version": 1})

    def at(moment):
        found = api.ok("GET", workflow, params={"published": True, "as_of": moment})
        return found["version"], found.get("rollout", {}).get("share")

    moments = shadow["started_at"], canary["started_at"], promoted["published_at"], back["published_at"]
    assert list(map(at, moments)) == [(1, 0), (1, 0.1), (2, None), (1, None)]
    assert [each["ended_as"] for each in api.ok("GET", f"{workflow}/rollouts")["items"]] == [
        "adjusted",
        "promoted",
    ]
    assert [each["version"] for each in api.ok("GET", f"{workflow}/publications")["items"]] == [1, 2, 1]


def test_what_is_promoted_is_what_was_tried(api):
    callee = api.create(canvas([START, end(n=value(1))]))
    calling = canvas([START, call("sub", callee.split("/")[-1]), end(n=path("nodes.sub.n"))])
    workflow = two_versions(api, canvas([START, end(n=value(0))]), calling)
    publish(api, workflow, share=0.999999)
    api.ok("PUT", callee, canvas([START, end(n=value(2))]))
    assert api.run(workflow)["output"] == {"n": 1}
    api.ok("POST", f"{workflow}/promote")
    assert api.run(workflow)["output"] == {"n": 1}


def test_a_trial_passes_the_gate_and_so_does_its_promotion(api, workflow):
    case = {
        "name": "35 is fine",
        "inputs": {"income": 100, "debt": 35},
        "expect": {"output": {"result": "approve"}},
    }
    publish(api, workflow, shadow=True)
    api.ok("PUT", f"{workflow}/checks", {"cases": [case]})
    api.refused(422, "checks_failed", "POST", f"{workflow}/promote")
    for trial in ({"shadow": True}, {"share": 0.1}):
        api.refused(422, "checks_failed", "POST", f"{workflow}/publish", {"version": 2, **trial})


def test_mistakes_are_refused_and_a_publication_ends_the_trial(api, workflow):
    there = f"{workflow}/publish"
    api.refused(
        409, "nothing_published", "POST", f"{api.create(loan())}/publish", {"version": 1, "shadow": True}
    )
    api.refused(404, "rollout_not_found", "GET", f"{workflow}/rollout")
    api.refused(409, "no_rollout", "POST", f"{workflow}/promote")
    api.refused(409, "already_live", "POST", there, {"version": 1, "share": 0.5})
    for wrong in ({"share": 0}, {"share": 1}, {"share": 10}, {"share": 0.1, "shadow": True}):
        api.refused(422, "invalid_request", "POST", there, {"version": 2, **wrong})
    assert "0.1 for 10%" in api.post(there, json={"version": 2, "share": 10}).text
    api.ok("PUT", workflow, loan(0.2))
    for version, ended_as in ((1, "withdrawn"), (3, "superseded")):
        publish(api, workflow, share=0.5)
        api.refused(409, "rollout_conflict", "POST", there, {"version": 3, "shadow": True})
        api.refused(409, "rollout_conflict", "POST", f"{workflow}/withdraw", {"version": 3})
        api.ok("POST", there, {"version": version})
        assert api.ok("GET", f"{workflow}/rollout")["ended_as"] == ended_as
        assert {run["version"] for run in decide(api, workflow, [35] * 20)} == {version}


def test_a_viewer_gets_the_differences_masked(installation, api):
    schema = fields(ssn={"type": "string", "x-sensitive": True})
    versions = (canvas([START, end(a=each)], input=schema) for each in (value(1), path("input.ssn")))
    publish(api, workflow := two_versions(api, *versions), shadow=True)
    api.run(workflow, {"ssn": "900-1"})
    viewer = installation.client(api.ok("POST", "/keys", {"name": "onlooker", "role": "viewer"})["api_key"])
    assert [settled(each, workflow)["runs"][0]["new_output"]["a"] for each in (api, viewer)] == [
        "900-1",
        "[masked]",
    ]


@pytest.mark.slow
def test_the_commands(installation, api, workflow):
    def said(command, *arguments):
        done = installation.command(command, workflow.split("/")[-1], *arguments, EDGEWISE_API_KEY=api.key)
        assert done.returncode == 0, done.stderr
        return " ".join(done.stdout.split())

    assert "is a shadow, beside version 1" in said("publish", 2, "--shadow")
    decide(api, workflow, [10, 35])
    settled(api, workflow)
    assert "Compared: 2. Changed: 1." in said("rollout")
    assert "until it was withdrawn" in said("withdraw")
    assert "a canary for 10% of the runs" in said("publish", 2, "--share", "0.1")
    assert "a canary for 10% of the runs" in said("show", "--published")
    assert "was a shadow, beside version 1" in said("log")
    assert json.loads(said("promote", "--json"))["version"] == 2
