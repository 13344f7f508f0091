"""Requests that share a round trip must not share their fates."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from edgewise_platform.batching import Batcher
from edgewise_platform.database import is_outage
from tests.canvases import canvas, end, fields, path, post


class Doubler:
    def __init__(self):
        self.batches = []

    async def __call__(self, numbers):
        self.batches.append(numbers)
        await asyncio.sleep(0)
        if 13 in numbers:
            raise ValueError("unlucky")
        if 503 in numbers:
            raise ConnectionResetError
        if 408 in numbers:
            await asyncio.Event().wait()
        return [2 * number for number in numbers]


async def submit_all(work, *numbers):
    return await asyncio.gather(*map(Batcher(work).submit, numbers), return_exceptions=True)


async def test_what_arrives_during_a_batch_makes_the_next():
    batcher = Batcher(work := Doubler())
    first = asyncio.create_task(batcher.submit(1))
    while not work.batches:  # noqa: ASYNC110 - one turn of the loop
        await asyncio.sleep(0)
    assert await asyncio.gather(first, batcher.submit(2), batcher.submit(3)) == [2, 4, 6]
    assert work.batches == [[1], [2, 3]]


async def test_a_refused_item_fails_alone():
    before, refused, after = await submit_all(Doubler(), 1, 13, 2)
    assert (before, str(refused), after) == (2, "unlucky", 4)


async def test_a_batch_that_may_have_been_committed_is_not_repeated():
    results = await submit_all(work := Doubler(), 1, 503)
    assert [type(result) for result in results] == [ConnectionResetError] * 2
    assert work.batches == [[1, 503]]


async def test_a_batch_that_hangs_is_given_up_as_an_outage(monkeypatch):
    batcher = Batcher(Doubler())
    with monkeypatch.context() as hurried:
        hurried.setattr("edgewise_platform.batching._LONGEST_SECONDS", 0)
        [error] = await asyncio.gather(batcher.submit(408), return_exceptions=True)
    assert is_outage(error)
    assert await batcher.submit(1) == 2


async def test_a_caller_who_leaves_disturbs_no_other():
    batcher = Batcher(work := Doubler())
    early, late, staying = (asyncio.create_task(batcher.submit(number)) for number in (1, 2, 3))
    await asyncio.sleep(0)
    early.cancel()
    await asyncio.sleep(0)
    late.cancel()
    assert await staying == 6
    assert work.batches == [[2, 3]]
    with pytest.raises(asyncio.CancelledError):
        await late


def test_concurrent_runs_of_namesakes_in_two_tenants_are_each_their_own(installation, outside):
    tenants = [installation.new_tenant(), installation.new_tenant()]
    calling = [post("call", f"{outside.url}/echo", path("input.n")), end(called=path("nodes.call.body.got"))]
    for api, nodes in zip(tenants, ([end(kept=path("input.n"))], calling), strict=True):
        api.ok("PUT", "/workflows/namesake", canvas(nodes, input=fields(n={})))
        api.ok("POST", "/workflows/namesake/publish", {"version": 1})

    def run(number):
        return tenants[number % 2].run("/workflows/namesake", {"n": number})

    with ThreadPoolExecutor(16) as callers:
        runs = list(callers.map(run, range(48)))
    assert [each["output"] for each in runs] == [{("kept", "called")[n % 2]: n} for n in range(48)]
    assert [tenants[n % 2].ok("GET", f"/runs/{each['id']}") for n, each in enumerate(runs)] == runs
