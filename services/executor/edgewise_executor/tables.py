"""Every table of the schema."""

from edgewise_executor.effects.models import tables as models
from edgewise_executor.effects.repositories import tables as repositories
from edgewise_executor.features.backtests import tables as backtests
from edgewise_executor.features.rollouts import tables as rollouts
from edgewise_executor.features.triggers import tables as triggers
from edgewise_executor.secrets import tables as secrets
from edgewise_executor.store import callbacks, conversations, runs, waits
from edgewise_executor.store import executors as engine
from edgewise_executor.store.files import tables as files
from edgewise_executor.store.schema import METADATA
from edgewise_platform.web.idempotency import idempotency_table

FEATURES = (
    backtests,
    callbacks,
    conversations,
    engine,
    files,
    models,
    repositories,
    rollouts,
    runs,
    secrets,
    triggers,
    waits,
)
IDEMPOTENCY_KEYS = idempotency_table(METADATA)
