"""What Prometheus reads from a process.

What happens here is counted as it happens, with `prometheus_client`. What is stored, such as the depth of a
queue, is sampled at each scrape. No label holds a tenant, a workflow or anything else that users name.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass

import structlog
from prometheus_client import REGISTRY, Metric, disable_created_metrics, generate_latest
from prometheus_client.core import GaugeMetricFamily

log = structlog.get_logger()

Sampler = Callable[[], Awaitable[Iterable[Metric]]]

SECONDS_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 30, 120)

_SAMPLE_SECONDS = 3
_samplers: dict[str, Sampler] = {}

disable_created_metrics()  # type: ignore[no-untyped-call]


@asynccontextmanager
async def sampling(**samplers: Sampler) -> AsyncIterator[None]:
    _samplers.update(samplers)
    try:
        yield
    finally:
        for name in samplers:
            del _samplers[name]


@dataclass(frozen=True, slots=True)
class _Scrape:
    sampled: list[Metric]

    def collect(self) -> list[Metric]:
        return [*REGISTRY.collect(), *self.sampled]


async def exposition() -> bytes:
    """A server that is down leaves its figures out, as stale ones would hide it."""
    succeeded = GaugeMetricFamily(
        "edgewise_sample_up", "Whether the source could be read.", labels=["source"]
    )
    sampled: list[Metric] = [succeeded]

    async def sample(name: str, sampler: Sampler) -> None:
        try:
            async with asyncio.timeout(_SAMPLE_SECONDS):
                sampled.extend(await sampler())
        except Exception as error:  # noqa: BLE001 - the other figures are needed most at such a time
            log.warning("sample_failed", source=name, error=repr(error))
            succeeded.add_metric([name], 0)
        else:
            succeeded.add_metric([name], 1)

    await asyncio.gather(*(sample(name, sampler) for name, sampler in _samplers.items()))
    return generate_latest(_Scrape(sampled))
