"""Finds the program that a run will walk, compiling each version once."""

import asyncio
from dataclasses import dataclass
from uuid import UUID

from cachetools import LRUCache

from edgewise.models.common import Pins
from edgewise_core.nodes.catalog import BUILT_IN_TYPES
from edgewise_core.nodes.decision_table import DecisionTable
from edgewise_core.nodes.sub_workflow import callees
from edgewise_core.running.program import Program, VersionRef
from edgewise_core.values import JsonObject
from edgewise_core.values.limits import Limits
from edgewise_executor.store.runs import RunRow
from edgewise_platform.database import Session
from edgewise_platform.versions import Head, Versions, types_in

_CACHED_NODES = 50_000


@dataclass(frozen=True, slots=True)
class Pinned:
    program: Program
    pins: Pins
    size: int
    """In nodes and rules, those of sub-workflows included."""
    is_checked: bool
    has_effects: bool
    stands_alone: bool
    """It refers to nothing that has versions of its own, so its pins can only be empty."""
    stored_pins: JsonObject


def _compile_nodes(program: Program) -> None:
    """A walk would do it as it goes, but cannot give way while it indexes a large table."""
    for each in program.with_callees():
        each.compile_all()


def _key(tenant_id: UUID, ref: VersionRef, pins: Pins | None) -> tuple[UUID, VersionRef, str]:
    return tenant_id, ref, pins.model_dump_json() if pins and (pins.workflows or pins.activities) else ""


class Programs:
    def __init__(self, versions: Versions, limits: Limits) -> None:
        self._versions = versions
        self._limits = limits
        self._cache: LRUCache[tuple[UUID, VersionRef, str], Pinned] = LRUCache(
            _CACHED_NODES, getsizeof=lambda pinned: min(pinned.size, _CACHED_NODES)
        )

    def forget(self) -> None:
        self._cache.clear()

    def known(self, tenant_id: UUID, head: Head, version: int) -> Pinned | None:
        """What `for_new_run` would give, if that needs no reading."""
        pins = head.fixed_pins(version)
        pinned = self._cache.get(_key(tenant_id, VersionRef(head.workflow_id, version), pins))
        return pinned if pinned and pinned.is_checked and (pins or pinned.stands_alone) else None

    async def for_new_run(self, session: Session, tenant_id: UUID, head: Head, version: int) -> Pinned:
        """Refuses a version that is invalid."""
        pins = await self._versions.pins_for(session, tenant_id, head, version)
        ref = VersionRef(head.workflow_id, version)
        return await self._pinned(session, tenant_id, ref, pins, self._limits)

    async def of_run(self, session: Session, run: RunRow) -> Pinned:
        ref = VersionRef(run.workflow_id, run.version)
        return await self.of(session, run.tenant_id, ref, Pins.model_validate(run.pins))

    async def of(self, session: Session, tenant_id: UUID, ref: VersionRef, pins: Pins) -> Pinned:
        """For a version that has been accepted with these pins."""
        return await self._pinned(session, tenant_id, ref, pins, None)

    async def _pinned(
        self, session: Session, tenant_id: UUID, ref: VersionRef, pins: Pins, limits: Limits | None
    ) -> Pinned:
        key = _key(tenant_id, ref, pins)
        if (pinned := self._cache.get(key)) and (pinned.is_checked or not limits):
            return pinned
        program = await self._versions.compile(session, tenant_id, ref, pins, limits)
        nodes = list(program.reachable_nodes())
        size = len(nodes) + sum(
            len(node.config.rules) for node in nodes if isinstance(node.config, DecisionTable)
        )
        await asyncio.to_thread(_compile_nodes, program)
        canvas = program.flow.canvas
        self._cache[key] = pinned = Pinned(
            program,
            pins,
            size,
            is_checked=bool(limits),
            has_effects=any(node.is_effect for node in nodes),
            stands_alone=not callees(canvas) and types_in(canvas) <= BUILT_IN_TYPES.keys(),
            stored_pins=pins.model_dump(),
        )
        return pinned
