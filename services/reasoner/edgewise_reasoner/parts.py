from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated

from edgewise_core.values.limits import Limits
from edgewise_platform.database import Database
from edgewise_platform.dry_runs import RunCode
from edgewise_platform.fairness.slots import Slots
from edgewise_platform.versions import Versions
from edgewise_platform.web.callers import Caller
from edgewise_platform.web.service import PARTS
from edgewise_reasoner.advice.adviser import Adviser
from edgewise_reasoner.habits import Peers
from edgewise_reasoner.learning.learner import Learner
from edgewise_reasoner.learning.models import Models

_MOST_PROOFS = 2


@dataclass(frozen=True, slots=True)
class Parts:
    database: Database
    versions: Versions
    limits: Limits
    models: Models
    learner: Learner
    adviser: Adviser | None
    code_runner: Callable[[Caller], RunCode]
    peers: Peers
    provers: Slots = field(default_factory=lambda: Slots(_MOST_PROOFS))


Reasoner = Annotated[Parts, PARTS]
