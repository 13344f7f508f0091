from typing import NamedTuple

from edgewise_core.running.results import StepKey


class Site(NamedTuple):
    """Where a frame is in its run."""

    calls: tuple[str, ...] = ()
    rounds: tuple[int, ...] = ()
    # These are made of ranks, not of ids, so that a rename changes no value.
    scope_id: str = "0"
    lineage_id: str = "0"
    parent_lineage_id: str | None = None

    def key(self, node_id: str) -> StepKey:
        return StepKey(self.calls, node_id, self.rounds)

    def in_call(self, node_id: str, rank: int) -> "Site":
        scope_id = f"{self.lineage_id}/{rank}"
        return Site((*self.calls, node_id), self.rounds, scope_id, scope_id, self.lineage_id)

    def in_round(self, rank: int, index: int) -> "Site":
        lineage_id = f"{self.lineage_id}/{rank}:{index}"
        return Site(self.calls, (*self.rounds, index), self.scope_id, lineage_id, self.lineage_id)
