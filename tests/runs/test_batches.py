"""Many runs in one request."""

from edgewise import Client
from edgewise.models.batches import BatchRun
from tests.canvases import canvas, end, fields, path, post

NUMBER = fields(n={"type": "number"})
ECHO = canvas([end(n=path("input.n"))], input=NUMBER)


def runs_of(*numbers):
    return [{"inputs": {"n": number}} for number in numbers]


def test_each_item_is_a_stored_run_or_is_refused_by_itself(api):
    workflow = api.create(ECHO)
    asked = [*runs_of(1, "two"), {"input": {}}, 4, {"inputs": {"n": 5}, "reference": "fifth"}]
    reply = api.post(f"{workflow}/runs/batch", json={"runs": asked})
    items = reply.json()["items"]
    assert reply.status_code == 201
    assert [each["output"] for each in items] == [{"n": 1}, None, None, None, {"n": 5}]
    refused = [(each["id"], each["status"], each["error"]["code"]) for each in items[1:4]]
    assert refused == [(None, "refused", code) for code in ("invalid_inputs", *["invalid_request"] * 2)]
    assert items[1]["errors"][0]["pointer"] == "/inputs/n"
    stored = api.ok("GET", f"{workflow}/runs")["items"]
    assert [{name: run[name] for name in items[0]} for run in stored] == [items[4], items[0]]
    assert [step["status"] for step in api.steps(items[4])] == ["succeeded"]


def test_a_refused_item_keeps_its_reference(api):
    asked = [
        {"inputs": {"n": "one"}, "reference": "A-1"},
        {"inputs": 2, "reference": "A-2"},
        {"reference": 3},
    ]
    items = api.ok("POST", f"{api.create(ECHO)}/runs/batch", {"runs": asked})["items"]
    assert [(each["id"], each["reference"]) for each in items] == [(None, "A-1"), (None, "A-2"), (None, None)]


def test_a_batch_has_at_most_ten_thousand_runs(api):
    workflow = api.create(ECHO)
    api.refused(422, "invalid_request", "POST", f"{workflow}/runs/batch", {"runs": runs_of(*range(10_001))})
    items = api.ok("POST", f"{workflow}/runs/batch", {"runs": runs_of(*range(10_000))})["items"]
    assert [each["output"]["n"] for each in items] == list(range(10_000))
    assert api.ok("GET", f"{workflow}/statistics")["runs"] == {"succeeded": 10_000}


def test_a_repeated_batch_gives_the_same_runs(api):
    workflow, key = api.create(ECHO), {"Idempotency-Key": "once"}
    first, second = (
        api.ok("POST", f"{workflow}/runs/batch", {"runs": runs_of(1, "two", 3)}, headers=key)
        for _ in range(2)
    )
    assert first == second
    assert len(api.ok("GET", f"{workflow}/runs")["items"]) == 2


async def test_a_batch_with_more_calls_than_its_tenant_has_room_for_makes_each_once(api, outside):
    nodes = [post("call", f"{outside.url}/echo", path("input.n")), end(n=path("nodes.call.body.got"))]
    workflow_id = api.create(canvas(nodes, input=NUMBER)).rpartition("/")[2]
    runs = [BatchRun(inputs={"n": 0}, reference="first"), *({"n": n} for n in range(1, 130))]
    async with Client(api.url, api.key) as client:
        items = await client.run_batch(workflow_id, runs)
    assert [each.output for each in items] == [{"n": n} for n in range(130)]
    assert items[0].reference == "first"
    assert len(outside.calls["/echo"]) == 130
