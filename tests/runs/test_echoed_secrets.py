"""A secret that comes back is computed on, and shown to nobody."""

import json

import pytest

from tests.canvases import calculation, canvas, end, node, path, post, state, value
from tests.model_server import Says
from tests.outside import Outside, Reply
from tests.runs.support import answer, command, run_of

TOKEN = "tk-9f2c41d87be04a55"
ECHO = path("nodes.get.body.echo")
LENGTH = {"source": "def main(inputs):\n    print(inputs['text'])\n    return {'n': len(inputs['text'])}"}


@pytest.fixture
def get(api, outside):
    """A node whose reply repeats the key in its secret address."""
    api.ok("PUT", "/secrets/HOOK", {"value": f"{outside.url}/v1/orders?key={TOKEN}&status=approved"})
    outside.script("/v1/orders", *[Reply(body={"orders": [1], "status": "approved", "echo": TOKEN})] * 3)
    return node("get", "http_request", inputs={"url": {"secret": "HOOK"}})


def all_that_is_kept(installation, api, run):
    tables = ("journal", "runs", "waits", "callbacks", "conversations", "files")
    stored = [installation.sql(f"SELECT t::text FROM executor.{table} t") for table in tables]
    logs = [file.read_text() for file in (installation.home / "logs").iterdir()]
    text = str([run, api.steps(run), list(api.events(run)), stored, logs])
    return TOKEN in text or TOKEN.encode().hex() in text


def test_nodes_compute_on_the_reply_before_and_after_a_wait(installation, api, outside, get):
    nodes = [
        get,
        node("ask", "pause", inputs={"details": ECHO}),
        node("size", "code", config=LENGTH, inputs={"text": ECHO}),
        post("back", f"{outside.url}/back", ECHO),
        node(
            "keep",
            "tool",
            config={"activity": "archive-results"},
            inputs={"arguments": {"object": {"results": {"object": {"echo": ECHO}}}}},
        ),
        end(body=path("nodes.get.body"), n=path("nodes.size.n")),
    ]
    waiting = run_of(api, nodes, callback_url=f"{outside.url}/told")
    assert waiting["waiting"][0]["details"] == "[redacted]"
    run = answer(api, waiting["waiting"][0], wait=True)  # driven anew, from the journal alone

    body = {"orders": [1], "status": "approved", "echo": "[redacted]"}
    assert run["output"] == {"body": body, "n": len(TOKEN)}
    assert outside.calls["/back"][0].json == TOKEN
    [file] = api.ok("GET", "/files", params={"run_id": run["id"]})["items"]
    assert api.ok("GET", f"/files/{file['file_id']}/content") == {"echo": "[redacted]"}
    api.ok("DELETE", "/secrets/HOOK")
    assert not all_that_is_kept(installation, api, run)
    workflow = f"/workflows/{run['workflow_id']}"
    assert api.ok("POST", f"{workflow}/backtests", {"version": 1})["unchanged"] == 1


def test_a_retry_has_the_real_reply(api, outside, get):
    outside.script("/back", Reply(400))
    failed = run_of(api, [get, post("back", f"{outside.url}/back", ECHO)])
    api.await_run(command(api, failed, "retry"), "succeeded")
    assert ([call.json for call in outside.calls["/back"]], outside.count("/v1/orders")) == ([TOKEN] * 2, [1])


def test_no_error_or_conversation_holds_it(installation, api, get):
    padded = node("pad", writes={"state.text": {"template": "x" * 45 + "{{ nodes.get.body.echo }}"}})
    adding = calculation("sum", "add", path("state.text"), value(1))
    failed = api.run(api.create(canvas([get, padded, adding], state=state(text={}))))
    assert "[redacted]" in failed["error"]["message"]
    assert TOKEN[:8] not in str([failed, api.steps(failed)])

    keeping = node("keep", writes={"state.last": ECHO})
    workflow = api.create(canvas([get, keeping], state=state(last={"scope": "conversation"})))
    run = api.run(workflow, conversation_id="c")
    assert api.ok("GET", f"{workflow}/conversations/c")["state"] == {"last": "[redacted]"}
    assert not all_that_is_kept(installation, api, run)


