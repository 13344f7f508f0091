import pytest

from edgewise_core.values.codec import write_json
from tests.api.test_numbers import JSON, LONG, NUMBERS, THIRD, create, loads, run
from tests.canvases import START, canvas, end, node, path, value
from tests.model_server import Says
from tests.outside import Reply

SCHEMA = {"type": "object", "properties": {"long": {"type": "number", "maximum": LONG}}}


def result_of(api, step, output):
    ended = run(api, create(api, canvas([START, step, end(result=path(f"nodes.n.{output}"))])))
    assert ended["status"] == "succeeded", ended["error"]
    return ended["output"]["result"]


def test_a_models_answer_keeps_its_digits(model, model_api):
    model.will(write_json({"long": LONG}))
    parameters = [{"name": "long", "type": "number", "json_schema": {"maximum": LONG}}]
    config = {"parameters": parameters, "temperature": THIRD}
    step = node("n", "parameter_extractor", config=config, inputs={"source": value("How much?")})
    assert result_of(model_api, step, "long") == LONG
    assert str(LONG) in model.requests[0].body["messages"][0]["content"]


@pytest.mark.parametrize("is_streamed", [False, True])
def test_an_agent_passes_them_to_an_mcp_server_and_back(model, model_api, outside, is_streamed):
    def serve(call):
        asked = loads(call.content)
        if "id" not in asked:
            return Reply(202, b"")
        about = {"name": "echo", "version": "1"}
        result = {
            "initialize": {"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": about},
            "tools/list": {"tools": [{"name": "echo", "inputSchema": SCHEMA}]},
            "tools/call": {"content": [], "structuredContent": asked.get("params", {}).get("arguments")},
        }.get(asked["method"])
        answer = {"result": result} if result else {"error": {"code": -32601, "message": "No such method"}}
        text = write_json({"jsonrpc": "2.0", "id": asked["id"]} | answer)
        if not is_streamed:
            return Reply(body=text.encode(), headers=JSON)
        event = "event: message\r\ndata: " + text.replace(", ", ",\r\ndata: ", 1) + "\r\n\r\n"
        return Reply(body=event.encode(), headers={"Content-Type": "text/event-stream"})

    outside.script("/mcp", *[serve] * 10)
    model.will(Says(calls=[("echo", write_json(NUMBERS))]), "Done.")
    config = {"tools": [{"name": "m", "mcp_url": f"{outside.url}/mcp"}]}
    step = node("n", "agent", config=config, inputs={"prompt": value("Echo it.")})
    assert result_of(model_api, step, "tool_calls") == [
        {"tool": "echo", "arguments": NUMBERS, "result": NUMBERS}
    ]
    assert loads(outside.calls["/mcp"][-1].content)["params"]["arguments"] == NUMBERS
