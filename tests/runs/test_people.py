from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.canvases import (
    START,
    call,
    canvas,
    chain,
    each_of,
    end,
    fields,
    inside,
    node,
    on,
    path,
    pause,
    state,
    value,
)
from tests.installation import eventually
from tests.runs.support import answer, calls, run_of

FORM = {
    "type": "object",
    "properties": {
        "amount": {"type": "number", "minimum": 0},
        "currency": {"type": "string", "default": "EUR"},
    },
    "required": ["amount"],
}


def test_an_approval_is_shown_answered_and_recorded(api):
    inputs = {"prompt": {"template": "Lend {{ input.n }}?"}, "details": path("input.n")}
    nodes = [node("ask", "pause", inputs=inputs), end(said=path("nodes.ask"))]
    response = api.post(
        f"{api.create(canvas(nodes, input=fields(n='number')))}/runs", json={"inputs": {"n": 5}}
    )
    run = response.json()
    [wait] = run["waiting"]
    assert (response.status_code, run["status"], api.ok("GET", "/waits")["items"]) == (202, "waiting", [wait])
    assert (wait["prompt"], wait["details"], wait["outcomes"]) == ("Lend 5?", 5, ["approved", "rejected"])

    done = answer(api, wait, values={"comment": "fine"}, wait=True)
    assert done["output"] == {"said": {"comment": "fine", "answered_by": "key:admin"}}
    assert (api.steps(run)[0]["answered_by"], api.ok("GET", "/waits")["items"]) == ("key:admin", [])


@pytest.mark.parametrize(
    ("body", "code", "pointer"),
    [
        ({"values": {}}, "invalid_values", "/values/amount"),
        ({"values": {"amount": "5"}}, "invalid_values", "/values/amount"),
        ({"values": {"amount": 5, "answered_by": "someone else"}}, "invalid_values", "/values/answered_by"),
        ({"values": {"amount": 5}, "outcome": "timed_out"}, "invalid_request", "/outcome"),
    ],
)
def test_a_form_takes_only_what_fits_it_and_stays_open(api, body, code, pointer):
    run = run_of(api, [pause("ask", mode="variables", form=FORM), end(got=path("nodes.ask"))])
    [wait] = run["waiting"]
    problem = api.refused(422, code, "POST", f"/runs/{run['id']}/answers", {"waiting_id": wait["id"], **body})
    assert problem["errors"][0]["pointer"] == pointer
    got = answer(api, wait, None, values={"amount": 5.0}, wait=True)["output"]["got"]
    assert repr((got["amount"], got["currency"])) == "(5.0, 'EUR')"


def test_a_rejection_never_slips_through(api, outside):
    nodes, edges = [pause("ask", form=FORM), *calls(outside, "pay", "decline")], chain("ask", "pay")
    unhandled = run_of(api, nodes[:2], edges)
    assert answer(api, unhandled["waiting"][0], "rejected", wait=True)["error"]["code"] == "rejected"
    handled = run_of(api, nodes, edges + on("ask", rejected="decline"))
    assert answer(api, handled["waiting"][0], "rejected", wait=True)["status"] == "succeeded"
    assert outside.count("/pay", "/decline") == [0, 1]


def test_a_deadline_answers_timed_out(api, outside):
    nodes, edges = (
        [pause("ask") | {"timeout_seconds": 0.2}, *calls(outside, "pay", "chase")],
        chain("ask", "pay"),
    )
    unhandled, handled = (
        run_of(api, nodes[:2], edges),
        run_of(api, nodes, edges + on("ask", timed_out="chase")),
    )
    assert (api.await_run(unhandled)["error"]["code"], api.await_run(handled)["status"]) == (
        "timed_out",
        "succeeded",
    )
    assert outside.count("/pay", "/chase") == [0, 1]
    [wait] = [event["wait"] for event in api.events(handled) if event["type"] == "waiting"]
    late = {"waiting_id": wait["id"], "outcome": "approved"}
    api.refused(409, "wait_closed", "POST", f"/runs/{handled['id']}/answers", late)


