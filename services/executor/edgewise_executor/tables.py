"""Every table of the schema."""

from edgewise_executor.backtests import tables as backtests
from edgewise_executor.callbacks import tables as callbacks
from edgewise_executor.conversations import tables as conversations
from edgewise_executor.engine import tables as engine
from edgewise_executor.files import tables as files
from edgewise_executor.models import tables as models
from edgewise_executor.repositories import tables as repositories
from edgewise_executor.runs import tables as runs
from edgewise_executor.schema import METADATA
from edgewise_executor.secrets import tables as secrets
from edgewise_executor.triggers import tables as triggers
from edgewise_executor.waits import tables as waits
from edgewise_platform.web.idempotency import idempotency_table

FEATURES = (
    backtests,
    callbacks,
    conversations,
    engine,
    files,
    models,
    repositories,
    runs,
    secrets,
    triggers,
    waits,
)
IDEMPOTENCY_KEYS = idempotency_table(METADATA)
