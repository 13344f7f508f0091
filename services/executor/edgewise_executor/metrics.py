"""The executor's figures for Prometheus."""

from prometheus_client import Counter, Gauge, Histogram
from prometheus_client.core import GaugeMetricFamily
from sqlalchemy import func
from sqlmodel import select

from edgewise_executor.store.executors import HeartbeatRow
from edgewise_executor.store.runs import RunRow
from edgewise_platform.database import Database
from edgewise_platform.telemetry.metrics import SECONDS_BUCKETS

_ENDED = Counter("edgewise_runs_ended", "Runs that this executor brought to an end.", ["status"])
RUNS_ENDED = {status: _ENDED.labels(status) for status in ("succeeded", "failed", "cancelled")}
RUNS_DRIVEN = Gauge("edgewise_legs_in_flight", "Runs that this executor is driving.")
EFFECT_SECONDS = Histogram(
    "edgewise_effect_seconds", "Attempts at effects.", ["type", "result"], buckets=SECONDS_BUCKETS
)


async def queue_depth(database: Database) -> list[GaugeMetricFamily]:
    """Of the whole installation, so every executor reports the same."""
    queued = select(func.count()).where(RunRow.is_active, RunRow.status == "queued")
    async with database.session() as session:
        depth = (await session.exec(queued)).one()
        executors = (await session.exec(select(func.count()).select_from(HeartbeatRow))).one()
    return [
        GaugeMetricFamily("edgewise_runs_queued", "Runs that wait for a place on an executor.", depth),
        GaugeMetricFamily("edgewise_executors", "Executors that count as alive.", executors),
    ]
