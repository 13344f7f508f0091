"""Dify's chat apps, agents and tools, and what Dify does unasked."""

import json
import re

import pytest
import yaml

from edgewise.refusals import Invalid
from edgewise_authoring.formats.translating import translate_file
from edgewise_core.nodes.declaration import Finished
from edgewise_core.values.limits import Limits
from edgewise_platform.profiles import profiles_in
from tests.core.support import flow
from tests.formats.test_dify import app, bound, box, end, output, start, translated, upload
from tests.model_server import Says
from tests.outside import Reply

pytestmark = pytest.mark.slow


def chat_app(mode, **config):
    form = [{"text-input": {"variable": "tone", "label": "Tone", "required": True}}]
    settings = {"model": {"name": "any", "completion_params": {"stop": []}}, "user_input_form": form}
    return {"app": {"name": "App", "mode": mode}, "model_config": settings | config}


def tool(node_id, name, **parameters):
    provider, _, tool_name = name.partition(".")
    written = {key: {"type": "mixed", "value": value} for key, value in parameters.items()}
    plugin = f"langgenius/{provider}/{provider}"
    return box(node_id, "tool", provider_name=plugin, tool_name=tool_name, tool_parameters=written)


def agent(strategy="function_calling", **parameters):
    written = {key: {"type": "constant", "value": v} for key, v in ({"query": "Hi"} | parameters).items()}
    return box("agent", "agent", agent_strategy_name=strategy, agent_parameters=written)


def said(request):
    return [(each["role"], each["content"]) for each in request.body["messages"]]


def test_a_chatbot_remembers_and_a_text_generator_does_not(model, model_api):
    chat, _ = upload(model_api, chat_app("chat", pre_prompt="Be {{tone}}, {{other}}."))
    writer, _ = upload(model_api, chat_app("completion", pre_prompt="A {{tone}} poem."))
    model.will("a", "b", "c")
    for query in ("one", "two"):
        model_api.run(chat, {"tone": "brief", "sys_query": query}, conversation_id="x")
    assert model_api.run(writer, {"tone": "sad"})["output"] == {"answer": "c"}
    turns = [("system", "Be brief, {{other}}."), ("user", "one"), ("assistant", "a"), ("user", "two")]
    assert list(map(said, model.requests[1:])) == [turns, [("user", "A sad poem.")]]


def test_the_reply_of_difys_api_is_an_export_too():
    wrapped = {"data": yaml.safe_dump(chat_app("chat"))}
    assert (
        translate_file(json.dumps(wrapped).encode(), Limits())[1].canvas
        == translated(chat_app("chat")).canvas
    )


def test_a_trigger_takes_what_is_read_of_it_and_slack_gets_a_message(api, outside):
    slack = tool("tell", "slack.slack_webhook", content="Got {{#hook.event.text#}}", webhook_url="")
    workflow, _ = upload(api, app([box("hook", "trigger-webhook"), slack]))
    assert [each["code"] for each in api.ok("GET", f"{workflow}/readiness")["obstacles"]] == [
        "secret_not_found"
    ]
    api.ok("PUT", "/secrets/SLACK_WEBHOOK_URL", {"value": f"{outside.url}/slack"})
    assert api.run(workflow, {"event": {"text": "it"}})["status"] == "succeeded"
    assert outside.calls["/slack"][0].json == {"text": "Got it"}


