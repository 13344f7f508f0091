"""With the policy on, only what someone else has approved goes live."""

from typing import NamedTuple

import pytest

from tests.api.test_branches import LIMIT, branch, edit, label
from tests.canvases import START, call, canvas, end, loan, path, value
from tests.installation import Api


class Team(NamedTuple):
    admin: Api
    author: Api
    reviewer: Api


@pytest.fixture(scope="module")
def team(installation):
    admin = installation.new_tenant()
    return Team(admin, *(installation.new_user(admin, name, "editor") for name in ("author", "reviewer")))


def guarded(team, document=None):
    workflow = team.admin.create(document or loan())
    team.admin.ok("POST", f"{workflow}/publish", {"version": 1})
    team.admin.ok("PUT", f"{workflow}/review-policy", {"require_approval": True})
    return workflow


def ask(api, workflow, on=None):
    opened = api.ok("POST", f"{workflow}/change-requests", {"title": "Stricter", "branch": on})
    return f"{workflow}/change-requests/{opened['number']}"


def brief(api, request):
    return api.ok("GET", request, params={"evidence": False})


def approval(api, request):
    return "PUT", f"{request}/approval", {"revision": brief(api, request)["revision"]}


def approve(api, request):
    api.ok(*approval(api, request))


def publishing(workflow, version, **options):
    return "POST", f"{workflow}/publish", {"version": version, **options}


def test_a_change_goes_from_a_branch_through_review_to_live_and_back(team):
    admin, author, reviewer = team
    workflow = guarded(team)
    for debt in (20, 35, 50):
        admin.run(workflow, {"income": 100, "debt": debt})
    branch(author, workflow, "stricter", loan(0.3))
    request = ask(author, workflow, "stricter")
    reviewer.ok("POST", f"{request}/comments", {"text": "Why 0.3?", "pointer": LIMIT})

    shown = reviewer.ok("GET", request)
    assert shown["diff"]["summary"] == "Changed node low (config)."
    assert (shown["authors"], shown["comments"][0]["created_by"]) == (["author"], "reviewer")
    evidence = shown["evidence"]
    assert (evidence["check"]["passed"], evidence["proof"]["comparison"]["verdict"]) == (True, "different")
    assert (evidence["backtest"]["total"], evidence["backtest"]["changed"]) == (3, 1)

    author.refused(403, "own_change", *approval(author, request))
    admin.refused(403, "not_a_person", *approval(admin, request))
    approve(reviewer, request)
    assert reviewer.ok("POST", f"{workflow}/merge", {"branch": "stricter"})["version"] == 2
    author.ok("DELETE", f"{workflow}/branches/stricter")
    edit(author, workflow, label("low", "Slipped in"))
    admin.refused(409, "approval_required", *publishing(workflow, 3, force=True))
    for version in (2, 1, 2):
        author.ok(*publishing(workflow, version))

    done = reviewer.ok("GET", request)
    assert (done["status"], done["is_approved"], done["evidence"]["proof"]) == (
        "published",
        True,
        evidence["proof"],
    )
    assert done["diff"]["summary"] == shown["diff"]["summary"]
    entries = admin.ok("GET", "/audit", params={"about": workflow.rpartition("/")[2]})["items"]
    recorded = {each["action"]: (each["user"], each["details"]) for each in entries}
    assert recorded["approve_change"] == ("reviewer", {"revision": shown["revision"]})
    assert recorded["set_review_policy"][1]["require_approval"] is True


@pytest.mark.parametrize("on", [None, "b"])
def test_a_later_edit_voids_the_approval_even_if_it_is_undone(team, on):
    _, author, reviewer = team
    workflow = guarded(team)
    branch(author, workflow, "b")
    address = f"{workflow}?branch={on or 'main'}"
    author.ok("PUT", address, loan(0.3))
    request = ask(author, workflow, on)
    reviewer.ok(*(earlier := approval(reviewer, request)))
    for limit in (0.9, 0.3):
        author.ok("PUT", address, loan(limit))
    assert [each["is_void"] for each in brief(author, request)["approvals"]] == [True]
    reviewer.refused(409, "revision_outdated", *earlier)
    latest = author.ok("POST", f"{workflow}/merge", {"branch": "b"})["version"]
    author.refused(409, "approval_required", *publishing(workflow, latest))
    approve(reviewer, request)
    reviewer.ok("DELETE", f"{request}/approval")
    author.refused(409, "approval_required", *publishing(workflow, latest))
    approve(reviewer, request)
    author.ok(*publishing(workflow, latest))


