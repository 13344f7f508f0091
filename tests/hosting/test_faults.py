"""Runs on two executors, while parts of the installation die."""

import json
import signal
import subprocess
from contextlib import contextmanager
from uuid import uuid4

import psutil
import pytest
from redis import Redis

from tests.canvases import canvas, chain, each_of, end, inside, loan, node, path, pause, post, state, value
from tests.installation import EDGEWISE, Installation, eventually
from tests.outside import Reply
from tests.runs.support import answer, calls, keys, run_of

pytestmark = pytest.mark.slow

TENANT_LIMIT = 4


@contextmanager
def another_executor(installation):
    env = installation.env | installation.service_settings
    output = installation.folder / f"executor-{uuid4()}.out"
    command = [EDGEWISE, "serve", "executor", "--port=0"]
    with (
        output.open("wb") as out,
        subprocess.Popen(command, env=env, cwd=installation.folder, stdout=out, stderr=out) as process,
    ):
        try:
            eventually(lambda: "Serving" in output.read_text())
            yield process
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    settings = {"max_runs_per_tenant": TENANT_LIMIT, "sweep_seconds": 1, "run_retention_days": 1}
    with (
        Installation(tmp_path_factory.mktemp("faults"), "--split", **settings) as running,
        another_executor(running),
    ):
        yield running


@pytest.fixture
def api(cluster):
    eventually(lambda: cluster.admin.get("/ready").is_success)
    return cluster.new_tenant()


def held_in_the_middle(api, outside):
    """A run of nested rounds that has made two calls, and is in the midst of its third."""
    inner = post(
        "call", f"{outside.url}/call", {"array": [path("context.rounds.outer.item"), path("context.index")]}
    )
    nodes = [
        each_of("outer", value(["a", "b"]), mode="sequential", collect=path("nodes.inner.results")),
        *inside(
            "outer", node("inner", "loop", config={"max_rounds": 2, "collect": path("nodes.call.body.got")})
        ),
        *inside("inner", inner | {"writes": {"state.count": value(1)}}),
        end(results=path("nodes.outer.results"), count=path("state.count")),
    ]
    gate = outside.hold("/gate")

    def held(call):
        gate.wait()
        return Reply(body={"got": call.json})

    outside.script("/call", *[lambda call: Reply(body={"got": call.json})] * 2, held)
    document = canvas(nodes, chain("outer", "done"), state=state(count={"default": 0, "reducer": "add"}))
    run = api.run(api.create(document), wait=False)
    eventually(lambda: outside.count("/call") == [3])
    return run, gate


def assert_whole(api, outside, run, repeats):
    output = api.await_run(run, "succeeded")["output"]
    assert output == {"results": [[["a", 0], ["a", 1]], [["b", 0], ["b", 1]]], "count": 4}
    sent = keys(outside, "/call")
    assert [sent.count(key) for key in dict.fromkeys(sent)] == [1, 1, 1 + repeats, 1]


def executor_calling(cluster, outside):
    executors = [process for process in cluster.processes() if "executor" in process.cmdline()]
    [calling] = [
        process
        for process in executors
        if any(link.raddr and link.raddr.port == outside.server_port for link in process.net_connections())
    ]
    return calling


def test_runs_past_a_tenants_limit_queue_and_hold_up_no_other_tenant(cluster, api, outside):
    gate, workflow = outside.hold("/a"), api.create(canvas(calls(outside, "a")))
    runs = [api.run(workflow, wait=False) for _ in range(TENANT_LIMIT + 3)]
    eventually(lambda: outside.count("/a") == [TENANT_LIMIT])
    assert run_of(cluster.new_tenant(), calls(outside, "b"))["status"] == "succeeded"
    queued = api.ok("GET", f"{workflow}/runs?status=queued")["items"]
    assert (len(queued), outside.count("/a")) == (3, [TENANT_LIMIT])
    api.ok("POST", f"/runs/{queued[0]['id']}/cancel")
    gate.set()
    assert sorted(api.await_run(run)["status"] for run in runs) == [
        "cancelled",
        *["succeeded"] * (len(runs) - 1),
    ]
    assert outside.count("/a") == [len(runs) - 1]