def test_an_agent_app_runs_once_its_tool_and_data_set_are_mapped(model, model_api, outside):
    tools = [
        {"provider_id": "time", "tool_name": "current_time", "tool_parameters": {"format": "day %j"}},
        {
            "provider_id": "a/b/shop",
            "tool_name": "stock",
            "tool_parameters": {"sku": "", "site": "7", "x": 1},
        },
        {"provider_id": "off", "tool_name": "off", "enabled": False},
    ]
    data_sets = {"datasets": {"datasets": [{"dataset": {"enabled": True, "id": "d1"}}]}}
    document = chat_app("agent-chat", agent_mode={"tools": tools}, dataset_configs=data_sets)
    workflow, _ = upload(model_api, document)
    lacking = model_api.ok("GET", f"{workflow}/readiness")
    assert (lacking["state"], len(lacking["obstacles"])) == ("needs_mapping", 2)

    inputs = {"sku": {"type": "string", "required": True}, "site": {"type": "integer"}}
    activity = {"inputs": inputs, "outputs": {"text": {}}, "endpoint": {"url": f"{outside.url}/stock"}}
    model_api.ok("PUT", "/catalog/activities/count", activity)
    assert model_api.ok("POST", f"{workflow}/mappings", {"name": "stock", "activity": "count"})[
        "left_out"
    ] == ["x"]
    model_api.ok("POST", f"{workflow}/mappings", {"name": "d1", "knowledge_base_ids": ["zoo"]})
    [obstacle] = model_api.ok("GET", f"{workflow}/readiness")["obstacles"]
    assert obstacle["code"] == "unknown_knowledge_base"
    model_api.ok("POST", "/knowledge-bases", {"id": "zoo", "name": "Zoo"})
    model_api.ok("POST", "/knowledge-bases/zoo/documents?filename=a.txt", b"Otters hold hands.")
    assert model_api.ok("GET", f"{workflow}/readiness")["state"] == "runs"

    outside.script("/stock", Reply(body={"text": "3 left"}))
    model.will(Says(calls=[("current_time", {}), ("stock", {"sku": "otter"})]), "Three.")
    assert model_api.run(workflow, {"tone": "x", "sys_query": "otters"})["output"] == {"answer": "Three."}
    system, *_, day, stock = (content for _, content in said(model.requests[1]))
    assert "Otters hold hands." in system
    assert re.fullmatch(r"day \d{3}", day)
    assert (stock, outside.calls["/stock"][0].json) == ("3 left", {"sku": "otter", "site": 7})


def test_an_agents_servers_are_kept_or_wait_for_an_address(api):
    servers = {
        "new": {"url": "https://a.example.com/mcp", "headers": {"X-Key": "hunter2-hunter2"}},
        "old": {"url": "https://b.example.com/sse"},
    }
    workflow, imported = upload(
        api, app([start(), agent("mcp_sse_ReAct", mcp_servers_config=json.dumps(servers))])
    )
    assert "hunter2" not in json.dumps(imported)
    mapping = {"name": "old", "mcp_url": "https://b.example.com/mcp", "mcp_secret": "B"}
    node = api.ok("POST", f"{workflow}/mappings", mapping)["canvas"]["nodes"][1]
    assert node["config"]["tools"] == [
        {"name": "new", "mcp_url": "https://a.example.com/mcp"},
        {"name": "old", "mcp_url": "https://b.example.com/mcp"},
    ]
    assert node["inputs"]["mcp_auth"]["object"]["old"] == {"secret": "B"}
    assert translated(app([start(), agent("TOD")])).canvas.nodes[1].ports is not None


def test_the_time_and_a_web_page_need_no_mapping(api, outside):
    zones = {"current_timezone": "Europe/Berlin", "target_timezone": "Asia/Tokyo"}
    nodes = [
        start(),
        tool("moved", "time.timezone_conversion", current_time="2026-7-1 22:30:00", **zones),
        tool("stamp", "time.localtime_to_timestamp", localtime="1970-1-1 8:0:5"),
        tool("page", "webscraper.webscraper", url=f"{outside.url}/page"),
        end(moved="moved.text", stamp="stamp.text", page="page.text"),
    ]
    workflow, imported = upload(api, app(nodes))
    page = b"<html><script>x()</script><p>Caf\xc3\xa9</p></html>"
    outside.script("/page", Reply(body=page, headers={"Content-Type": "text/html; charset=utf-8"}))
    assert imported["losses"] == []
    assert api.run(workflow)["output"] == {"moved": "2026-07-02 05:30:00", "stamp": "5", "page": "Café"}


