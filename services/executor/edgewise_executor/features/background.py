"""All that an executor does unasked."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from edgewise_executor.engine.alarms import wake_sleeping_runs
from edgewise_executor.engine.host import driving_legs
from edgewise_executor.engine.leg import LegParts
from edgewise_executor.engine.takeover import tidy_legs
from edgewise_executor.features.backtests.replaying import continue_backtests, delete_old_backtests
from edgewise_executor.features.callbacks.delivery import Deliverer
from edgewise_executor.features.parts import Parts
from edgewise_executor.features.runs.retention import delete_old_runs
from edgewise_executor.features.triggers.schedules import fire_due_schedules
from edgewise_executor.features.waits.closing import pass_deadlines
from edgewise_executor.features.watching.polling import ProgressPoll
from edgewise_executor.metrics import queue_depth
from edgewise_executor.store.costs import Costs
from edgewise_executor.store.journal import writing_together
from edgewise_platform.background import repeating
from edgewise_platform.telemetry.metrics import sampling


@asynccontextmanager
async def working(parts: Parts, costs: Costs) -> AsyncIterator[None]:
    settings, database, signals = parts.settings, parts.database, parts.signals
    journals = writing_together(database)
    legs = LegParts(
        database, journals, parts.programs, parts.performer, parts.cipher, signals, asyncio.Event()
    )

    async def sweep() -> None:
        await tidy_legs(database)
        await delete_old_backtests(database)
        if settings.run_retention_days:
            await delete_old_runs(database, settings.run_retention_days)
        await asyncio.sleep(settings.sweep_seconds)

    async with (
        repeating(publish_signals=signals.publish, follow_signals=signals.follow, store_costs=costs.store),
        sampling(queue=partial(queue_depth, database)),
        Deliverer(database, parts.egress, parts.cipher, signals).delivering(),
        driving_legs(legs, settings),
        repeating(
            pass_deadlines=partial(pass_deadlines, database, signals),
            wake_runs=partial(wake_sleeping_runs, database, signals),
            fire_schedules=partial(fire_due_schedules, parts),
            continue_backtests=partial(continue_backtests, parts),
            wake_followers=ProgressPoll(database, signals).wake_followers,
            sweep=sweep,
        ),
    ):
        yield
