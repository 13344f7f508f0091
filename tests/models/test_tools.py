"""tool and agent, in runs."""

import json

import pytest

from tests.canvases import START, canvas, end, node, value
from tests.model_server import Says, fails
from tests.models.mcp_tools import TOKEN, serving_tools
from tests.models.support import PNG, calls, error_code, literals, outputs, run_node
from tests.outside import Outside, Reply

TASK = literals(prompt="Do it")
AUTH = {"secret": "MCP"}
POST = {"name": "post", "activity": "http_request", "settings": {"method": "POST"}, "only": ["body"]}


@pytest.fixture(scope="module")
def served():
    with serving_tools() as tools:
        yield tools


@pytest.fixture
def mcp(served, model_api):
    model_api.ok("PUT", "/secrets/MCP", {"value": TOKEN, "hosts": ["127.0.0.1", "127.0.0.2"]})
    served.added.clear()
    return served


def posting(outside):
    return TASK | literals(fixed_arguments={"post": {"url": f"{outside.url}/hook"}})


def told(request):
    return [message["content"] for message in request.body["messages"] if message["role"] == "tool"]


def test_a_tool_calls_a_type_from_the_catalog(model_api, outside):
    config = {"activity": "http_request", "settings": {"method": "POST"}}
    step = run_node(model_api, "tool", config, literals(arguments={"url": outside.url, "body": [1]}))
    assert outputs(step)["result"]["body"]["got"] == [1]
    assert (
        error_code(run_node(model_api, "tool", config, literals(arguments={"url": 5}))) == "invalid_arguments"
    )


def test_a_tool_calls_an_mcp_server(model_api, mcp):
    def use(tool, **arguments):
        inputs = {"arguments": value(arguments), "mcp_auth": AUTH}
        return run_node(model_api, "tool", {"mcp_url": mcp.url, "tool": tool}, inputs)

    assert outputs(use("math.add", a=2, b=3))["result"] == {"sum": 5}
    [file] = outputs(use("draw"))["files"]
    assert model_api.get(f"/files/{file['file_id']}/content").content == PNG
    assert [error_code(step) for step in (use("math.add", a="x"), use("absent"))] == ["tool_failed"] * 2
    assert "The token [redacted] may not" in use("complain")["error"]["message"]


def test_an_mcp_server_that_cannot_be_used_says_why(model_api, mcp, outside):
    with Outside("127.0.0.3") as private:
        for url, auth, code, words in (
            (mcp.url, "wrong", "mcp_failed", "replied 401"),
            (mcp.url, {"X-Key": "two\nlines"}, "wrong_type", "one line"),
            (outside.url, {}, "mcp_failed", "cannot be used"),
            (private.url, {}, "egress_refused", "EDGEWISE_EGRESS_ALLOW"),
        ):
            step = run_node(
                model_api,
                "tool",
                {"mcp_url": url, "tool": "draw"},
                literals(mcp_auth=auth),
                timeout_seconds=20,
            )
            assert (error_code(step), words in step["error"]["message"]) == (code, True), step["error"]
    assert private.calls == {}


def test_an_agent_uses_its_tools_until_it_can_answer(model, model_api, mcp, outside):
    model.will(
        Says("<think>Add first.</think>", calls=[("math_add", {"a": 2, "b": 3}), ("complain", {})]),
        Says(calls=[("post", {"body": {"sum": 5}, "url": f"{outside.url}/elsewhere"})]),
        "It is 5.",
    )
    tools = [POST, {"name": "maths", "mcp_url": mcp.url, "only": ["math.add", "complain"]}]
    fixed = {"object": {"post": {"object": {"url": value(f"{outside.url}/hook"), "bearer_token": AUTH}}}}
    inputs = TASK | {"fixed_arguments": fixed, "mcp_auth": {"object": {"maths": AUTH}}}
    step = run_node(model_api, "agent", {"tools": tools}, inputs)

    given = outputs(step)
    assert (given["response"], given["reasoning"], given["usage"], step["usage"]) == (
        "It is 5.",
        "Add first.",
        calls(3),
        calls(3),
    )
    assert given["tool_calls"][0] == {"tool": "math_add", "arguments": {"a": 2, "b": 3}, "result": {"sum": 5}}
    offered = {
        tool["function"]["name"]: list(tool["function"]["parameters"]["properties"])
        for tool in model.requests[0].body["tools"]
    }
    assert offered == {"post": ["body"], "math_add": ["a", "b"], "complain": []}
    assert json.loads(told(model.requests[1])[0]) == {"sum": 5}
    [hook] = outside.calls["/hook"]
    assert (hook.json, hook.headers["authorization"], outside.count("/elsewhere")) == (
        {"sum": 5},
        f"Bearer {TOKEN}",
        [0],
    )
    assert TOKEN not in str([step, *(request.body for request in model.requests)])