def test_a_hosted_tool_is_a_request_that_lacks_only_its_key():
    scrape = tool(
        "read", "firecrawl.scrape", url="{{#start.url#}}", formats="markdown, html", onlyMainContent=1
    )
    document, sent = app([start(url="paragraph"), scrape, end(text="read.text")]), []

    def service(_type, _id, inputs):
        sent.append(inputs["body"])
        return Finished({"body": {"data": {"markdown": "# Hi"}}})

    assert output(document, service, url="u") == {"text": "# Hi"}
    assert sent == [{"url": "u", "formats": ["markdown", "html"], "onlyMainContent": True}]
    assert [loss.code for loss in translated(document).losses] == ["secret_missing"]
    profile = profiles_in(flow(translated(document).canvas.model_dump()))["read"]
    assert ("firecrawl" in profile.services, "call_http" in profile.does) == (True, False)


def test_a_mapping_that_would_lose_a_value_is_refused(api, outside):
    nodes = [start(q="paragraph"), *(tool(each, "duck.search", query="{{#start.q#}}") for each in "ab")]
    workflow, _ = upload(api, app([*nodes, end(text="b.text")]))
    activity = {"inputs": {"q": {}}, "outputs": {"text": {}}, "endpoint": {"url": f"{outside.url}/find"}}
    api.ok("PUT", "/catalog/activities/find", activity)
    mapping = {"name": "search", "activity": "find"}
    for change, cause in [
        ({}, "query has no place"),
        ({"name": "other"}, "There is: duck.search"),
        ({"activity": "gone"}, "no 'gone'"),
        ({"arguments": {"query": "q", "typo": None}}, "no argument 'typo'"),
    ]:
        assert (
            cause
            in api.refused(422, "invalid_mapping", "POST", f"{workflow}/mappings", mapping | change)["detail"]
        )
    assert api.ok("POST", f"{workflow}/mappings", mapping | {"arguments": {"query": "q"}})["node_ids"] == [
        "a",
        "b",
    ]
    outside.script("/find", Reply(body={"text": "1"}), Reply(body={"text": "2"}))
    assert api.run(workflow, {"q": "hi"})["output"] == {"text": "2"}


def test_a_tool_is_mapped_to_an_operation_of_an_api(api, outside):
    fields = {"type": "object", "properties": {"q": {"type": "string"}, "maxResults": {"type": "integer"}}}
    operation = {
        "operationId": "find",
        "parameters": [{"name": "exact", "in": "query", "schema": {"type": "boolean"}}],
        "requestBody": {"required": True, "content": {"application/json": {"schema": fields}}},
        "responses": {"200": {"description": "Found", "content": {"application/json": {"schema": {}}}}},
    }
    document = {
        "openapi": "3.0.3",
        "info": {"title": "Web", "version": "1"},
        "servers": [{"url": outside.url}],
    }
    api.ok(
        "POST",
        "/catalog/openapi?name=web",
        json.dumps(document | {"paths": {"/find": {"post": operation}}}).encode(),
    )
    search = tool("t", "duck.search", query="{{#start.q#}}", max_results="5", exact=1)
    workflow, _ = upload(api, app([start(q="paragraph"), search, end(text="t.text", found="t.json")]))
    api.ok(
        "POST",
        f"{workflow}/mappings",
        {"name": "search", "activity": "web.find", "arguments": {"query": "q"}},
    )
    outside.script("/find", Reply(body={"hits": 1}))
    assert api.run(workflow, {"q": "hi"})["output"] == {"text": '{"hits": 1}', "found": [{"hits": 1}]}
    [sent] = outside.calls["/find"]
    assert (sent.target, sent.json) == ("/find?exact=true", {"maxResults": 5, "q": "hi"})


def test_readiness_looks_into_code_and_sub_workflows(api):
    code = box("code", "code", code="import requests\ndef main():\n    return {}")
    workflow, _ = upload(api, app([start(), code]))
    assert api.ok("GET", f"{workflow}/readiness")["state"] == "needs_fixing"
    _, child = upload(api, app([start(), tool("t", "duck.search"), box("ask", "llm"), end()]))
    call = {"id": "call", "type": "sub_workflow", "config": {"workflow_id": child["id"]}}
    found = api.ok("GET", f"{api.create({'nodes': [call]})}/readiness")
    assert found["state"] == "needs_mapping"
    assert [(each["workflow_id"], each["code"]) for each in found["obstacles"]] == [
        (child["id"], "external_node"),
        (child["id"], "unknown_model"),
    ]


