from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from edgewise_gateway.accounts.credentials import digest
from edgewise_gateway.accounts.delegation import Credential, delegate
from tests.assistant.support import Built, admission, chain, holder_of, operations
from tests.canvases import START, canvas, end, fields, post, value
from tests.installation import EDGEWISE


@asynccontextmanager
async def over_http(api, query="?allow_publishing=true", **options):
    headers = {"Authorization": f"Bearer {api.key}"}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=120, trust_env=False) as http,
        Client(
            streamable_http_client(f"{api.url}/mcp{query}", http_client=http), cache=None, **options
        ) as client,
    ):
        yield client


def over_stdio(api):
    settings = {"EDGEWISE_URL": api.url, "EDGEWISE_API_KEY": api.key}
    return Client(
        StdioServerParameters(command=EDGEWISE, args=["mcp", "--allow-publishing"], env=settings), cache=None
    )


@pytest.mark.parametrize("connect", [over_http, over_stdio])
async def test_the_official_client_builds_runs_and_queries_a_workflow(api, connect):
    async with connect(api) as client:

        async def use(tool, **arguments):
            reply = await client.call_tool(tool, arguments)
            assert not reply.is_error, reply.content
            return reply.structured_content

        made = {
            "workflow_id": (await use("create_workflow", name="Door", output_type="string"))["workflow_id"]
        }
        await use("add_workflow_variable", **made, name="Age", type="number")
        edited = await use("batch_edit_workflow", **made, operations=operations(admission()))
        assert (await use("execute_workflow", **made, input_values={"Age": 30}))["output"] == {
            "result": "admit"
        }
        found = await use("query_workflows", **made, query=f"What comes after {edited['ids']['nodes']['s']}?")
        assert found["results"][0]["target_node_id"] == edited["ids"]["nodes"]["d"]

        assert edited["ids"]["nodes"] == {each: each for each in "sdyn"}
        ends = await use("query_workflows", plan={"select": {"of": "nodes", "where": {"like": "end"}}})
        assert [each["id"] for each in ends["results"]] == ["n", "y"]
        assert (await use("summarize_workflow", **made))["step_count"] == 4
        first = await use("list_changes", **made, limit=2)
        last = await use("list_changes", **made, cursor=first["next_cursor"])
        assert [each["version"] for each in first["changes"] + last["changes"]] == [1, 2, 3]
        assert [each["status"] for each in (await use("list_runs", **made))["items"]] == ["succeeded"]
        assert (await use("list_publications", **made))["items"] == []

        own = f"run_{made['workflow_id']}"
        assert (await client.call_tool(own, {"Age": 3})).is_error
        await use("publish_workflow", **made, version=edited["version"])
        await use("modify_node", **made, node_id=edited["ids"]["nodes"]["n"], label="not yet live")
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert list(tools) == [*(tool["name"] for tool in api.ok("GET", "/tools")["items"]), own]
        assert tools[own].input_schema["properties"] == {"Age": {"type": "number"}}
        assert (await use(own, Age=3))["output"] == {"result": "refuse"}
        refusal = await client.call_tool(own, {"Age": "old"})
        assert (refusal.is_error, "invalid_inputs" in refusal.content[0].text) == (True, True)


async def test_a_model_makes_real_runs_and_publishes_only_if_allowed(api, outside):
    workflow = api.create(canvas([post("pay", f"{outside.url}/pay")]))
    named = {"workflow_id": workflow.rpartition("/")[2]}
    api.ok("POST", f"{workflow}/publish", {"version": 1})
    uses = [
        ("execute_workflow", named),
        ("execute_workflow", named | {"dry_run": False}),
        (f"run_{named['workflow_id']}", {}),
        ("publish_workflow", named | {"version": 1}),
    ]
    async with over_http(api, "") as client:
        tried, *refused = [await client.call_tool(*use) for use in uses]
    assert (tried.structured_content["dry_run"], outside.count("/pay")) == (True, [0])
    assert ['"not_allowed"' in each.content[0].text for each in refused] == [True] * 3
    async with over_http(api, "?allow_runs=true") as client:
        assert [(await client.call_tool(*use)).is_error for use in uses] == [False, False, False, True]
    assert outside.count("/pay") == [3]