def test_only_a_named_approver_may_answer(installation, api):
    key = api.ok("POST", "/keys", {"name": "legal", "role": "runner"})["api_key"]
    legal, stranger = installation.client(key), installation.new_tenant()
    run = run_of(api, [pause("ask", approvers=["key:legal"])])
    body = {"waiting_id": run["waiting"][0]["id"], "outcome": "approved"}
    api.refused(403, "not_an_approver", "POST", f"/runs/{run['id']}/answers", body)
    stranger.refused(404, "wait_not_found", "POST", f"/runs/{run_of(stranger, [end()])['id']}/answers", body)
    assert [len(who.ok("GET", "/waits?mine=true")["items"]) for who in (api, legal, stranger)] == [0, 1, 0]
    assert answer(legal, run["waiting"][0], wait=True)["status"] == "succeeded"


def test_simultaneous_answers_all_count_and_the_run_goes_on_once(api, outside):
    names = [f"ask{number}" for number in range(5)]
    nodes = [START, *map(pause, names), calls(outside, "pay")[0] | {"join": "all"}]
    workflow = api.create(canvas(nodes, [edge for name in names for edge in chain("start", name, "pay")]))
    runs = [api.run(workflow) for _ in range(4)]

    def send(wait):
        body = {"waiting_id": wait["id"], "outcome": "approved"}
        return api.post(f"/runs/{wait['run_id']}/answers", json=body).status_code

    with ThreadPoolExecutor(10) as pool:
        replies = list(pool.map(send, [wait for run in runs for wait in run["waiting"] * 2]))
    assert sorted(replies) == [200] * 20 + [409] * 20
    assert ([api.await_run(run)["status"] for run in runs], outside.count("/pay")) == (["succeeded"] * 4, [4])


def test_an_answer_takes_effect_while_another_branch_is_busy(api, outside):
    gate = outside.hold("/slow")
    run = run_of(api, [pause("ask"), *calls(outside, "slow", "pay")], chain("ask", "pay"), wait=False)
    [wait] = eventually(lambda: api.ok("GET", f"/runs/{run['id']}")["waiting"])
    assert answer(api, wait)["status"] == "running"
    eventually(lambda: outside.calls["/pay"])
    gate.set()
    assert api.await_run(run)["status"] == "succeeded"


def test_a_waiting_run_holds_nothing_in_the_engine(installation, api):
    run = run_of(api, [pause("ask") | {"timeout_seconds": 1e300}, end(n=value(1))])
    driver = "SELECT executor_id, is_active FROM executor.runs WHERE id = $1"
    assert installation.sql(driver, run["id"]) == [(None, False)]
    assert answer(api, run["waiting"][0], wait=True)["output"] == {"n": 1}


@pytest.mark.parametrize(
    "config", [{"mode": "variables"}, {"form": {"type": 5}}, {"form": fields(error={})}, {"notify_url": "x"}]
)
def test_a_mistaken_pause_is_found_on_save(api, config):
    saved = api.ok("POST", "/workflows", canvas([pause("ask", **config)]))
    assert [found["code"] for found in saved["diagnostics"]] == ["invalid_config"]


def test_a_conversation_goes_on_from_its_last_successful_run(api):
    said = {"default": [], "reducer": "append"}
    nodes = [
        node("note", writes={"state.all": path("input.x"), "state.now": path("input.x")}),
        pause("ask"),
        end(all=path("state.all"), now=path("state.now")),
    ]
    workflow = api.create(
        canvas(nodes, input=fields(x="string"), state=state(all=said | {"scope": "conversation"}, now=said))
    )

    def say(text, name, outcome="approved"):
        return answer(
            api, api.run(workflow, {"x": text}, conversation_id=name)["waiting"][0], outcome, wait=True
        )

    say("a", "ours"), say("lost", "ours", "rejected"), say("other", "theirs")
    assert api.run(workflow, {"x": "dry"}, conversation_id="ours", dry_run=True)["output"]["all"] == [
        "a",
        "dry",
    ]
    second = say("b", "ours")
    assert second["output"] == {"all": ["a", "b"], "now": ["b"]}
    assert api.ok("GET", f"{workflow}/conversations/ours")["state"] == {"all": ["a", "b"]}
    api.ok("DELETE", f"{workflow}/conversations/ours")
    assert (say("c", "ours")["output"]["all"], api.steps(second)[-1]["outputs"]) == (["c"], second["output"])


