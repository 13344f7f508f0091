"""What one tenant does takes nothing from another."""

import asyncio
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from contextvars import Context

import asyncpg
import pytest
from redis import Redis

from edgewise_core.values.schemas import Checker
from edgewise_platform.fairness import working_for
from edgewise_platform.fairness.slots import Slots
from edgewise_platform.fairness.threads import TenantThreads, is_large
from edgewise_platform.fairness.time_limits import TimeLimit
from tests.canvases import call, canvas, end, fields, node, path, pause
from tests.installation import eventually
from tests.runs.support import command, run_of, statuses


def code(body, **fields):
    return node("code", "code", config={"source": f"import time\ndef main(inputs):\n    {body}"}, **fields)


def test_code_runs_while_another_tenants_holds_every_worker_and_waiting_is_not_timed(api, installation):
    endless = api.create(canvas([code("time.sleep(29)")]))
    holding = [api.run(endless, wait=False) for _ in range(max(os.cpu_count(), 4) + 1)]
    eventually(lambda: all(statuses(api, api.await_run(run, "running")) for run in holding))
    assert run_of(installation.new_tenant(), [code("return 1")])["status"] == "succeeded"
    waiting = run_of(api, [code("return 1", timeout_seconds=1.5)], wait=False)
    api.await_run(waiting, "running")
    time.sleep(2)
    assert {statuses(api, run)["code"] for run in (*holding, waiting)} == {"running"}
    for run in holding:
        command(api, run, "cancel")
    assert api.await_run(waiting)["status"] == "succeeded"
    assert api.steps(waiting)[0]["seconds"] < 2


async def test_a_free_slot_goes_to_each_tenant_in_turn_and_none_is_lost_to_a_cancellation():
    slots, order, leave = Slots(1), [], asyncio.Semaphore(0)

    async def use(tenant):
        working_for.set(tenant)
        async with slots.taken():
            order.append(tenant)
            await leave.acquire()

    tasks = [asyncio.create_task(use(tenant)) for tenant in "aaaabbcdx"]
    await asyncio.sleep(0)
    assert order == ["a", "b"]
    tasks.pop().cancel()
    tasks.pop(0).cancel()
    for _ in tasks:
        leave.release()
    await asyncio.gather(*tasks)
    assert (set(order[2:6]), len(order)) == (set("abcd"), 8)


async def test_a_time_limit_runs_again_once_the_slot_is_taken():
    with pytest.raises(TimeoutError):
        async with TimeLimit(0.01).running(), Slots(1).taken():
            await asyncio.Event().wait()


def test_a_tenants_large_jobs_take_turns_and_hold_up_no_others():
    released = threading.Event()

    def submit(tenant, large, work):
        context = Context()
        context.run(working_for.set, tenant)
        context.run(is_large.set, large)
        return context.run(threads.submit, work)

    with TenantThreads() as threads:
        large = [submit("a", True, released.wait) for _ in range(50)]
        try:
            for tenant, size in (("a", False), ("b", True), (None, True)):
                assert submit(tenant, size, int).result(60) == 0
            eventually(large[0].running)
            assert not any(job.running() for job in large[1:])
        finally:
            released.set()
        assert all(job.result(60) for job in large)


async def test_a_tenants_waiting_saves_leave_database_connections_to_others(api, installation):
    workflow, other = api.create(canvas([end()])), installation.new_tenant()
    holder = await asyncpg.connect(installation.service_settings["EDGEWISE_DATABASE_URL"])
    as_a_long_save_does = """
        SELECT pg_advisory_lock(hashtextextended(tenant_id || '/' || workflow_id, 0))
        FROM authoring.workflows WHERE workflow_id = $1
    """
    await holder.execute(as_a_long_save_does, workflow.rpartition("/")[2])
    blocked = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
    with ThreadPoolExecutor(15) as threads:
        try:
            saves = [
                threads.submit(api.ok, "PUT", workflow, canvas([end(n=path("input.n"))])) for _ in range(15)
            ]
            await asyncio.to_thread(eventually, lambda: installation.sql(blocked)[0][0] >= 5)
            await asyncio.sleep(0.5)
            assert other.ok("GET", other.create(canvas([end()])))["version"] == 1
            assert await holder.fetchval(blocked) == 5
        finally:
            await holder.close()
    assert [save.result()["version"] for save in saves] == [2] * 15


