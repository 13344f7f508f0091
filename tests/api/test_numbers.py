"""Long numbers keep every digit on each way through an installation."""

import copy
import json
import pickle
from decimal import Decimal

import pytest
from httpx_sse import connect_sse

from edgewise import Client, Refused
from edgewise_core.values.codec import write_json
from tests.canvases import START, canvas, end, fields, node, path, pause, post, value
from tests.installation import eventually
from tests.outside import Reply

LONG, ID = Decimal("12345678901234567890.12"), 7312345678901234567890
THIRD = Decimal("0." + "3" * 34)
NUMBERS = {"long": LONG, "id": ID, "third": THIRD, "tiny": Decimal("1e-400"), "text": str(LONG)}
ECHO = canvas([START, end(result=path("input.v"))], input=fields(v={}))
JSON = {"Content-Type": "application/json"}


def loads(text):
    return json.loads(text, parse_float=Decimal)


def send(api, method, route, body=None, **options):
    content = body if body is None or isinstance(body, bytes) else write_json(body).encode()
    reply = api.request(method, route, content=content, **options)
    assert reply.is_success, reply.text
    return loads(reply.content)


def create(api, document):
    return "/workflows/" + send(api, "POST", "/workflows", document)["workflow_id"]


def run(api, workflow, inputs=None, **options):
    return send(api, "POST", f"{workflow}/runs", {"inputs": inputs or {}, **options})


def test_through_a_call_a_wait_the_journal_events_and_a_callback(api, outside):
    outside.script("/there", lambda call: Reply(body=call.content, headers=JSON))
    nodes = [START, post("call", f"{outside.url}/there", path("input.v")), pause("ask", mode="approval")]
    workflow = create(api, canvas([*nodes, end(result=path("nodes.call.body"))], input=fields(v={})))
    waiting = run(api, workflow, {"v": NUMBERS}, callback_url=f"{outside.url}/told")
    route = f"/runs/{waiting['id']}"
    ended = send(
        api,
        "POST",
        f"{route}/answers",
        {"waiting_id": waiting["waiting"][0]["id"], "outcome": "approved", "wait": True},
    )
    assert (ended["inputs"], ended["output"]) == ({"v": NUMBERS}, {"result": NUMBERS})
    assert loads(outside.calls["/there"][0].content) == NUMBERS
    assert send(api, "GET", f"{route}/steps")["items"][1]["outputs"]["body"] == NUMBERS
    with connect_sse(api, "GET", f"{route}/events") as source:
        assert [loads(each.data) for each in source.iter_sse() if each.data][-1]["run"] == ended
    eventually(lambda: any(loads(call.content).get("run") == ended for call in outside.calls["/told"]))

    send(api, "PUT", workflow, {"nodes": [*nodes, end(result=value(LONG))]})
    backtest = send(api, "POST", f"{workflow}/backtests", {"version": 2})
    assert backtest["runs"][0]["old_output"] == {"result": NUMBERS}


def test_through_a_webhook_a_dry_run_and_a_test_case(api):
    workflow = create(api, ECHO)
    assert run(api, workflow, {"v": NUMBERS}, dry_run=True)["output"] == {"result": NUMBERS}
    cases = [
        {"name": "Echo", "inputs": {"v": LONG}, "expect": {"output": {"result": LONG + Decimal("0.01")}}}
    ]
    send(api, "PUT", f"{workflow}/checks", {"cases": cases})
    refusal = api.post(f"{workflow}/publish", json={"version": 1})
    assert (refusal.status_code, str(LONG) in refusal.text) == (422, True)
    send(api, "PUT", f"{workflow}/checks", {"cases": [cases[0] | {"expect": {"output": {"result": LONG}}}]})
    send(api, "POST", f"{workflow}/publish", {"version": 1})
    hook = send(api, "POST", f"{workflow}/triggers", {"kind": "webhook"})
    started = api.await_run(send(api, "POST", hook["path"], {"v": NUMBERS}))
    assert send(api, "GET", f"/runs/{started['id']}")["output"] == {"result": NUMBERS}


def test_through_versions_diffs_files_and_the_index(api):
    def holding(number):
        return canvas([START | {"position": {"x": THIRD, "y": ID}}, end(result=value(number))]) | {
            "name": "Ledger"
        }

    workflow = create(api, holding(LONG))
    changed = LONG + Decimal("0.01")
    assert [send(api, "PUT", workflow, holding(each))["version"] for each in (LONG, changed)] == [1, 2]
    [change] = send(api, "GET", f"{workflow}/diff")["nodes"]["modified"][0]["changes"]
    assert (change["old"], change["new"]) == (LONG, changed)
    exported = api.get(f"{workflow}/export", params={"history": True}).content
    as_yaml = "\n".join(f"{name}: {write_json(part)}" for name, part in holding(changed).items()).encode()
    for file in (exported, as_yaml):
        imported = send(api, "POST", "/imports", file, headers={"Idempotency-Key": str(len(file))})
        assert send(api, "POST", "/imports", file, headers={"Idempotency-Key": str(len(file))}) == imported
        assert imported["canvas"]["nodes"][0]["position"] == {"x": THIRD, "y": ID}
        assert run(api, f"/workflows/{imported['workflow_id']}")["output"] == {"result": changed}
    api.await_index()
    assert send(api, "POST", f"{workflow}/query", {"query": "What comes after start?"})["results"]


