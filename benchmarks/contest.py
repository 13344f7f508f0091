"""What it takes to enter the speed contest, and Edgewise's own entry."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from functools import partial

import aiohttp
from aiohttp import web
from hosted import Hosted, loopback_server, sql
from load import Figures, closed_loop
from pydantic_core import from_json, to_json
from workloads import WORKLOADS, Workload, canvas, question

from edgewise_core.values import JsonObject

CALLERS = 16
BATCH = 1000


@dataclass(frozen=True)
class Contestant:
    name: str
    measure: Callable[[Workload, int, float], Awaitable[Figures]]
    """With so many callers, for so many seconds."""
    stored_runs: Callable[[], Awaitable[int]]
    workloads: tuple[Workload, ...] = WORKLOADS


class Pings:
    """The server that W3 calls."""

    def __init__(self) -> None:
        self.url = ""
        self.count = 0

    async def _answer(self, _request: web.BaseRequest) -> web.Response:
        self.count += 1
        return web.Response(body=b'{"pong": true}', content_type="application/json")

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[None]:
        async with loopback_server(self._answer) as self.url:
            yield


async def over_http(
    url_of: Callable[[Workload], str], key: str | None, workload: Workload, callers: int, seconds: float
) -> Figures:
    """With a key, the body and the reply are Edgewise's. Without one, they are the bare inputs and output."""
    url = url_of(workload)
    headers = {"content-type": "application/json"} | ({"authorization": f"Bearer {key}"} if key else {})

    async def call(_caller: int, number: int) -> None:
        inputs, output = question(workload, number)
        async with http.post(url, data=to_json({"inputs": inputs} if key else inputs)) as response:
            reply: JsonObject = from_json(await response.read())
        if (reply.get("output") if key else reply) != output:
            raise SystemExit(f"{url} gave a wrong answer to {inputs}: {reply}")

    async with aiohttp.ClientSession(headers=headers) as http:
        return await closed_loop(call, callers, seconds)


async def edgewise_entry(
    name: str, hosted: Hosted, ping_url: str, workloads: tuple[Workload, ...] = WORKLOADS
) -> Contestant:
    async with hosted.client() as client:
        for workload in workloads:
            saved = await client.save_workflow(workload, canvas(workload, ping_url))
            await client.publish(workload, saved.version)
    url = hosted.url
    return Contestant(
        name,
        partial(over_http, lambda workload: f"{url}/workflows/{workload}/runs", hosted.key),
        partial(sql, hosted.database_url, "SELECT count(*) FROM executor.runs WHERE status = 'succeeded'"),
        workloads,
    )


async def unpublished_entry(name: str, hosted: Hosted, published: Contestant) -> Contestant:
    async with hosted.client() as client:
        await client.save_workflow("draft", canvas("W1", ""))
    measure = partial(over_http, lambda _: f"{hosted.url}/workflows/draft/runs", hosted.key)
    return replace(published, name=name, measure=measure, workloads=("W1",))


def batch_entry(name: str, hosted: Hosted, published: Contestant) -> Contestant:
    async def measure(workload: Workload, callers: int, seconds: float) -> Figures:
        url = f"{hosted.url}/workflows/{workload}/runs/batch"
        inputs, outputs = zip(*(question(workload, number) for number in range(BATCH)), strict=True)

        async def call(_caller: int, _number: int) -> None:
            async with http.post(url, data=to_json({"runs": [{"inputs": each} for each in inputs]})) as reply:
                items = from_json(await reply.read())["items"]
            if tuple(item["output"] for item in items) != outputs:
                raise SystemExit(f"{url} gave a wrong answer.")

        async with aiohttp.ClientSession(headers={"authorization": f"Bearer {hosted.key}"}) as http:
            figures = await closed_loop(call, callers, seconds)
        return figures._replace(runs=BATCH * figures.runs, per_second=BATCH * figures.per_second)

    return replace(published, name=name, measure=measure, workloads=("W1",))