@pytest.mark.parametrize("place", ["beside", "sub-workflow", "iteration"])
def test_nothing_that_catches_failures_catches_a_rejection(api, outside, place):
    api.ok("PUT", "/workflows/child", canvas([pause("ask")]))
    asking = {
        "beside": [pause("first")],
        "sub-workflow": [call("first", "child")],
        "iteration": [each_of("first", value([1]), on_error="skip"), *inside("first", pause("ask"))],
    }[place]
    run = run_of(api, [*asking, *calls(outside, "pay")], chain("first", "pay") + on("first", error="pay"))
    error = answer(api, run["waiting"][0], "rejected", wait=True)["error"]
    assert (error["code"], error["node_id"], outside.count("/pay")) == ("rejected", "first", [0])


def test_whoever_started_or_retried_a_run_cannot_approve_it(installation, api):
    ada, bob, cy = (installation.new_user(api, name, "editor") for name in ("ada", "bob", "cy"))
    first = run_of(ada, [pause("ask")])
    assert [len(who.ok("GET", "/waits?mine=true")["items"]) for who in (ada, bob)] == [0, 1]
    approval = {"waiting_id": first["waiting"][0]["id"], "outcome": "approved"}
    ada.refused(403, "own_run", "POST", f"/runs/{first['id']}/answers", approval)
    assert answer(ada, first["waiting"][0], "rejected", wait=True)["status"] == "failed"

    [wait] = bob.ok("POST", f"/runs/{first['id']}/retry", {"wait": True})["waiting"]
    assert wait["starters"] == ["ada", "bob"]
    for who in (ada, bob):
        who.refused(
            403, "own_run", "POST", f"/runs/{wait['run_id']}/answers", approval | {"waiting_id": wait["id"]}
        )
    assert answer(cy, wait, wait=True)["status"] == "succeeded"


def test_a_starter_may_approve_if_named_and_may_fill_in_a_form(installation, api):
    ada = installation.new_user(api, "ada", "editor")
    named = run_of(ada, [pause("ask", approvers=["ada"])])
    assert answer(ada, named["waiting"][0], wait=True)["status"] == "succeeded"
    form = run_of(ada, [pause("ask", mode="variables", form=fields(x="number"))])
    assert answer(ada, form["waiting"][0], "submitted", values={"x": 1}, wait=True)["status"] == "succeeded"


def test_a_user_made_again_is_not_asked_what_the_earlier_one_was(installation, api):
    run = run_of(api, [pause("ask", approvers=["ada"])])
    assert (
        installation.new_user(api, "ada", "runner").ok("GET", "/waits?mine=true")["items"] == run["waiting"]
    )
    api.ok("DELETE", f"/users/{api.ok('GET', '/users')['items'][0]['id']}")
    second = installation.new_user(api, "ada", "runner")
    assert second.ok("GET", "/waits?mine=true")["items"] == []
    approval = {"waiting_id": run["waiting"][0]["id"], "outcome": "approved"}
    second.refused(403, "not_an_approver", "POST", f"/runs/{run['id']}/answers", approval)
    api.ok("POST", f"/runs/{run['id']}/cancel")
    [wait] = api.ok("POST", f"/runs/{run['id']}/retry", {"wait": True})["waiting"]
    assert answer(second, wait, wait=True)["status"] == "succeeded"
