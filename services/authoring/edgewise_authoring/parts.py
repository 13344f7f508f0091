from dataclasses import dataclass
from typing import Annotated

from edgewise.transport import Transport
from edgewise_platform.database import Database
from edgewise_platform.events import Outbox, Watchers
from edgewise_platform.settings import Settings
from edgewise_platform.versions import Versions
from edgewise_platform.web.service import PARTS


@dataclass(frozen=True, slots=True)
class Parts:
    settings: Settings
    database: Database
    versions: Versions
    outbox: Outbox
    watchers: Watchers
    reasoner: Transport
    executor: Transport


Authoring = Annotated[Parts, PARTS]
