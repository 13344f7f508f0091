"""What one tenant does takes nothing from another."""

import asyncio
import os
import time
from contextlib import ExitStack

import pytest
from redis import Redis

from edgewise_platform.fairness import working_for
from edgewise_platform.fairness.slots import Slots
from edgewise_platform.fairness.time_limits import TimeLimit
from tests.canvases import canvas, node, pause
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
