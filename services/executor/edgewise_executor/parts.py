from dataclasses import dataclass
from typing import Annotated

from edgewise_executor.runs.programs import Programs
from edgewise_platform.database import Database
from edgewise_platform.settings import Settings
from edgewise_platform.versions import Versions
from edgewise_platform.web.service import PARTS


@dataclass(frozen=True, slots=True)
class Parts:
    settings: Settings
    database: Database
    versions: Versions
    programs: Programs


Executor = Annotated[Parts, PARTS]
