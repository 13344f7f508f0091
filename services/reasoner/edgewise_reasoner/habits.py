"""What a tenant's other workflows do, in the few facts that advice compares."""

import asyncio
from collections import Counter
from dataclasses import dataclass
from uuid import UUID

from cachetools import LRUCache

from edgewise.models.advice import FindingKind
from edgewise_core.analysis.flow import Flow
from edgewise_core.canvas import Canvas
from edgewise_core.nodes.catalog import Catalog
from edgewise_platform.database import Database
from edgewise_platform.versions import Versions
from edgewise_reasoner.learning.history import examples_of, if_connected
from edgewise_reasoner.next_steps.choices import Habit
from edgewise_reasoner.next_steps.following import successions_in
from edgewise_reasoner.next_steps.reading import readings_in
from edgewise_reasoner.review.checks import checks_of

_MOST_WORKFLOWS = 200
_MOST_NODES = 5000
_CACHED_FACTS = 200_000


@dataclass(frozen=True, slots=True)
class Habits:
    """Of one version."""

    workflow_id: str
    nodes: int
    types: frozenset[str]
    cares: dict[tuple[FindingKind, str], bool]
    """By a check's kind and subject, whether it is met everywhere."""
    choices: frozenset[Habit]


@dataclass(frozen=True, slots=True)
class Subject:
    """The version that advice is asked about."""

    line: str
    version: int
    flow: Flow
    peers: list[Habits]

    @property
    def choices(self) -> Counter[Habit]:
        """How many of the other workflows made each."""
        return Counter(choice for peer in self.peers for choice in peer.choices)


class Peers:
    """Each version is read once, so a save counts from the next request and costs only its own reading."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._cache: LRUCache[tuple[UUID, str, int], Habits] = LRUCache(
            _CACHED_FACTS, getsizeof=lambda each: min(10 + len(each.choices), _CACHED_FACTS)
        )

    def forget(self) -> None:
        self._cache.clear()

    async def of(self, tenant_id: UUID, workflow_id: str) -> list[Habits]:
        """The most recently saved first."""
        async with self._database.session() as session:
            heads = list(await session.exec(examples_of(tenant_id).limit(_MOST_WORKFLOWS)))
        versions, found, room = Versions(), [], _MOST_NODES  # its own cache, as in `read_history`
        for other, version in (head for head in heads if head[0] != workflow_id):
            if (habits := self._cache.get((tenant_id, other, version))) is None:
                async with self._database.session() as session:
                    canvas = await versions.canvas(session, tenant_id, other, version)
                    catalog = await versions.catalog(session, tenant_id, canvas, other)
                habits = await asyncio.to_thread(habits_of, other, canvas, catalog)
                self._cache[tenant_id, other, version] = habits
            found.append(habits)
            if (room := room - habits.nodes) <= 0:
                break
        return found


def habits_of(workflow_id: str, canvas: Canvas, catalog: Catalog) -> Habits:
    if not (flow := if_connected(canvas, catalog)):
        return Habits(workflow_id, len(canvas.nodes), frozenset(), {}, frozenset())
    cares: dict[tuple[FindingKind, str], bool] = {}
    for check in checks_of(flow):
        cares[check.kind, check.subject] = check.is_met and cares.get((check.kind, check.subject), True)
    types = frozenset(step.node.type for step in flow.steps)
    choices = frozenset((*successions_in(flow), *readings_in(flow)))
    return Habits(workflow_id, len(canvas.nodes), types, cares, choices)
