from concurrent.futures import ThreadPoolExecutor

from tests.canvases import (
    START,
    calculation,
    canvas,
    chain,
    each_of,
    end,
    inside,
    on,
    path,
    pause,
    post,
    value,
)
from tests.installation import eventually
from tests.outside import Reply
from tests.runs.support import answer, calls, command, keys, run_of, statuses


def test_a_paused_run_finishes_its_call_and_starts_no_other(api, outside):
    gate = outside.hold("/a")
    run = run_of(api, calls(outside, "a", "b"), wait=False)
    eventually(lambda: outside.calls["/a"])
    assert command(api, run, "pause")["status"] == command(api, run, "pause")["status"] == "paused"
    gate.set()
    eventually(
        lambda: api.ok("GET", f"/runs/{run['id']}")["path"] == ["a"] and statuses(api, run)["a"] != "running"
    )
    assert (statuses(api, run), outside.count("/b")) == ({"a": "succeeded"}, [0])
    command(api, run, "resume")
    assert (api.await_run(run)["status"], outside.count("/a", "/b")) == ("succeeded", [1, 1])
    told = [(event["type"], event["by"]) for event in api.events(run) if "by" in event]
    assert told == [("paused", "key:admin"), ("resumed", "key:admin")]
    api.refused(409, "run_finished", "POST", f"/runs/{run['id']}/pause")


def test_an_answer_to_a_paused_run_is_kept_until_it_resumes(api, outside):
    run = run_of(api, [pause("ask"), *calls(outside, "pay")])
    api.refused(409, "not_paused", "POST", f"/runs/{run['id']}/step")
    command(api, run, "pause")
    assert (answer(api, run["waiting"][0], wait=True)["status"], outside.count("/pay")) == ("paused", [0])
    command(api, run, "resume")
    assert api.await_run(run)["status"] == "succeeded"


def test_a_step_is_not_spent_on_a_call_that_is_in_flight(api, outside):
    outside.hold("/slow")
    run = run_of(api, [pause("ask"), *calls(outside, "slow", "pay")], chain("ask", "pay"), wait=False)
    [wait] = eventually(lambda: outside.calls["/slow"] and api.ok("GET", "/waits")["items"])
    command(api, run, "pause")
    answer(api, wait)
    api.ok("POST", f"/runs/{run['id']}/step", {"wait": False})
    assert eventually(lambda: outside.count("/pay") == [1])


def test_each_step_runs_one_node(api, outside):
    nodes = [START, each_of("each", value([1, 2])), *inside("each", *calls(outside, "a")), end(n=value(1))]
    run = run_of(api, nodes, chain("start", "each", "done"), step=True)
    assert (run["status"], api.steps(run)) == ("paused", [])
    seen = [
        (command(api, run, "step")["status"], len(api.steps(run)), *outside.count("/a")) for _ in range(5)
    ]
    assert seen == [
        ("paused", 1, 0),
        ("paused", 2, 0),
        ("paused", 3, 1),
        ("paused", 4, 2),
        ("succeeded", 5, 2),
    ]


def test_cancel_interrupts_a_call_and_withdraws_the_waits(installation, api, outside):
    outside.hold("/slow")
    run = run_of(api, [pause("ask"), *calls(outside, "slow", "next")], chain("slow", "next"), wait=False)
    eventually(lambda: outside.calls["/slow"] and api.ok("GET", "/waits")["items"])
    cancelled = command(api, run, "cancel")
    assert (cancelled["status"], cancelled["path"], cancelled["waiting"]) == (
        "cancelled",
        ["ask", "slow"],
        [],
    )
    driver = "SELECT executor_id, is_active FROM executor.runs WHERE id = $1"
    assert installation.sql(driver, run["id"]) == [(None, False)]  # although the server has not answered
    assert command(api, run, "cancel") == cancelled
    assert (statuses(api, run), outside.count("/next")) == ({"ask": "cancelled", "slow": "cancelled"}, [0])


