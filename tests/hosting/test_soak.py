"""Every part of `up --split` is killed in turn, while callers go on saving, running and searching."""

import time
from collections import defaultdict
from contextlib import contextmanager, suppress

import psutil
import pytest

from edgewise_gateway.routing import SERVICES
from tests.canvases import SCAN, canvas, clone, links, node, value
from tests.hosting.traffic import Traffic
from tests.installation import Installation, eventually
from tests.outside import Outside
from tests.runs.support import calls

pytestmark = pytest.mark.slow

TO_COMPLETE = {"nodes": [clone(), SCAN], "auto_reason": True}


@contextmanager
def service_down(installation, name):
    """Its successor is held still before it listens, so the outage lasts as long as the block."""
    (killed := installation.child(name)).kill()
    successor = eventually(lambda: (found := installation.child(name)) != killed and found)
    successor.suspend()
    try:
        yield
    finally:
        successor.resume()


@contextmanager
def server_down(installation, program, needed_file):
    """No successor can start without that file."""
    file, server = installation.home / needed_file, installation.child(program)
    doomed = [server, *server.children()]
    aside = file.rename(file.with_suffix(".aside"))
    try:
        for process in doomed:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        yield
    finally:
        aside.rename(file)


def outage(installation, part):
    if part in SERVICES:
        return service_down(installation, part)
    return server_down(installation, part, "postgres/pg_hba.conf" if part == "postgres" else "valkey.conf")


def await_return(installation, part):
    def is_listening():
        with suppress(psutil.NoSuchProcess):
            sockets = (process := installation.child(part)) and process.net_connections("tcp4")
            return any(each.status == psutil.CONN_LISTEN for each in sockets or ())

    # Asking every service so often would slow the start of this one.
    eventually(lambda: time.sleep(0.2) or is_listening())
    eventually(lambda: installation.admin.get("/ready").is_success)


def is_refused(reply):
    assert reply.is_success or (reply.status_code, reply.headers.get("retry-after")) == (503, "2"), reply.text
    return not reply.is_success


def refusing_services(api, workflow):
    """Those whose routes answer 503. All others must answer in full."""
    replies = {
        "authoring": api.post("/workflows", json=TO_COMPLETE),
        "reasoner": api.post(f"{workflow}/reason", json={}),
        "executor": api.post(f"{workflow}/runs", json={"inputs": {}}),
        "graphrag": api.post(f"{workflow}/query", json={"query": "call"}),
        "assistant": api.post("/assistant/conversations", json={}),
    }
    refused = {name for name, reply in replies.items() if is_refused(reply)}
    through_two = api.post("/tools/create_workflow", json={"name": "Built"})
    assert is_refused(through_two) == bool(refused & {"assistant", "authoring"})
    if "executor" not in refused:
        assert api.await_run(replies["executor"].json())["status"] == "succeeded"
    if "authoring" not in refused:
        saved = replies["authoring"].json()
        if "reasoner" in refused:
            assert "reasoner_unavailable" in [found["code"] for found in saved["diagnostics"]]
        else:
            assert links(saved["canvas"]["edges"]) == [("clone", "scan")]
    assert (api.get("/health").status_code, api.get("/ready").status_code) == (200, 503 if refused else 200)
    return refused


def whole_index(installation):
    installation.admin.await_index()
    return {
        table: sorted(installation.sql(f"SELECT CAST(each AS text) FROM graphrag.{table} AS each"))
        for table in ("facts", "texts")
    }


def assert_nothing_is_lost(api, traffic, outside):
    for (workflow, version), name in traffic.versions.items():
        assert api.ok("GET", workflow, params={"at_version": version})["canvas"]["name"] == name
    for run in traffic.decisions:
        assert api.ok("GET", f"/runs/{run['id']}") == run
    for run_id in traffic.started:
        assert api.await_run({"id": run_id})["status"] == "succeeded"
    for target in ("/first", "/second"):
        keys = defaultdict(set)
        for call in outside.calls[target]:
            keys[call.json].add(call.headers["idempotency-key"])
        # A call that was cut off is made again, under the same key.
        assert {len(keys[number]) for number in traffic.started.values()} == {1}


@pytest.fixture(scope="module")
def outside():
    with Outside() as server:
        yield server


@pytest.fixture(scope="module")
def split(tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("soak"), "--split", sweep_seconds=2) as running:
        yield running


@pytest.fixture(scope="module")
def traffic(split, outside):
    with Traffic(split.client(split.key), outside) as going:
        going.await_successes()
        yield going


@pytest.mark.parametrize(
    ("part", "needed_by"),
    [*((name, {name}) for name in SERVICES), ("postgres", set(SERVICES)), ("valkey-server", set())],
)
def test_only_what_needs_a_killed_part_is_refused_until_it_is_back(split, traffic, outside, part, needed_by):
    workflow = split.admin.create(canvas(calls(outside, "call")))
    with outage(split, part):
        assert refusing_services(split.admin, workflow) == needed_by
    await_return(split, part)
    traffic.await_successes()
    assert traffic.wrong == []


def test_a_retrieval_waits_for_graphrag_to_come_back(split):
    api = split.admin
    api.ok("POST", "/knowledge-bases", {"id": "rules", "name": "Rules"})
    config, inputs = {"knowledge_base_ids": ["rules"]}, {"query": value("leave")}
    workflow = api.create(canvas([node("find", "knowledge_retrieval", config=config, inputs=inputs)]))
    with outage(split, "graphrag"):
        run = api.run(workflow, wait=False)
        eventually(lambda: api.steps(run))
    assert api.await_run(run)["status"] == "succeeded"


def test_after_the_gateway_too_nothing_is_lost_and_the_index_equals_a_rebuilt_one(split, traffic, outside):
    services = [split.child(name) for name in SERVICES]
    traffic.expects_no_gateway = True
    split.process.kill()
    split.process.wait()
    traffic.stop()
    eventually(lambda: set(services).isdisjoint(split.processes()))
    assert traffic.wrong == []

    split.options = ()  # the same data serves either way, and one process starts sooner
    split.start()
    assert_nothing_is_lost(split.admin, traffic, outside)
    grown = whole_index(split)
    split.admin.ok("POST", "/index/rebuild")
    assert len(grown["facts"]) > len(traffic.versions)
    assert whole_index(split) == grown
    assert (split.stop(), split.processes()) == (0, [])