@pytest.mark.parametrize(
    ("body", "text", "sent"),
    [
        ('{"a": {{#start.q#}} "b": "<{{#start.q#}}>",}', 'x, "y"', {"a": 'x, "y"', "b": '<x, "y">'}),
        ("{'a': '{{#start.q#}}', b: {{#start.q#}}}", "[1]", {"a": "[1]", "b": [1]}),
        ("{{#start.q#}}", '```json\n{"a": 1,}\n```', {"a": 1}),
        ('{"{{#start.q#}}": 1}', "a", {"a": 1}),
    ],
)
def test_a_json_body_is_repaired(api, outside, body, text, sent):
    call = box(
        "call", "http-request", method="post", url=f"{outside.url}/in", body={"type": "json", "data": body}
    )
    workflow, _ = upload(api, app([start(q="paragraph"), call]))
    assert api.run(workflow, {"q": text})["status"] == "succeeded"
    [request] = outside.calls["/in"]
    assert (request.json, request.headers["content-type"]) == (sent, "application/json")


def test_a_request_takes_and_sends_files_and_is_retried_after_any_failure(api, outside):
    retry = {"retry_enabled": True, "max_retries": 1, "retry_interval": 0}
    parts = [{"key": "doc", "type": "file", "file": ["get", "files"]}, {"key": "note", "value": "hi"}]
    nodes = [
        start(),
        box("get", "http-request", url=f"{outside.url}/pdf", retry_config=retry),
        box(
            "put",
            "http-request",
            method="post",
            url=f"{outside.url}/in",
            body={"type": "form-data", "data": parts},
        ),
        end(files="put.files"),
    ]
    outside.script(
        "/pdf", Reply(404), Reply(body=b"%PDF-1.4 otter", headers={"Content-Type": "application/pdf"})
    )
    assert api.run(upload(api, app(nodes))[0])["output"] == {"files": []}
    assert re.search(
        rb'(?s)name="note".*hi.*name="doc"; filename=.*%PDF-1.4 otter', outside.calls["/in"][0].content
    )


def test_values_print_as_in_dify_and_a_typed_list_may_hold_null(api):
    types = {"yes": "boolean", "words": "array[string]", "rows": "array[object]", "none": "array[number]"}
    source = "def main():\n    return {'yes': True, 'words': ['é', None], 'rows': [{'a': False}], 'none': []}"
    code = box("c", "code", code=source, outputs={name: {"type": kind} for name, kind in types.items()})
    text = "|".join(f"{{{{#c.{name}#}}}}" for name in types)
    workflow, _ = upload(api, app([start(), code, box("say", "answer", answer=text)]))
    assert api.run(workflow)["output"] == {"answer": "True|- é\n- None|- {'a': False}|"}

    values, prompts = {"yes": False, "words": ["é"], "rows": [{"a": None}], "none": []}, []

    def perform(node_type, _id, inputs):
        prompts.append(inputs.get("prompt"))
        return Finished(values if node_type == "code" else {})

    output(app([start(), code, box("ask", "llm", prompt_template=[{"text": text}])]), perform)
    assert prompts[-1] == """False|["é"]|[{'a': None}]|"""


def test_an_export_that_is_cut_anywhere_is_refused_or_whole():
    template = box("t", "template-transform", template="é {{ q }}", variables=bound(q="start.q"))
    document = app([start(q="paragraph"), template, end(text="t.output")]) | {
        "kind": "app",
        "version": "0.3.0",
    }
    for node in document["workflow"]["graph"]["nodes"]:
        node |= {"position": {"x": 0, "y": 0}, "type": "custom"}
    content = yaml.safe_dump(document, allow_unicode=True).encode()
    whole, causes = translate_file(content, Limits())[1].canvas, []
    for length in range(30, len(content), 3):
        try:
            assert translate_file(content[:length], Limits())[1].canvas == whole
        except Invalid as refusal:
            causes.append(refusal.detail)
    assert [cause for cause in causes if "cut off" not in cause] == []
