import pytest

from edgewise import Client
from edgewise_core.values import NodeFailure
from edgewise_platform.egress.rule import EgressRule
from edgewise_platform.llm import Endpoint, ModelClient, user
from edgewise_platform.llm.guarded import GuardedTransport
from edgewise_platform.llm.http import http_client
from tests.assistant.support import Talk
from tests.canvases import START, canvas, chain, each_of, end, inside, node, pause, value
from tests.model_server import fails
from tests.models.support import PNG, calls, error_code, literals, outputs, run_node
from tests.outside import Outside
from tests.runs.support import answer

HELLO = literals(prompt="Hello")


def test_a_node_gets_the_model_it_names_or_else_the_tenants_default_or_the_installations(model, model_api):
    def asked(name):
        step = run_node(model_api, "llm", {"model": name}, HELLO)
        request = model.requests[-1]
        return request.body["model"], request.headers["authorization"].removeprefix("Bearer "), step["notes"]

    assert asked(None) == asked("default") == ("scripted", "installation-key", [])
    model_api.ok("PUT", "/models/vendor/large", {"base_url": model.url, "api_key": "own-key"})
    model_api.ok("PUT", "/models/default", {"base_url": model.url, "model": "small"})
    assert asked("vendor/large") == ("vendor/large", "own-key", [])
    assert asked(None) == ("small", "none", [])
    assert asked("scripted") == ("scripted", "installation-key", [])


def test_no_other_model_answers_for_one_that_does_not_exist(model, model_api):
    step = run_node(model_api, "llm", {"model": "scirpted"}, HELLO)
    assert (error_code(step), model.requests) == ("unknown_model", [])
    assert "Did you mean 'scripted'?" in step["error"]["message"]


def test_a_waiting_run_of_revision_0_still_gets_the_default_model(model, model_api, model_installation):
    nodes = [pause("ask"), node("n", "llm", config={"model": "vendor/large"}, inputs=HELLO)]
    run = model_api.run(model_api.create(canvas(nodes)))
    model_installation.sql(
        "UPDATE executor.runs SET setup = (setup::jsonb - 'revision')::json WHERE id = $1", run["id"]
    )
    assert answer(model_api, run["waiting"][0], wait=True)["status"] == "succeeded"
    assert model.requests[0].body["model"] == "scripted"


def test_a_key_is_never_readable_and_never_follows_a_new_address(model, model_api, model_installation):
    saved = model_api.ok(
        "PUT", "/models/m", {"base_url": model.url, "api_key": "sk-private", "max_retries": 0}
    )
    model.default = fails(500, "Bad key sk-private")
    step = run_node(model_api, "llm", {"model": "m"}, HELLO)
    assert (saved["has_key"], error_code(step), len(model.requests)) == (True, "model_unavailable", 1)
    stored = model_installation.sql("SELECT * FROM executor.models")
    assert "sk-private" not in str([saved, step, stored, model_api.ok("GET", "/models")])
    assert not model_api.ok("PUT", "/models/m", {"base_url": f"{model.url}/other"})["has_key"]


def test_models_belong_to_one_tenant_and_to_its_admins(model, model_api, model_installation):
    model_api.ok("PUT", "/models/m", {"base_url": model.url})
    other = model_installation.new_tenant()
    for method in ("GET", "DELETE"):
        other.refused(404, "model_not_found", method, "/models/m")
    editor = model_installation.client(
        model_api.ok("POST", "/keys", {"name": "e", "role": "editor"})["api_key"]
    )
    editor.refused(403, "forbidden", "PUT", "/models/m", {"base_url": model.url})
    assert [each["name"] for each in editor.ok("GET", "/models")["items"]] == ["m"]


def test_bad_settings_are_refused(model, model_api):
    for body in (
        {"base_url": "models.example.com"},
        {"base_url": model.url.replace("//", "//me:password@")},
        {"base_url": model.url, "api_key": "two\nlines"},
        {"base_url": model.url, "model": "\0"},
    ):
        model_api.refused(422, "invalid_request", "PUT", "/models/m", body)
    with Outside("127.0.0.3") as private:
        model_api.refused(422, "egress_refused", "PUT", "/models/m", {"base_url": private.url})


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
async def test_the_egress_rule_holds_at_each_connection(model, host):
    async def ask(allowed):
        async with http_client(GuardedTransport(EgressRule(allowed))) as http:
            endpoint = Endpoint(model.url.replace("127.0.0.1", host), "m")
            return await ModelClient(endpoint, http=http).chat([user("Hello")])

    with pytest.raises(NodeFailure, match="EDGEWISE_EGRESS_ALLOW"):
        await ask("")
    assert model.requests == []
    assert (await ask(model.address)).text == "scripted reply"


def test_an_address_that_is_no_longer_allowed_is_not_called(model, model_api, model_installation):
    model_api.ok("PUT", "/models/moved", {"base_url": model.url})
    with Outside("127.0.0.3") as private:
        model_installation.sql("UPDATE executor.models SET base_url = $1 WHERE name = 'moved'", private.url)
        assert error_code(run_node(model_api, "llm", {"model": "moved"}, HELLO)) == "egress_refused"
    assert private.calls == {}


def test_the_assistant_does_not_call_such_an_address_either(model, model_api, model_installation):
    model_api.ok("PUT", "/models/default", {"base_url": model.url, "model": "moved"})
    picture = model_api.ok("POST", "/files?filename=chart.png", PNG)["file_id"]
    with Outside("127.0.0.3") as private:
        model_installation.sql("UPDATE executor.models SET base_url = $1 WHERE model = 'moved'", private.url)
        assert Talk(model_api).turn()["error"]["code"] == "egress_refused"
        model_api.refused(422, "egress_refused", "POST", "/assistant/drafts", {"file_id": picture})
    assert private.calls == {}


def test_tokens_add_up_by_run_model_and_tenant(model, model_api, model_installation):
    model_api.ok("PUT", "/models/own", {"base_url": model.url})
    rounds = each_of("each", value(list(range(12))), concurrency=12)
    nodes = [START, rounds, *inside("each", node("n", "llm", config={"model": "own"}, inputs=HELLO)), end()]
    assert model_api.run(model_api.create(canvas(nodes, chain("start", "each", "done"))))["usage"] == calls(
        12
    )
    assert len({request.headers["idempotency-key"] for request in model.requests}) == 12
    outputs(run_node(model_api, "llm", {}, HELLO))

    report = model_api.ok("GET", "/usage")
    assert report["total"] == calls(13) | {"calls": 13}
    assert report["by_model"] == [
        calls(12) | {"calls": 12, "model": "own", "is_shared": False},
        calls(1) | {"calls": 1, "model": "scripted", "is_shared": True},
    ]
    assert sum(day["calls"] for day in report["by_day"]) == 13
    assert model_api.ok("GET", "/usage?until=0001-01-02")["by_day"] == []
    assert model_installation.new_tenant().ok("GET", "/usage")["total"]["calls"] == 0
    model_api.refused(422, "invalid_request", "GET", "/usage?since=2030-01-02&until=2030-01-01")


async def test_the_client_manages_models(model, model_api):
    async with Client(model_api.url, model_api.key) as client:
        saved = await client.set_model("vendor/large-2.1", model.url, api_key="k", timeout_seconds=20)
        assert (
            [each async for each in client.list_models()] == [saved] == [await client.get_model(saved.name)]
        )
        await client.delete_model(saved.name)
        assert [each async for each in client.list_models()] == []
        assert (await client.get_usage(since=saved.updated_at.date())).total.calls == 0
