"""Each limit at its default, on every route that it concerns."""

import json
from contextlib import closing
from http.client import HTTPConnection

import pytest

from edgewise_gateway.routing import PUBLIC_PATHS
from tests.api.contract import OPERATIONS, example_body, json_schema
from tests.canvases import START, call, canvas, each_of, inside, node, path, post
from tests.contract.furnishing import WORKFLOW, Furnished
from tests.outside import Outside

WITH_A_BODY = [route for route, operation in OPERATIONS.items() if "requestBody" in operation]
WITH_JSON = [route for route in WITH_A_BODY if json_schema(OPERATIONS[route]["requestBody"])]
TOO_MANY = {
    "nodes": [node(f"n{number}") for number in range(5001)],
    "edges": [{"source": "a", "target": "b"}] * 20_001,
}
TOO_LARGE = {"age": "é" * 2_000_001}


@pytest.fixture(scope="module")
def tenant(installation):
    with Outside() as own:
        furnished = Furnished(installation.new_tenant(), own.url)
        furnished.ids["draft_id"] = furnished.ids["chat_id"]
        yield furnished


def refused_for(api, method, address, body):
    return api.refused(422, "limit_exceeded", method, address, body)["limit"]


def test_a_body_is_refused_by_its_stated_length_before_it_is_sent(tenant):
    for method, route in WITH_A_BODY:
        is_upload = "application/octet-stream" in OPERATIONS[method, route]["requestBody"]["content"]
        name, most = ("max_upload_bytes", 50_000_000) if is_upload else ("max_body_bytes", 10_000_000)
        headers = {"Authorization": f"Bearer {tenant.api.key}", "Content-Length": most + 1}
        with closing(HTTPConnection(tenant.api.url.removeprefix("http://"), timeout=120)) as connection:
            connection.request(method.upper(), tenant.path(route), headers=headers)
            reply = connection.getresponse()
            limit = json.load(reply).get("limit")
        assert (reply.status, limit) == (413, None if route in PUBLIC_PATHS else name), route


def test_deep_nesting_is_refused_in_every_body(tenant):
    deep = b'{"a":' * 65 + b"1" + b"}" * 65
    for method, route in [*WITH_JSON, ("post", "/mcp")]:
        assert refused_for(tenant.api, method, tenant.path(route), deep) == "max_nesting", route
    file = json.dumps(canvas([START | {"data": json.loads(deep)}])).encode()
    assert refused_for(tenant.api, "POST", "/imports", file) == "max_nesting"


@pytest.mark.parametrize("part", TOO_MANY)
def test_an_oversized_canvas_is_refused_wherever_one_is_taken(tenant, part):
    sent = {"nodes": [], "edges": []} | {part: TOO_MANY[part]}
    for method, address, body in (
        ("POST", "/workflows", sent),
        ("PUT", WORKFLOW, sent),
        ("POST", f"{WORKFLOW}/validate", sent),
        ("POST", f"{WORKFLOW}/import", {"canvas": sent}),
        ("POST", "/reason", sent),
        ("POST", "/imports", sent),
        ("POST", "/imports/inspect", sent),
        ("POST", "/imports", canvas([START]) | {"history": [{"canvas": sent}]}),
    ):
        assert refused_for(tenant.api, method, address, body) == f"max_{part}", address
    assert tenant.api.ok("GET", WORKFLOW)["version"] == 2


def test_edits_cannot_take_a_canvas_past_the_limit(api):
    workflow = api.create({"nodes": [node(f"n{number}", "comment") for number in range(5000)]})
    one_more = {"operations": [{"op": "add_node", "node": {"type": "comment"}}]}
    assert refused_for(api, "POST", f"{workflow}/edits", one_more) == "max_nodes"


def test_a_large_value_is_refused_wherever_a_run_could_get_it(tenant):
    stand_ins = {"guardian": {"outputs": TOO_LARGE}}
    case = example_body("put", "/workflows/{workflow_id}/checks")["cases"][0]
    for method, address, body in (
        ("POST", f"{WORKFLOW}/runs", {"inputs": TOO_LARGE}),
        ("POST", f"{WORKFLOW}/runs", {"inputs": {"age": 1}, "dry_run": True, "stand_ins": stand_ins}),
        ("POST", "/hooks/{token}", TOO_LARGE),
        ("POST", "/runs/{run_id}/answers", {"waiting_id": tenant.ids["waiting_id"], "values": TOO_LARGE}),
        ("POST", f"{WORKFLOW}/triggers", {"kind": "webhook", "inputs": TOO_LARGE}),
        ("PUT", f"{WORKFLOW}/checks", {"cases": [case | {"inputs": TOO_LARGE}]}),
        ("POST", f"{WORKFLOW}/reason", {"dry_run": {"inputs": TOO_LARGE}}),
        ("POST", "/trials", {"node": START, "values": TOO_LARGE}),
    ):
        assert refused_for(tenant.api, method, tenant.path(address), body) == "max_value_bytes", address


def test_too_many_items_fail_a_container_before_its_first_round(api, outside):
    nodes = [each_of("each", path("input.items")), *inside("each", post("tell", outside.url))]
    run = api.run(api.create(canvas(nodes, [])), {"items": [0] * 10_001})
    assert (run["error"]["code"], "max_rounds" in run["error"]["message"]) == ("limit_exceeded", True)
    assert outside.calls == {}


def test_a_run_is_stopped_at_its_last_step(api):
    rounds = node("again", "loop", config={"max_rounds": 10_000})
    body = inside("again", *(node(f"n{number}") for number in range(11)))
    error = api.run(api.create(canvas([rounds, *body], [])))["error"]
    assert (error["code"], "max_steps" in error["message"]) == ("limit_exceeded", True)


def test_calls_that_nest_too_deep_are_refused_before_the_run(api):
    api.ok("PUT", "/workflows/w0", canvas([START]))
    for depth in range(1, 18):
        api.ok("PUT", f"/workflows/w{depth}", canvas([call("next", f"w{depth - 1}")]))
    assert api.run("/workflows/w16")["status"] == "succeeded"
    assert (
        "max_call_depth" in api.refused(422, "invalid_workflow", "POST", "/workflows/w17/runs", {})["detail"]
    )
    assert api.ok("GET", "/workflows/w17/runs")["items"] == []