ROWS = {"type": "array", "minItems": 5000, "items": fields(n="integer")}


@pytest.mark.parametrize(
    ("schema", "good", "first"),
    [
        (ROWS, 0, ["rows", 0, "n"]),
        (ROWS, 9000, ["rows", 9000, "n"]),
        ({"anyOf": [ROWS, {"type": "null"}]}, 0, ["rows"]),
    ],
)
def test_few_of_a_large_values_mistakes_are_collected(schema, good, first):
    checker, collected = Checker(fields(rows=schema, name="string")), []

    class Counting:
        def __getattr__(self, name, real=vars(checker)["_validator"]):  # noqa: B008
            if name == "iter_errors":
                return lambda given: collected.append(len(given["rows"])) or real.iter_errors(given)
            return getattr(real, name)

    vars(checker)["_validator"] = Counting()
    violations = checker.violations({"rows": [{"n": 1}] * good + [{"n": "one"}] * 20_000, "name": "late"})
    assert violations[0].location == first
    assert {violation.location[0] for violation in violations} == {"rows"}
    assert sum(collected) <= 1000


def test_a_large_body_is_answered_as_a_small_one_is(api, installation):
    def errors(good, bad):
        nodes = [node(f"n{n}", label="x" * 100 if n < good else n) for n in range(good + bad)]
        return api.refused(422, "invalid_request", "POST", "/workflows", {"nodes": nodes})["errors"]

    assert errors(0, 4000) == errors(0, 20)
    assert errors(1000, 1000)[0]["pointer"].endswith("/nodes/1000/label")
    large = canvas([node("only", description="x" * 100_000)])
    assert api.ok("POST", "/workflows", large)["canvas"]["nodes"][0]["description"] == "x" * 100_000
    viewer = installation.new_user(api, "vi", "viewer")
    viewer.refused(403, "forbidden", "POST", "/workflows", large | {"name": 1})


def test_a_proof_of_a_billion_calls_ends_with_what_is_known(api):
    def save(name, *calls):
        document = canvas([*calls, end(x=path("input.x"))], input=fields(x="number"))
        api.ok(
            "POST",
            f"/workflows/{name}/publish",
            {"version": api.ok("PUT", f"/workflows/{name}", document)["version"]},
        )

    save("level0")
    for level in range(1, 16):
        save(f"level{level}", *(call(f"c{n}", f"level{level - 1}", x=path("input.x")) for n in range(4)))
    proof = api.ok("POST", "/workflows/level15/proofs", {"seconds": 2})
    assert proof["unreachable"] == []
    assert "done" in proof["unknown"]


def test_idle_streams_read_nothing_and_still_learn_what_no_signal_told(api, installation):
    run = run_of(api, [pause("ask")])
    with ExitStack() as stack, Redis.from_url(installation.service_settings["EDGEWISE_REDIS_URL"]) as redis:
        streams = [api.events(run) for _ in range(20)]
        for stream in streams:
            stack.callback(stream.close)
            assert "waiting" in (event["type"] for event in stream)
        before = redis.info("commandstats")["cmdstat_xrange"]["calls"]  # a stream reads tokens as it wakes
        time.sleep(3.2)
        assert redis.info("commandstats")["cmdstat_xrange"]["calls"] - before <= 2 * len(streams)
        ending = "UPDATE executor.runs SET status = 'cancelled', finished_at = now() WHERE id = $1"
        installation.sql(ending, run["id"])
        assert {next(stream)["type"] for stream in streams} == {"run_finished"}
