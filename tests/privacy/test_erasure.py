import json

import pytest
from redis import Redis

from tests.canvases import START, canvas, chain, end, fields, node, path, pause, post, state, value
from tests.installation import eventually
from tests.model_server import Says
from tests.outside import Reply

NAME = "Zebulon-Quist"
NAMED = fields(name="string")


def tables_with(installation, text):
    """Of the whole database. Bytes show as their digits."""
    tables = installation.sql(
        "SELECT format('%I.%I', schemaname, tablename) FROM pg_tables"
        " WHERE schemaname NOT IN ('pg_catalog', 'information_schema')"
    )
    each = (
        f"SELECT '{name}' FROM {name} AS t WHERE strpos(t::text, $1) + strpos(t::text, $2) > 0"
        for (name,) in tables
    )
    return {name for (name,) in installation.sql(" UNION ".join(each), text, text.encode().hex())}


def upload(api, text):
    return api.post("/files", params={"filename": f"{text}.txt"}, content=text).json()["file_id"]


def test_nothing_of_a_person_stays_in_any_table(installation, api, outside, own_model):
    nodes = [
        START,
        node("say", "llm", config={"stream": True}, inputs={"prompt": path("input.name")}),
        node("ask", "pause", inputs={"prompt": path("input.name")}, timeout_seconds=3600),
        post("call", f"{outside.url}/call", path("input.name"), writes={"state.last": path("input.name")}),
        end(said=path("nodes.say.response")),
    ]
    saving = node("file", "archive-results", inputs={"results": {"object": {"name": path("input.name")}}})
    edges = [*chain("start", "say", "ask", "call", "done"), *chain("say", "file")]
    made = canvas(
        [saving, *nodes], edges, input=NAMED, state=state(last={"default": "", "scope": "conversation"})
    )
    workflow, prices = api.create(made), upload(api, "prices")
    own_model.will(f"Dear {NAME}")
    outside.script("/call", Reply(400, NAME))
    options = {"reference": NAME, "conversation_id": NAME, "callback_url": f"{outside.url}/back?{NAME}"}
    first = api.run(workflow, {"name": NAME, "scan": upload(api, NAME), "prices": prices}, **options)
    answer = {"waiting_id": first["waiting"][0]["id"], "outcome": "approved", "values": {"comment": NAME}}
    assert api.ok("POST", f"/runs/{first['id']}/answers", answer | {"wait": True})["status"] == "failed"
    retry = api.ok("POST", f"/runs/{first['id']}/retry", {}, headers={"Idempotency-Key": "k"})
    api.ok("PUT", workflow, made | {"nodes": [saving, *nodes[:-1], end(said=value(1))]})
    backtest = api.ok("POST", f"{workflow}/backtests", {})
    api.ok("POST", f"{workflow}/backtests", {"inputs": [{"name": NAME, "reference": NAME}]})
    other = api.run(api.create(canvas([START, end()])), {"prices": prices}, reference="another")
    own_model.will(Says(calls=[("get_run", {"run_id": retry["id"]})]), "Done")
    chat = api.ok("POST", "/assistant/conversations", {})
    api.ok("POST", f"/assistant/conversations/{chat['id']}/messages", {"text": "How did it go?"})
    held_by = {"runs", "journal", "waits", "callbacks", "files", "conversations", "backtest_differences"}
    assert tables_with(installation, NAME) >= {"assistant.turns", *(f"executor.{name}" for name in held_by)}
    tokens = Redis.from_url(installation.service_settings["EDGEWISE_REDIS_URL"])
    assert tokens.keys(f"*{first['id']}*")

    erased = api.ok("DELETE", "/runs", params={"reference": NAME})

    assert erased == {"run_ids": [first["id"], retry["id"]], "files": 2, "conversations": 1, "backtests": 1}
    eventually(lambda: not tables_with(installation, NAME), 20)
    assert not tokens.keys(f"*{first['id']}*")
    left = api.ok("GET", f"/runs/{retry['id']}")
    assert (left["version"], left["status"], left["outcome"], left["inputs"]) == (1, "succeeded", "ok", {})
    assert (api.steps(retry), [event["run"] for event in api.events(retry)]) == ([], [left])
    api.refused(409, "run_erased", "POST", f"/runs/{first['id']}/retry", {})
    assert api.ok("GET", f"/backtests/{backtest['id']}")["runs"] == []
    assert api.ok("POST", f"{workflow}/backtests", {})["total"] == 0
    assert api.ok("GET", f"/runs/{other['id']}") == other
    assert [file["file_id"] for file in api.ok("GET", "/files")["items"]] == [prices]
    [entry] = api.ok("GET", "/audit", params={"about": retry["id"], "action": "erase_runs"})["items"]
    assert entry["details"] == {"run_ids": erased["run_ids"]}