def test_a_final_status_never_changes_whatever_races_with_it(api, outside):
    workflow = api.create(canvas(calls(outside, "a", "b")))

    def race(_):
        run = api.run(workflow, wait=False)
        replies = [api.post(f"/runs/{run['id']}/{name}") for name in ("pause", "resume", "cancel")]
        assert {reply.status_code for reply in replies} <= {200, 409}
        return run, "cancelled" if replies[-1].is_success else "succeeded"

    with ThreadPoolExecutor(4) as pool:
        for run, expected in list(pool.map(race, range(16))):
            assert list(api.events(run))[-1]["run"]["status"] == expected


def test_a_retry_goes_on_from_the_failed_node_with_the_same_key(api, outside):
    outside.script("/shaky", Reply(500))
    outside.script("/pay", Reply(500), Reply(500))
    nodes = [
        pause("ask"),
        *calls(outside, "shaky", "mend"),
        post("pay", f"{outside.url}/pay", path("context.run_id")),
    ]
    first = run_of(api, nodes, chain("ask", "shaky") + on("shaky", error="mend") + chain("mend", "pay"))
    api.refused(409, "not_retryable", "POST", f"/runs/{first['id']}/retry")
    assert answer(api, first["waiting"][0], wait=True)["status"] == "failed"

    third = command(api, second := command(api, first, "retry"), "retry")
    assert (second["status"], third["status"], third["retry_of"]) == ("failed", "succeeded", second["id"])
    assert outside.count("/shaky", "/mend", "/pay") == [1, 1, 3]
    assert (len(set(keys(outside, "/pay"))), {call.json for call in outside.calls["/pay"]}) == (
        1,
        {first["id"]},
    )
    assert [step["reused"] for step in api.steps(third)] == [True, True, True, False]
    assert (
        api.refused(409, "already_retried", "POST", f"/runs/{first['id']}/retry")["retried_as"]
        == second["id"]
    )


def test_a_retry_after_a_rejection_asks_again(api):
    run = run_of(api, [pause("ask"), end()])
    answer(api, run["waiting"][0], "rejected", wait=True)
    assert answer(api, command(api, run, "retry")["waiting"][0], wait=True)["status"] == "succeeded"


def test_a_repeated_request_gets_the_run_as_it_is_now(api):
    runs, once = f"{api.create(canvas([pause('ask')]))}/runs", {"Idempotency-Key": "k"}
    with ThreadPoolExecutor(4) as pool:
        [first, *twins] = pool.map(lambda _: api.ok("POST", runs, {}, headers=once), range(4))
    assert twins == [first] * 3
    answer(api, first["waiting"][0], wait=True)
    repeat = api.post(runs, json={}, headers=once)
    assert (repeat.status_code, repeat.json()["status"]) == (201, "succeeded")
    assert (repeat.headers["idempotent-replayed"], len(api.ok("GET", runs)["items"])) == ("true", 1)


def test_a_dry_run_calls_nothing_and_marks_its_stand_ins(api, outside):
    nodes = [
        *calls(outside, "fetch"),
        each_of("each", path("nodes.fetch.body.loans"), collect=path("nodes.double.result")),
        *inside("each", calculation("double", "multiply", path("context.item.debt"), value(2))),
        pause("ask"),
        end(name=path("nodes.fetch.body.who.name"), debts=path("nodes.each.results")),
    ]
    workflow = api.create(canvas(nodes, chain("fetch", "each", "ask", "done")))
    run = api.run(workflow, dry_run=True, callback_url=f"{outside.url}/told")
    assert (run["dry_run"], run["output"]) == (True, {"name": "<fetch.body.who.name>", "debts": [2.0]})
    assert [step["node_id"] for step in api.steps(run) if step["stand_in"]] == ["fetch", "ask"]

    given = {"fetch": {"outputs": {"body": {"loans": [], "who": {"name": "A"}}}}}
    assert api.run(workflow, dry_run=True, stand_ins=given)["output"] == {"name": "A", "debts": []}
    assert (
        api.run(workflow, dry_run=True, stand_ins={"ask": {"outcome": "rejected"}})["error"]["code"]
        == "rejected"
    )
    for mistaken in ({"double": {}}, {"ask": {"outcome": "maybe"}}):
        api.refused(
            422, "invalid_request", "POST", f"{workflow}/runs", {"dry_run": True, "stand_ins": mistaken}
        )
    assert outside.count("/fetch") == [0]