def test_what_the_main_line_gained_meanwhile_is_reviewed_too(team):
    _, author, reviewer = team
    workflow = guarded(team)
    branch(author, workflow, "b", loan(0.3))
    approve(reviewer, request := ask(author, workflow, "b"))
    edit(author, workflow, label("ratio", "Not reviewed"))
    reviewer.refused(409, "branch_behind", *approval(reviewer, request))
    author.ok("POST", f"{workflow}/merge", {"branch": "b"})
    author.refused(409, "approval_required", *publishing(workflow, 3))
    assert "Not reviewed" in brief(author, request)["diff"]["summary"]
    approve(reviewer, request)
    author.ok("DELETE", request)
    author.refused(409, "approval_required", *publishing(workflow, 3))


def test_authors_are_followed_through_merges_and_restores(team):
    admin, author, reviewer = team
    workflow = guarded(team)
    branch(reviewer, workflow, "b", loan(0.3))
    author.ok("POST", f"{workflow}/merge", {"branch": "b"})
    author.ok("POST", f"{workflow}/restore", {"version": 1})
    request = ask(admin, workflow)
    assert "reviewer" not in brief(author, request)["authors"]
    author.ok("POST", f"{workflow}/restore", {"version": 2})
    reviewer.refused(403, "own_change", *approval(reviewer, request))


def test_a_changed_sub_workflow_needs_approval_and_not_its_authors(team):
    admin, author, reviewer = team
    inner = admin.create(canvas([START, end(rate=value(1))]))
    calling = canvas([START, call("inner", inner.rpartition("/")[2]), end(rate=path("nodes.inner.rate"))])
    workflow = guarded(team, calling)
    author.ok("PUT", inner, canvas([START, end(rate=value(2))]))
    author.refused(409, "approval_required", *publishing(workflow, 1))
    request = ask(admin, workflow)
    author.refused(403, "own_change", *approval(author, request))
    approve(reviewer, request)
    author.ok("PUT", inner, canvas([START, end(rate=value(3))]))
    author.refused(409, "approval_required", *publishing(workflow, 1, renew_pins=True))
    approve(reviewer, request)
    author.ok(*publishing(workflow, 1))
    assert admin.run(workflow)["output"] == {"rate": 3}


def test_a_draft_that_needs_approval_serves_no_trigger_and_no_caller(team):
    admin, author, _ = team
    workflow = author.create(canvas([START, end()]))
    admin.ok("PUT", f"{workflow}/review-policy", {"require_approval": True})
    caller = author.create(canvas([START, call("inner", workflow.rpartition("/")[2]), end()]))
    author.refused(409, "checks_not_passed", *publishing(caller, 1))
    hook = author.ok("POST", f"{workflow}/triggers", {"kind": "webhook"})
    author.refused(409, "checks_not_passed", "POST", hook["path"], {})


def test_a_shadow_and_a_canary_need_the_approval_too(team):
    _, author, reviewer = team
    workflow = guarded(team)
    author.ok("PUT", workflow, loan(0.3))
    request = ask(author, workflow)
    author.refused(409, "approval_required", *publishing(workflow, 2, shadow=True))
    author.refused(409, "approval_required", *publishing(workflow, 2, share=0.1))
    approve(reviewer, request)
    author.ok(*publishing(workflow, 2, shadow=True))
    assert brief(author, request)["status"] == "open"
    author.ok(*publishing(workflow, 2, share=0.1))
    author.ok("PUT", workflow, loan(0.9))
    assert author.ok("POST", f"{workflow}/promote", {})["version"] == 2


@pytest.mark.parametrize("ending", [("withdraw", {}), ("publish", {"version": 1})])
def test_the_approval_of_a_canary_that_was_withdrawn_can_be_taken_back(team, ending):
    _, author, reviewer = team
    workflow = guarded(team)
    author.ok("PUT", workflow, loan(0.3))
    approve(reviewer, request := ask(author, workflow))
    author.ok(*publishing(workflow, 2, share=0.1))
    author.ok("POST", f"{workflow}/{ending[0]}", ending[1])
    assert [brief(author, request)[each] for each in ("status", "is_approved")] == ["merged", True]
    reviewer.ok("DELETE", f"{request}/approval")
    author.refused(409, "approval_required", *publishing(workflow, 2))


def test_a_check_says_what_would_go_live_and_publishing_can_be_held_to_it(team):
    child = team.author.create(canvas([end()]))
    child_id = child.rpartition("/")[2]
    workflow = guarded(team, canvas([call("ask", child_id)]))
    assert not team.author.ok("POST", f"{workflow}/check", {})["needs_approval"]
    team.author.ok("PUT", child, {"name": "Second"})
    report = team.author.ok("POST", f"{workflow}/check", {})
    assert (report["needs_approval"], report["pins"]["workflows"]) == (True, {child_id: 2})
    team.author.ok("PUT", child, {"name": "Third"})
    team.author.refused(409, "pins_changed", *publishing(workflow, 1, pins=report["pins"]))