def test_a_schedule_fires_once_on_two_executors(api):
    workflow = api.create(canvas([end(due=path("context.triggered_at"))]))
    trigger = api.ok("POST", f"{workflow}/triggers", {"kind": "schedule", "cron": "* * * * * *"})
    eventually(lambda: len(api.ok("GET", f"{workflow}/runs")["items"]) >= 3)
    api.ok("DELETE", f"{workflow}/triggers/{trigger['id']}")
    due = [run["output"]["due"] for run in api.ok("GET", f"{workflow}/runs")["items"]]
    assert len(set(due)) == len(due)


def test_retention_deletes_only_runs_that_ended_long_ago(cluster, api):
    old, recent, waiting = run_of(api, [end()]), run_of(api, [end()]), run_of(api, [end()], step=True)
    aged = {run["id"]: f"0000{run['id'][4:]}" for run in (old, recent, waiting)}  # an id begins with its time
    for run_id, aged_id in aged.items():
        cluster.sql("UPDATE executor.runs SET id = $2 WHERE id = $1", run_id, aged_id)
    cluster.sql(
        "UPDATE executor.runs SET finished_at = now() - interval '25 hours' WHERE id = $1", aged[old["id"]]
    )
    eventually(lambda: api.get(f"/runs/{aged[old['id']]}").status_code == 404)
    assert [api.get(f"/runs/{aged_id}").status_code for aged_id in aged.values()] == [404, 200, 200]


def test_a_reference_erases_the_files_of_runs_that_retention_has_deleted(cluster, api):
    def files():
        return {file["file_id"] for file in api.ok("GET", "/files")["items"]}

    def erased(reference, **params):
        return api.ok("DELETE", "/runs", params={"reference": reference, **params})["files"]

    own, shared, in_use = (api.post("/files?filename=a.txt", content="a").json()["file_id"] for _ in range(3))
    saving = node("file", "archive-results", inputs={"results": {"object": {"name": value("Ann")}}})
    archiving, plain = api.create(canvas([saving])), api.create(canvas([end()]))
    old = [
        api.ok("POST", f"{workflow}/runs", {"inputs": {"files": given}, "reference": reference})["id"]
        for workflow, reference, given in ((archiving, "ann", [own, shared, in_use]), (plain, "bo", [shared]))
    ]
    api.ok("POST", f"{plain}/runs", {"inputs": {"file": in_use}, "reference": "cy"})
    # An id begins with its time, and other tables hold it.
    cluster.sql("DELETE FROM executor.journal WHERE run_id = ANY($1::uuid[])", old)
    cluster.sql(
        "WITH made AS (UPDATE executor.files SET run_id = ('0000' || substr(run_id::text, 5))::uuid"
        " WHERE run_id = ANY($1::uuid[]))"
        " UPDATE executor.runs SET id = ('0000' || substr(id::text, 5))::uuid,"
        " finished_at = now() - interval '25 hours' WHERE id = ANY($1::uuid[])",
        old,
    )
    eventually(lambda: all(api.get(f"/runs/0000{run_id[4:]}").status_code == 404 for run_id in old))
    assert (len(files()), erased("ann", workflow_id=plain.rpartition("/")[2])) == (4, 0)
    assert (erased("ann"), files()) == (2, {shared, in_use})
    assert (erased("bo"), files()) == (1, {in_use})
    assert not cluster.sql("SELECT 1 FROM executor.file_references")


def test_a_run_and_its_followers_outlive_the_emptying_and_the_death_of_redis(cluster, api, outside):
    run, gate = held_in_the_middle(api, outside)
    following = api.events(run)
    seen = [next(following)]
    with Redis.from_url(cluster.service_settings["EDGEWISE_REDIS_URL"]) as redis:
        redis.flushall()
    cluster.child("valkey-server").kill()
    gate.set()
    assert seen + list(following) == list(api.events(run))
    assert_whole(api, outside, run, repeats=0)


def test_a_queued_run_that_dbos_has_lost_is_queued_again(cluster, api, outside):
    gate, workflow = outside.hold("/held"), api.create(canvas([*calls(outside, "held"), end()]))
    # More than DBOS hands out while the tenant is full, so that the last stays in its queue.
    runs = [api.run(workflow, wait=False) for _ in range(2 * TENANT_LIMIT + 1)]
    lost = "DELETE FROM dbos.workflow_status WHERE workflow_uuid LIKE $1 || ':%' RETURNING true"
    eventually(lambda: cluster.sql(lost, runs[-1]["id"]))
    gate.set()
    assert {api.await_run(run)["status"] for run in runs} == {"succeeded"}
    assert outside.count("/held") == [len(runs)]