def test_a_models_mistakes_are_told_to_it(model, model_api, outside):
    outside.script("/hook", Reply(500))
    mistakes = [("pots", {}), ("post", '{"body": '), ("post", {"headers": {"a": "b"}}), ("post", {"body": 1})]
    model.will(Says(calls=mistakes), "I could not.")
    step = run_node(model_api, "agent", {"tools": [POST], "stream": False}, posting(outside))
    codes = ["unknown_tool", "invalid_arguments", "invalid_arguments", "http_status"]
    assert [json.loads(text)["error"]["code"] for text in told(model.requests[1])] == codes
    assert [call["error"]["code"] for call in outputs(step)["tool_calls"]] == codes


@pytest.mark.parametrize(
    ("bound", "turns", "uses"), [({"max_turns": 3}, 3, 4), ({"max_tool_calls": 3}, 2, 2)]
)
def test_an_agent_is_bounded(model, model_api, outside, bound, turns, uses):
    model.default = Says(calls=[("post", {"body": 1})] * 2)
    step = run_node(model_api, "agent", {"tools": [POST], **bound}, posting(outside))
    assert (error_code(step), step["usage"]) == ("agent_unfinished", calls(turns))
    assert len({call.headers["idempotency-key"] for call in outside.calls["/hook"]}) == uses


def test_a_retry_repeats_no_finished_turn_or_call(model, model_api, outside):
    model.will(Says(calls=[("post", {"body": 1})]), *[fails(503)] * 3, "Done.")
    retry = {"max_attempts": 2, "backoff_seconds": 0}
    step = run_node(model_api, "agent", {"tools": [POST]}, posting(outside), retry=retry)
    assert (outputs(step)["usage"], step["usage"], outside.count("/hook")) == (calls(2), calls(2), [1])


def test_a_long_result_reaches_the_model_whole_or_fails_the_node(model, model_api, outside):
    def run_with(**config):
        outside.script("/hook", Reply(body=b"x" * 60_000))
        model.will(Says(calls=[("post", {})]))
        return run_node(model_api, "agent", {"tools": [POST], **config}, posting(outside))

    assert (error_code(run_with()), len(model.requests)) == ("tool_result_too_large", 1)
    outputs(run_with(max_result_characters=70_000))
    assert "x" * 60_000 in told(model.requests[-1])[0]


def test_publishing_pins_a_tenants_activity_that_is_used_as_a_tool(model_api, outside):
    def declare(target):
        declaration = {"outputs": {"path": {"type": "string"}}, "endpoint": {"url": outside.url + target}}
        model_api.ok("PUT", "/catalog/activities/lookup", declaration)

    declare("/first")
    workflow = model_api.create(canvas([START, node("n", "tool", config={"activity": "lookup"}), end()]))
    model_api.ok("POST", f"{workflow}/publish", {"version": 1})
    declare("/second")
    model_api.run(workflow)
    assert outside.count("/first", "/second") == [1, 0]


def test_no_part_of_a_secret_is_left_where_a_text_is_cut(model, model_api, outside):
    secret = "SECRET-" + "z" * 400
    model_api.ok("PUT", "/secrets/LONG", {"value": secret})
    outside.script("/hook", Reply(400, secret.encode()), Reply(body=f"{'x' * 49_800}{secret}".encode()))
    model.will(Says(calls=[("post", {})] * 2), "Done.")
    given = {"url": value(f"{outside.url}/hook"), "bearer_token": {"secret": "LONG"}}
    inputs = TASK | {"fixed_arguments": {"object": {"post": {"object": given}}}}
    step = run_node(model_api, "agent", {"tools": [POST]}, inputs)
    assert ["[redacted]" in text for text in told(model.requests[1])] == [True, True]
    assert "SECRET-" not in str([outputs(step), model.requests[1].body])


def test_an_mcp_argument_is_fixed_or_the_agent_does_not_start(model, model_api, mcp):
    def run_with(**fixed):
        inputs = TASK | literals(fixed_arguments={"m": fixed}, mcp_auth={"m": TOKEN})
        return run_node(model_api, "agent", {"tools": [{"name": "m", "mcp_url": mcp.url}]}, inputs)

    model.will(Says(calls=[("math_add", {"a": 1, "b": 1})]), "Done.")
    assert (outputs(run_with(b=10))["response"], mcp.added) == ("Done.", [(1, 10)])
    assert (error_code(run_with(c=10)), len(model.requests)) == ("invalid_arguments", 2)