async def test_a_canary_answers_its_share_of_a_workflows_tool(api, outside):
    workflow = api.create(canvas([START, end(rate=value(1))], output=fields(rate="number")))
    api.ok("POST", f"{workflow}/publish", {"version": 1})
    tool = f"run_{workflow.rpartition('/')[2]}"

    def try_out(document):
        version = api.ok("PUT", workflow, document)["version"]
        api.ok("POST", f"{workflow}/publish", {"version": version, "share": 0.999999})

    try_out(canvas([START, end(rate=value("low"))], output=fields(rate="string")))
    async with over_http(api, "") as client:
        assert (await client.call_tool(tool, {})).structured_content["output"] == {"rate": "low"}
        api.ok("POST", f"{workflow}/withdraw")
        try_out(canvas([post("pay", f"{outside.url}/canary")]))
        assert '"not_allowed"' in (await client.call_tool(tool, {})).content[0].text
    assert outside.count("/canary") == [0]


async def test_the_local_server_acts_with_an_editors_key_of_its_own(api, tmp_path):
    (tmp_path / "url").write_text(api.url)
    (tmp_path / "admin-key").write_text(api.key)
    local = StdioServerParameters(command=EDGEWISE, args=["mcp"], env={"EDGEWISE_HOME": str(tmp_path)})
    async with Client(local, cache=None) as client:
        made = await client.call_tool("create_workflow", {"name": "Door", "output_type": "string"})
    assert made.structured_content["version_info"]["created_by"] == "key:mcp"
    assert [key["role"] for key in api.ok("GET", "/keys")["items"] if key["name"] == "mcp"] == ["editor"]


def test_the_token_that_tools_get_for_an_admin_is_only_an_editors(installation, api):
    token = delegate(
        Credential("key", digest(api.key)), installation.service_settings["EDGEWISE_INTERNAL_SECRET"]
    )
    tools = installation.client(token)
    tools.create(canvas([]))
    tools.refused(403, "forbidden", "PUT", "/secrets/KEY", {"value": "x"})


async def test_an_older_client_has_the_role_of_its_key(installation, api):
    built = Built(api)
    installation.client().refused(401, "unauthenticated", "POST", "/mcp", {})
    async with over_http(holder_of(installation, api, "viewer"), mode="legacy") as client:
        assert not (await client.call_tool("get_current_workflow", {"workflow_id": built.id})).is_error
        refusal = await client.call_tool("add_node", {"workflow_id": built.id, "type": "start"})
    assert (refusal.is_error, "needs the role editor" in refusal.content[0].text) == (True, True)


@pytest.mark.parametrize("options", [{}, {"mode": "legacy"}])
async def test_a_contract_with_boolean_schemas_and_references_is_a_tool_too(api, options):
    word = {"$defs": {"word": {"type": "string"}}, "type": "object"}
    contract = {
        "input": word | {"properties": {"anything": True, "name": {"$ref": "#/$defs/word"}}},
        "output": word | {"properties": {"result": {"$ref": "#/$defs/word"}}},
    }
    built = Built(api)
    built.batch(chain({"type": "end", "label": "Hi"}))
    version = api.ok("PUT", built.path, {"contract": contract})["version"]
    built.use("publish_workflow", version=version)
    async with over_http(api, **options) as client:
        assert (await client.list_tools()).tools[-1].name == f"run_{built.id}"
        reply = await client.call_tool(f"run_{built.id}", {"anything": 1, "name": "Al"})
    assert reply.structured_content["output"] == {"result": "Hi"}
