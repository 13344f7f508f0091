"""Finds the program that a run will walk, compiling each version once."""

from dataclasses import dataclass
from uuid import UUID

from cachetools import LRUCache

from edgewise.models.common import Pins
from edgewise_core.limits import Limits
from edgewise_core.running.program import Program, VersionRef
from edgewise_platform.database import Session
from edgewise_platform.refusals import Invalid
from edgewise_platform.versions import Head, Versions

_CACHED_NODES = 50_000
_FEW_STEPS = 200


@dataclass(frozen=True, slots=True)
class Pinned:
    program: Program
    pins: Pins
    size: int
    """In nodes, those of sub-workflows included."""
    is_quick: bool
    """A run has few steps, whatever its inputs."""


class Programs:
    def __init__(self, versions: Versions, limits: Limits) -> None:
        self._versions = versions
        self._limits = limits
        self._cache: LRUCache[tuple[UUID, VersionRef, str], Pinned] = LRUCache(
            _CACHED_NODES, getsizeof=lambda pinned: min(pinned.size, _CACHED_NODES)
        )

    async def pinned(self, session: Session, tenant_id: UUID, head: Head, version: int) -> Pinned:
        ref = VersionRef(head.workflow_id, version)
        pins = await self._versions.pins_for(session, tenant_id, head, version)
        key = tenant_id, ref, pins.model_dump_json()
        if pinned := self._cache.get(key):
            return pinned
        program = await self._versions.compile(session, tenant_id, ref, pins, self._limits)
        nodes = list(program.reachable_nodes())
        if effects := [node for node in nodes if node.type.is_effect]:
            names = ", ".join(f"{node.title} ({node.type.name})" for node in effects[:5])
            detail = (
                f"This release describes, suggests and searches activities, but does not run them: {names}."
            )
            raise Invalid("effect_not_runnable", detail)
        is_quick = len(nodes) <= _FEW_STEPS and all(
            node.type.kind not in ("call", "container") for node in nodes
        )
        self._cache[key] = pinned = Pinned(program, pins, len(nodes), is_quick)
        return pinned
