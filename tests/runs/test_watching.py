import hmac
from base64 import b64decode, b64encode

from tests.canvases import (
    START,
    calculation,
    canvas,
    chain,
    each_of,
    end,
    inside,
    loan,
    node,
    path,
    pause,
    state,
    value,
)
from tests.installation import eventually
from tests.outside import Outside, Reply
from tests.runs.support import answer, calls, run_of


def test_a_run_without_effects_has_steps_too(api):
    run = api.run(api.create(loan()), {"income": 10, "debt": 1})
    steps = {step["node_id"]: step for step in api.steps(run)}
    assert (steps["ratio"]["inputs"], steps["ratio"]["outputs"]) == ({"operands": [1, 10]}, {"result": 0.1})
    assert (steps["low"]["outcome"], steps["decline"]["status"]) == ("yes", "skipped")
    first = api.ok("GET", f"/runs/{run['id']}/steps?limit=3")
    assert first["items"] + api.steps(run, cursor=first["next_cursor"]) == list(steps.values())


def test_late_rounds_do_not_each_repeat_a_growing_list(api):
    appending = {"target": path("state.seen"), "operation": "append", "value": path("context.item")}
    add = node("add", "variable_assignment", config={"assignments": [appending]})
    items = list(range(800))
    nodes = [
        each_of("each", value(items), mode="sequential"),
        *inside("each", add),
        end(n=path("state.seen")),
    ]
    run = api.run(api.create(canvas(nodes, chain("each", "done"), state=state(seen={"default": []}))))
    _, *rounds, _, done = [e["step"] for e in api.events(run) if e["type"] == "step_finished"]
    assert rounds[499]["outputs"] == {"seen": items[:501]}
    assert (rounds[-1]["outputs"], rounds[-1]["omitted"][-1]) == ({}, "outputs.seen")
    assert sum(len(step["outputs"].get("seen", ())) for step in rounds) < 210_000
    assert done["inputs"] == run["output"] == {"n": items}


def test_a_step_shows_its_timing_and_why_it_failed(api, outside):
    run = run_of(api, [*calls(outside, "a"), calculation("b", "abs", path("nodes.a.body.absent"))])
    called, failed = api.steps(run)
    assert run["started_at"] <= called["started_at"] < called["finished_at"] <= run["finished_at"]
    assert called["seconds"] > 0
    assert (failed["inputs"], failed["status"], failed["error"]["code"]) == (None, "failed", "missing_value")


def test_live_late_and_returning_clients_all_get_the_same_events(api, outside):
    run = run_of(api, [START, *calls(outside, "a"), pause("ask"), end(n=value(1))], wait=False)
    live = []
    for event in api.events(run):
        live.append(event)
        if event["type"] == "waiting":
            answer(api, event["wait"])
    pair = ["step_started", "step_finished"]
    assert [e["type"] for e in live] == [
        "run_started",
        *pair * 2,
        pair[0],
        "waiting",
        pair[1],
        *pair,
        "run_finished",
    ]
    assert list(api.events(run)) == live
    for seen, event in enumerate(live[:-1], 1):
        assert list(api.events(run, after=event["id"])) == live[seen:]
    events = f"/runs/{run['id']}/events"
    assert api.get(events, headers={"Last-Event-ID": live[-1]["id"]}).status_code == 204
    api.refused(422, "invalid_request", "GET", events, headers={"Last-Event-ID": "x"})


def test_answers_are_joined_in_the_fixed_order_and_told_as_events(api):
    def say(node_id, text):
        return node(node_id, "answer", inputs={"text": text})

    nodes = [
        say("a", value("[")),
        each_of("each", value([1, "two"])),
        *inside("each", say("b", path("context.item"))),
    ]
    document = canvas(
        [*nodes, say("c", value("]"))], chain("a", "each", "c"), output={"required": ["answer"]}
    )
    run = api.run(api.create(document))
    assert run["output"] == {"answer": "[1two]"}
    assert [event["text"] for event in api.events(run) if event["type"] == "answer"] == ["[", "1", "two", "]"]


def is_signed(call, secret):
    signed = f"{call.headers['webhook-id']}.{call.headers['webhook-timestamp']}.".encode() + call.content
    expected = hmac.digest(b64decode(secret.removeprefix("whsec_")), signed, "sha256")
    return call.headers["webhook-signature"] == f"v1,{b64encode(expected).decode()}"


def test_callbacks_report_waits_and_the_end_signed_and_retried(api, outside):
    outside.script("/told", Reply(200), Reply(503))
    run = run_of(api, [pause("ask", notify_url=f"{outside.url}/inbox")], callback_url=f"{outside.url}/told")
    eventually(lambda: outside.count("/inbox", "/told") == [1, 1])
    assert (
        outside.calls["/inbox"][0].json["wait"] == outside.calls["/told"][0].json["wait"] == run["waiting"][0]
    )

    done = answer(api, run["waiting"][0], wait=True)
    callbacks = f"/runs/{run['id']}/callbacks"
    eventually(lambda: all(each["delivered_at"] for each in api.ok("GET", callbacks)["items"]))
    _, refused, taken = outside.calls["/told"]
    assert (taken.json["type"], taken.json["run"]) == ("run_finished", done)
    assert refused.headers["webhook-id"] == taken.headers["webhook-id"]
    assert is_signed(taken, api.ok("GET", "/callbacks/secret")["secret"])
    assert not is_signed(taken, api.ok("POST", "/callbacks/secret/rotate")["secret"])


def test_a_callback_obeys_the_egress_rule_and_says_so(api):
    with Outside("127.0.0.1") as private:
        run = run_of(api, [end()], callback_url=private.url)
        given_up = eventually(
            lambda: (c := api.ok("GET", f"/runs/{run['id']}/callbacks")["items"][0])["attempts"] and c
        )
        assert ("EDGEWISE_EGRESS_ALLOW" in given_up["last_error"], given_up["next_attempt_at"]) == (
            True,
            None,
        )
        assert not private.calls
