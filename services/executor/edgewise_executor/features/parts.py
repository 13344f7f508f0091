from dataclasses import dataclass, field
from typing import Annotated
from uuid import UUID

from cachetools import TTLCache

from edgewise.models.steps import Step
from edgewise.transport import Transport
from edgewise_executor.effects.performing import Performer
from edgewise_executor.engine.dispatcher import Dispatcher
from edgewise_executor.engine.launcher import Launcher
from edgewise_executor.engine.programs import Programs
from edgewise_executor.engine.replay import SuspendedWalks
from edgewise_executor.engine.storing import NewRuns
from edgewise_executor.features.privacy.finding import Sensitivities
from edgewise_executor.store.files.store import Files
from edgewise_executor.store.signals import Signals
from edgewise_executor.store.tokens import Tokens
from edgewise_platform.cipher import Cipher
from edgewise_platform.database import Database
from edgewise_platform.egress.http import Egress
from edgewise_platform.settings import Settings
from edgewise_platform.versions import Versions
from edgewise_platform.web.service import PARTS


@dataclass(frozen=True, slots=True)
class Parts:
    settings: Settings
    database: Database
    versions: Versions
    programs: Programs
    sensitivities: Sensitivities
    launcher: Launcher
    new_runs: NewRuns
    dispatcher: Dispatcher
    suspended: SuspendedWalks
    signals: Signals
    tokens: Tokens
    cipher: Cipher
    egress: Egress
    files: Files
    performer: Performer
    graphrag: Transport
    step_lists: TTLCache[tuple[UUID, int], list[Step]] = field(default_factory=lambda: TTLCache(4, ttl=60))
    """Of the runs that are being paged through, by run and length of journal."""


Executor = Annotated[Parts, PARTS]