def test_a_long_number_is_a_setting_too_and_one_past_the_limit_is_refused(api, outside):
    slow = post(
        "call", outside.url, timeout_seconds=THIRD + 60, retry={"max_attempts": 1, "backoff_seconds": THIRD}
    )
    workflow = create(api, canvas([START, slow, end()]))
    assert run(api, workflow)["status"] == "succeeded"
    body = b'{"inputs": {"v": %b}}' % (b"9" * 1001)
    assert "1,000 digits" in api.refused(400, "invalid_json", "POST", f"{workflow}/runs", body)["detail"]


@pytest.mark.parametrize(
    ("method", "parameter", "found"),
    [
        ("json_path", {"json_path": f"$[?@.id == {ID}].sum"}, LONG),
        ("json_path", {"json_path": "$[?@.sum > 12345678901234567890.11].id"}, ID),
        ("regex", {"pattern": r"(\d+\.12)"}, LONG),
    ],
)
def test_extraction_finds_and_compares_them(api, method, parameter, found):
    source = write_json([{"id": ID + 1, "sum": LONG - Decimal("0.01")}, {"id": ID, "sum": LONG}])
    config = {"method": method, "parameters": [{"name": "it", "type": "number", **parameter}]}
    find = node("find", "parameter_extractor", config=config, inputs={"source": value(source)})
    workflow = create(api, canvas([START, find, end(result=path("nodes.find.it"))]))
    assert run(api, workflow)["output"] == {"result": found}


def test_through_the_command_line_and_mcp(installation, api):
    bounded = canvas(
        [START, end(result=path("input.v"))], input=fields(v={"type": "number", "maximum": LONG})
    )
    workflow = create(api, bounded)
    send(api, "POST", f"{workflow}/publish", {"version": 1})
    name, login = workflow.rpartition("/")[2], {"EDGEWISE_URL": api.url, "EDGEWISE_API_KEY": api.key}
    assert f"result = {LONG}" in installation.command("run", name, f"v={LONG}", **login).stdout
    assert loads(installation.command("run", name, f"v={LONG}", "--json", **login).stdout)["output"] == {
        "result": LONG
    }

    def ask(method, **params):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return send(api, "POST", "/mcp", message, headers=JSON | {"Accept": "application/json"})["result"]

    assert ask("tools/list")["tools"][-1]["inputSchema"]["properties"]["v"]["maximum"] == LONG
    used = ask("tools/call", name=f"run_{name}", arguments={"v": LONG})
    assert (
        used["structuredContent"]["output"] == loads(used["content"][0]["text"])["output"] == {"result": LONG}
    )


async def test_the_client_gives_floats_that_keep_their_digits_or_else_decimals(api):
    nodes = [START | {"position": {"x": THIRD, "y": 0}}, end(result=path("input.v"), fixed=value(LONG))]
    name = create(api, canvas(nodes, input=fields(v={}))).rpartition("/")[2]
    async with Client(api.url, api.key) as client, Client(api.url, api.key, parse_float=Decimal) as exact:
        given = (await client.run(name, {"v": [THIRD, Decimal("19.99")]})).output["result"]
        assert (given[0] * 1.5, json.dumps(given), str(given[0])) == (
            0.5,
            "[0.3333333333333333, 19.99]",
            str(THIRD),
        )
        again = pickle.loads(pickle.dumps(copy.deepcopy(given)))
        assert (await exact.run(name, {"v": again})).output["result"] == [THIRD, Decimal("19.99")]
        for each in (client, exact):
            assert not (await each.save_workflow(name, (await each.get_workflow(name)).canvas)).changed
        with pytest.raises(Refused, match="not valid JSON"):
            await client.run(name, {"v": float("nan")})


def test_through_suggestions_and_the_assistants_tools(api):
    place = {"position": {"x": THIRD, "y": LONG}}
    nodes = [
        START | place,
        node("work") | place,
        end(result=path("input.v")) | {"position": {"x": 0.5, "y": 1}},
    ]
    contract = fields(v={"type": "number", "minimum": THIRD, "default": LONG})
    workflow = create(api, canvas(nodes, [], input=contract))
    assert send(api, "POST", f"{workflow}/reason", {})["suggested_edges"]
    send(api, "PUT", workflow, canvas(nodes, input=contract))
    given = {"workflow_id": workflow.rpartition("/")[2], "input_values": {"v": LONG}}
    assert send(api, "POST", "/tools/execute_workflow", given)["output"] == {"result": LONG}
