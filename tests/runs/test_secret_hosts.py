"""A secret goes only where it is allowed to. Both servers are the tests' own, on loopback."""

import pytest
from alembic import command
from sqlalchemy import text

from edgewise_platform.database import Database
from edgewise_platform.destinations import Local, host_of, is_listed, spelled_out
from edgewise_platform.migrations.upgrading import alembic_config
from edgewise_platform.settings import Settings
from tests.canvases import canvas, end, fields, node, path, post, value
from tests.model_server import Says
from tests.outside import ALLOWED_HOST, Outside, Reply
from tests.runs.support import run_of

TOKEN, KEY = "tk-71c0de55aa90b3f4", {"secret": "KEY"}


@pytest.fixture
def elsewhere():
    with Outside() as server:
        yield server


def store(api, **allowed):
    return api.ok("PUT", "/secrets/KEY", {"value": TOKEN, **allowed})


def hosts(api):
    return api.ok("GET", "/secrets")["items"][0]["hosts"]


def sending(url):
    return node("n", "http_request", inputs={"url": url, "bearer_token": KEY})


def holding(**items):
    return {"object": items}


def test_the_first_use_ties_it_to_a_spelled_host_and_never_to_a_computed_one(api, outside, elsewhere):
    store(api)
    computed = api.create(canvas([sending(path("input.url"))], input=fields(url="string")))
    error = api.run(computed, {"url": elsewhere.url})["error"]
    assert (error["code"], hosts(api)) == ("secret_not_allowed", None)
    assert f"edgewise secrets allow KEY --host {host_of(elsewhere.url)}" in error["message"]

    assert (
        run_of(api, [sending({"template": outside.url + "/{{ context.run_id }}"})])["status"] == "succeeded"
    )
    assert store(api)["hosts"] == [host_of(outside.url)]  # a new value keeps them
    assert api.run(computed, {"url": outside.url})["status"] == "succeeded"
    assert run_of(api, [sending(value(elsewhere.url))])["error"]["code"] == "secret_not_allowed"
    assert not elsewhere.calls

    api.ok("PUT", "/secrets/KEY", {"hosts": [ALLOWED_HOST]})
    api.run(computed, {"url": elsewhere.url})
    assert elsewhere.calls["/"][0].headers["authorization"] == f"Bearer {TOKEN}"


WAYS_OUT = {
    "body": lambda url: post("n", url, {"array": [KEY]}),
    "notice": lambda url: node("n", "notify-status", inputs={"url": value(url), "message": KEY}),
    "clone": lambda url: node("n", "clone-repo", inputs={"repo": value(url), "token": KEY}),
    "tool": lambda url: node(
        "n",
        "tool",
        config={"activity": "http_request"},
        inputs={"arguments": holding(url=value(url), bearer_token=KEY)},
    ),
    "mcp auth": lambda url: node("n", "tool", config={"mcp_url": url, "tool": "t"}, inputs={"mcp_auth": KEY}),
    "mcp argument": lambda url: node(
        "n", "tool", config={"mcp_url": url, "tool": "t"}, inputs={"arguments": holding(a=KEY)}
    ),
    "activity": lambda _: node("n", "ours"),
    "code": lambda _: node("n", "code", config={"source": "def main(inputs): return 1"}, inputs={"key": KEY}),
    "comparison": lambda _: node(
        "n",
        "deployment-check",
        inputs={"requirements": holding(r=holding(actual=KEY, op=value("eq"), expected=value("t")))},
    ),
}


@pytest.mark.parametrize("way", WAYS_OUT)
def test_every_way_out_is_checked(api, outside, elsewhere, way):
    store(api, hosts=[host_of(outside.url)])
    api.ok("PUT", "/catalog/activities/ours", {"endpoint": {"url": elsewhere.url, "secret": "KEY"}})
    run = run_of(api, [WAYS_OUT[way](elsewhere.url)])
    assert (run["error"]["code"], elsewhere.calls) == ("secret_not_allowed", {})


def test_code_is_given_it_once_allowed(api):
    store(api, allow_code=True)
    code = node(
        "n", "code", config={"source": "def main(inputs): return len(inputs['key'])"}, inputs={"key": KEY}
    )
    assert run_of(api, [code, end(n=path("nodes.n.result"))])["output"] == {"n": len(TOKEN)}


def test_a_redirect_is_followed_only_if_it_leaves_the_secret_behind(api, outside, elsewhere):
    store(api)

    def redirected(status, target, step):
        outside.script("/x", Reply(status, headers={"Location": elsewhere.url + target}))
        return (run_of(api, [step])["error"] or {}).get("code")

    in_header, in_body = sending(value(f"{outside.url}/x")), post("n", f"{outside.url}/x", KEY)
    assert redirected(307, "/kept", in_body) == "secret_not_allowed"
    assert redirected(302, f"/kept?key={TOKEN}", in_header) == "secret_not_allowed"
    assert [redirected(307, "/free", in_header), redirected(303, "/free", in_body)] == [None, None]
    assert elsewhere.count("/kept", "/free") == [0, 2]
    assert TOKEN not in str(elsewhere.calls)


