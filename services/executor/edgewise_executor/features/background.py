"""All that an executor does unasked."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from edgewise_executor.engine.host import driving_runs
from edgewise_executor.features.backtests.progress import continue_backtests, delete_old_backtests
from edgewise_executor.features.callbacks.delivery import Deliverer
from edgewise_executor.features.parts import Parts
from edgewise_executor.features.rollouts.comparing import compare_runs
from edgewise_executor.features.runs.retention import delete_old_runs
from edgewise_executor.features.triggers.schedules import fire_due_schedules
from edgewise_executor.metrics import queue_depth
from edgewise_executor.store.costs import Costs
from edgewise_platform.background import repeating
from edgewise_platform.telemetry.metrics import sampling


@asynccontextmanager
async def working(parts: Parts, costs: Costs) -> AsyncIterator[None]:
    settings, database, signals = parts.settings, parts.database, parts.signals

    async def sweep() -> None:
        await delete_old_backtests(database, settings.run_retention_days)
        if settings.run_retention_days:
            await delete_old_runs(database, settings.run_retention_days)
        await asyncio.sleep(settings.sweep_seconds)

    async with (
        repeating(
            publish_signals=signals.publish,
            follow_signals=signals.follow,
            poll_signals=signals.poll,
            store_costs=costs.store,
        ),
        sampling(queue=partial(queue_depth, database)),
        Deliverer(database, parts.egress, parts.cipher, signals, parts.sensitivities).delivering(),
        driving_runs(settings, database, parts.dispatcher, signals),
        repeating(
            fire_schedules=partial(fire_due_schedules, parts),
            continue_backtests=partial(continue_backtests, parts),
            compare_runs=partial(compare_runs, parts),
            sweep=sweep,
        ),
    ):
        yield