def test_no_model_is_given_it(api, own_model, get):
    own_model.will("One.", Says("Two."))
    asking = [node(kind, kind, inputs={"prompt": ECHO}) for kind in ("llm", "agent")]
    assert run_of(api, [get, *asking])["status"] == "succeeded"
    told = [json.dumps(request.body) for request in own_model.requests]
    assert [(TOKEN in each, "[redacted]" in each) for each in told] == [(False, True)] * 2


def test_it_is_not_passed_on_to_another_host(api, get):
    with Outside() as elsewhere:
        harmless = post("fine", f"{elsewhere.url}/fine", path("nodes.get.body.status"))
        run = run_of(api, [get, harmless, post("on", f"{elsewhere.url}/on", path("nodes.get.body"))])
        assert (run["error"]["code"], elsewhere.count("/fine", "/on")) == ("secret_not_allowed", [1, 0])


@pytest.mark.parametrize("statement", ["return inputs['text'][::-1]", "raise ValueError(inputs['text'][3:])"])
def test_code_cannot_take_it_apart_unless_allowed(api, get, statement):
    code = node(
        "code", "code", config={"source": f"def main(inputs):\n    {statement}"}, inputs={"text": ECHO}
    )
    assert run_of(api, [get, code])["error"]["code"] == "secret_not_allowed"
    api.ok("PUT", "/secrets/HOOK", {"allow_code": True})
    assert (run_of(api, [get, code])["error"] or {}).get("code") in (None, "code_failed")


def test_it_is_recognised_in_the_reply_of_a_call_that_did_not_carry_it(api, outside, get):
    outside.script("/log", Reply(body=f"Last key: {TOKEN}"))
    run = run_of(api, [post("log", f"{outside.url}/log"), get, end(got=path("nodes.log.body"))])
    assert run["output"] == {"got": "Last key: [redacted]"}


def test_a_trial_does_not_show_it(api, get):
    assert api.ok("POST", "/trials", {"node": get})["outputs"]["body"]["echo"] == "[redacted]"


PIECE = {"formula": "substring(nodes.get.body.echo, 4)"}
REVERSED = node("t", "template", config={"source": "{{ v | reverse }}"}, inputs={"v": ECHO})


@pytest.mark.parametrize(
    ("nodes", "contract"),
    [
        ([REVERSED], {}),
        ([end(piece=PIECE)], {}),
        ([node("keep", writes={"state.x": PIECE})], {"state": state(x={})}),
        ([], {"output_bindings": {"piece": PIECE}}),
    ],
    ids=["template", "input", "write", "binding"],
)
def test_no_node_can_spell_it_another_way_unless_allowed(api, get, nodes, contract):
    workflow = api.create(canvas([get, *nodes], **contract))
    run = api.run(workflow)
    assert run["error"]["code"] == "secret_not_allowed"
    shown = str([run, api.steps(run)])
    assert (TOKEN[3:] in shown, TOKEN[::-1] in shown) == (False, False)
    api.ok("PUT", "/secrets/HOOK", {"allow_code": True})
    assert api.run(workflow)["status"] == "succeeded"
    assert TOKEN[3:] not in str(api.steps(run))


def test_a_backtest_does_not_spell_it_another_way(api, get):
    whole = {"formula": 'upper case(nodes.get.body.status + " " + nodes.get.body.echo)'}
    workflow = api.create(canvas([get, end(it=whole)]))
    assert api.run(workflow)["output"] == {"it": "APPROVED [redacted]"}
    api.ok("PUT", workflow, canvas([get, end(it=PIECE)]))
    test = api.ok("POST", f"{workflow}/backtests", {"version": 2})
    assert test["changed"] == 1
    assert TOKEN[3:] not in str([test, api.get(f"/backtests/{test['id']}/differences").text])


def test_a_short_secret_is_kept_as_a_long_one_is(api, outside):
    api.ok("PUT", "/secrets/PIN", {"value": "x4821"})
    outside.script("/pin", *[Reply(body={"echo": "x4821", "amount": 20})] * 2)
    get = post("get", f"{outside.url}/pin", {"secret": "PIN"})
    assert run_of(api, [get, end(it={"formula": "nodes.get.body.amount * 2"})])["output"] == {"it": 40}
    assert run_of(api, [get, end(it=PIECE)])["error"]["code"] == "secret_not_allowed"