def test_an_agents_model_cannot_choose_the_host(api, own_model, elsewhere):
    store(api)
    own_model.will(Says(calls=[("get", {"url": elsewhere.url})]), "Done.")
    inputs = {"prompt": value("Go"), "fixed_arguments": holding(get=holding(bearer_token=KEY))}
    agent = node("n", "agent", config={"tools": [{"name": "get", "activity": "http_request"}]}, inputs=inputs)
    assert (run_of(api, [agent])["error"]["code"], elsewhere.calls, hosts(api)) == (
        "secret_not_allowed",
        {},
        None,
    )


async def test_the_migration_ties_secrets_to_what_stored_workflows_name(installation, api):
    for name, stored in {
        "KEY": TOKEN,
        "HOOK": "https://hooks.example/Zq81",
        "OWN": "x",
        "LOOSE": "y",
    }.items():
        api.ok("PUT", f"/secrets/{name}", {"value": stored})
    api.ok(
        "PUT", "/catalog/activities/ours", {"endpoint": {"url": "http://ours.example:81", "secret": "OWN"}}
    )
    workflow = api.create(canvas([sending(value("https://old.example"))]))
    api.ok("PUT", workflow, canvas([sending({"secret": "HOOK"})]))
    api.create(canvas([WAYS_OUT["code"](None)]))
    api.create(
        canvas([node("n", "http_request", inputs={"url": path("input.url"), "body": {"secret": "LOOSE"}})])
    )
    kept = installation.service_settings
    settings = Settings(
        database_url=kept["EDGEWISE_DATABASE_URL"], encryption_key=kept["EDGEWISE_ENCRYPTION_KEY"]
    )

    def migrate_again(connection):
        connection.execute(text("ALTER TABLE executor.secrets DROP hosts, DROP allow_code"))
        connection.execute(text("UPDATE executor.alembic_version SET version_num = '0002'"))
        config = alembic_config("executor", connection)
        config.attributes["settings"] = settings
        command.upgrade(config, "0003")
        query = text(
            "SELECT name, hosts, allow_code FROM executor.secrets WHERE tenant_id = :id ORDER BY name"
        )
        return connection.execute(query, {"id": api.ok("GET", "/me")["customer_id"]}).all()

    database = Database(settings)
    try:
        async with database.engine.connect() as connection:  # it is never committed
            assert await connection.run_sync(migrate_again) == [
                ("HOOK", ["hooks.example:443"], False),
                ("KEY", ["hooks.example:443", "old.example:443"], True),
                ("LOOSE", None, False),
                ("OWN", ["ours.example:81"], False),
            ]
    finally:
        await database.engine.dispose()


@pytest.mark.parametrize("body", [{"hosts": []}, {"value": "x", "hosts": ["https://a.example/"]}])
def test_a_secret_needs_a_value_and_hosts_that_are_hosts(api, body):
    api.refused(422, "invalid_request", "PUT", "/secrets/KEY", body)


@pytest.mark.parametrize(
    ("url", "places"),
    [
        (value("https://A.example/x"), ["a.example:443"]),
        (value("http://[::1]:81"), ["[::1]:81"]),
        ({"template": "https://a.example/{{ input.id }}"}, ["a.example:443"]),
        ({"template": "https://a.example{{ input.path }}"}, ["a.example:443"]),
        ({"template": "https://api.{{ input.zone }}/x"}, []),
        ({"template": "https://{{ input.host }}/x"}, []),
        ({"path": "input.url", "default": "https://a.example"}, []),
        ({"first": [path("input.url"), value("https://a.example")]}, []),
    ],
)
def test_which_hosts_are_spelled_out(url, places):
    assert list(spelled_out(sending(url), {})) == [("KEY", place) for place in places]
    assert list(spelled_out(WAYS_OUT["code"](url), {})) == [("KEY", Local.CODE)]


@pytest.mark.parametrize(
    ("url", "is_allowed"),
    [
        ("http://a.example:81/", True),
        ("https://A.example./", True),
        ("https://b.example/", True),
        ("http://b.example/", False),
        ("https://sub.a.example/", False),
        ("https://a.example.other.example/", False),
        ("https://a.example@other.example/", False),
    ],
)
def test_which_hosts_are_listed(url, is_allowed):
    assert is_listed(host_of(url), ["a.example", "b.example:443"]) == is_allowed
