"""A closed loop of callers. It imports nothing of Edgewise, as LangGraph's process uses it too."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from itertools import count
from statistics import quantiles
from typing import NamedTuple


class Figures(NamedTuple):
    runs: int
    per_second: float
    p50_ms: float
    p99_ms: float


async def closed_loop(call: Callable[[int, int], Awaitable[None]], callers: int, seconds: float) -> Figures:
    """`call` gets the caller's number and the run's, and raises unless the answer is right."""
    numbers, began = count(), time.perf_counter()
    times: list[float] = []

    async def keep_calling(caller: int) -> None:
        while (sent := time.perf_counter()) - began < seconds or len(times) <= 1:
            await call(caller, next(numbers))
            times.append(1000 * (time.perf_counter() - sent))

    await asyncio.gather(*map(keep_calling, range(callers)))
    percentiles = quantiles(times, n=100, method="inclusive")
    return Figures(len(times), len(times) / (time.perf_counter() - began), percentiles[49], percentiles[98])