@pytest.mark.parametrize("is_waiting", [False, True])
def test_a_run_that_is_erased_half_way_goes_no_further(installation, api, outside, is_waiting):
    gate, name = outside.hold("/first"), f"Halfway-{is_waiting}"
    first = pause("first") if is_waiting else post("first", f"{outside.url}/first", path("input.name"))
    workflow = api.create(canvas([START, first, post("second", f"{outside.url}/second")], input=NAMED))
    run = api.run(workflow, {"name": name}, wait=is_waiting)
    eventually(lambda: is_waiting or outside.count("/first") == [1])
    assert api.ok("DELETE", f"/runs/{run['id']}") == api.ok("DELETE", f"/runs/{run['id']}")
    gate.set()
    api.run(api.create(canvas([START, post("later", f"{outside.url}/later")])))
    assert api.ok("GET", f"/runs/{run['id']}")["status"] == "cancelled"
    assert (outside.count("/second"), api.ok("GET", "/waits")["items"]) == ([0], [])
    assert not tables_with(installation, name)


@pytest.mark.slow
def test_later_runs_of_a_conversation_are_erased_only_when_asked(installation, api):
    noting = node("note", writes={"state.names": path("input.name")})
    kept = state(names={"default": [], "reducer": "append", "scope": "conversation"})
    workflow = api.create(canvas([START, noting], input=NAMED, state=kept))
    before, run, after = (
        api.run(workflow, {"name": name}, conversation_id="c") for name in ("a", "Ysolde", "b")
    )
    dry = api.run(workflow, {"name": "c"}, conversation_id="c", dry_run=True)
    problem = api.refused(409, "remembered_by_later_runs", "DELETE", f"/runs/{run['id']}")
    assert problem["run_ids"] == [after["id"], dry["id"]]
    assert api.ok("GET", f"/runs/{run['id']}") == run

    done = installation.command(
        "runs", "erase", run["id"], "--with-later-runs", "--json", EDGEWISE_API_KEY=api.key
    )
    assert json.loads(done.stdout)["run_ids"] == [run["id"], after["id"], dry["id"]]
    assert api.ok("GET", f"/runs/{before['id']}") == before
    assert not tables_with(installation, "Ysolde")


def test_a_reference_is_erased_within_its_tenant_and_if_asked_one_workflow(installation, api):
    stranger, plain = installation.new_tenant(), canvas([START, end()])
    theirs = stranger.run(stranger.create(plain), reference="r")
    one, two = (api.run(api.create(plain), reference="r") for _ in range(2))
    api.refused(422, "invalid_request", "DELETE", "/runs")
    api.refused(404, "workflow_not_found", "DELETE", "/runs?reference=r&workflow_id=nothing")
    assert api.ok("DELETE", f"/runs?reference=r&workflow_id={one['workflow_id']}")["run_ids"] == [one["id"]]
    assert api.ok("DELETE", "/runs?reference=r")["run_ids"] == [two["id"]]
    assert api.ok("DELETE", "/runs?reference=r")["run_ids"] == []
    assert stranger.ok("GET", f"/runs/{theirs['id']}") == theirs