def test_an_executor_that_was_taken_for_dead_lets_go(cluster, api, outside):
    run, gate = held_in_the_middle(api, outside)
    frozen = executor_calling(cluster, outside)
    frozen.suspend()
    try:
        cluster.sql("UPDATE executor.heartbeats SET seen_at = '2000-01-01'")  # spares the wait
        eventually(lambda: outside.count("/call") == [5])
    finally:
        gate.set()
        frozen.resume()
    assert_whole(api, outside, run, repeats=1)
    assert len(api.steps(run, node_id="call")) == 4


def test_another_executor_finishes_the_runs_of_one_that_is_killed(cluster, api, outside):
    run, _ = held_in_the_middle(api, outside)
    executor_calling(cluster, outside).kill()
    eventually(lambda: outside.count("/call") == [5] and api.get("/ready").is_success)
    assert_whole(api, outside, run, repeats=1)


def test_a_planned_stop_repeats_no_call(cluster, api, outside):
    run, gate = held_in_the_middle(api, outside)
    leaving = executor_calling(cluster, outside)
    leaving.terminate()
    eventually(lambda: all(link.status != psutil.CONN_LISTEN for link in leaving.net_connections()))
    gate.set()
    eventually(lambda: outside.count("/call") == [4] and api.get("/ready").is_success)
    assert_whole(api, outside, run, repeats=0)


def test_events_wait_in_the_outbox_while_redis_hangs_and_the_sweep_does_their_work(cluster, api):
    valkey = eventually(lambda: cluster.child("valkey-server"))
    eventually(lambda: cluster.sql("SELECT count(*) FROM authoring.outbox") == [(0,)])
    valkey.suspend()
    try:
        api.create(loan())
        api.await_index()
        learnt = "SELECT workflows FROM reasoner.models WHERE tenant_id = $1"
        eventually(lambda: cluster.sql(learnt, api.ok("GET", "/me")["customer_id"]) == [(1,)])
        assert cluster.sql("SELECT count(*) FROM authoring.outbox") == [(1,)]
    finally:
        valkey.kill()
    eventually(lambda: cluster.sql("SELECT count(*) FROM authoring.outbox") == [(0,)])


def test_a_result_that_comes_while_postgresql_restarts_is_kept(cluster, api, outside):
    """The last test, as for ten seconds afterwards no executor is taken for dead."""
    asking = run_of(api, [pause("ask"), end()])
    run, gate = held_in_the_middle(api, outside)
    postgres = cluster.child("postgres")
    postgres.send_signal(signal.SIGQUIT)
    eventually(lambda: api.get(f"/runs/{run['id']}").status_code == 503)
    gate.set()
    eventually(lambda: api.get("/ready").is_success)
    assert_whole(api, outside, run, repeats=0)
    assert answer(api, asking["waiting"][0], wait=True)["status"] == "succeeded"


def test_workers_share_the_port_and_each_sees_a_publish_at_once(tmp_path):
    with Installation(tmp_path, "--workers=2") as running:
        [targets] = json.loads((running.home / "metrics-targets.json").read_text())
        first, second = (running.client(running.key) for _ in targets["targets"])
        first.base_url, second.base_url = (f"http://{target}" for target in targets["targets"])
        for version in range(1, 5):
            second.ok("PUT", "/workflows/counted", canvas([end(version=value(version))]))
            second.ok("POST", "/workflows/counted/publish", {"version": version})
            assert [each.run("/workflows/counted")["output"] for each in (first, second)] == [
                {"version": version}
            ] * 2
        for _ in range(30):  # each keeps its connection open
            assert running.client(running.key).run("/workflows/counted")["status"] == "succeeded"
        port = int(running.url.rpartition(":")[2])
        for process in (psutil.Process(running.process.pid), running.child("gateway")):
            assert any(link.raddr and link.laddr.port == port for link in process.net_connections())
        taken = running.command("up", f"--port={port}", "--workers=2", EDGEWISE_HOME=tmp_path / "other")
        assert "already in use" in taken.stderr
    assert (running.process.returncode, running.processes()) == (0, [])
