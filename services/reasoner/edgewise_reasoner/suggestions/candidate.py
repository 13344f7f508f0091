from dataclasses import dataclass, field
from typing import TypeAlias

from edgewise_core.analysis.graph import Link
from edgewise_core.canvas import Edge
from edgewise_core.language.expressions import Expression

Need: TypeAlias = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Candidate:
    edge: Edge
    confidence: float
    reason: str
    settles: tuple[Need, ...] = ()
    """The needs that it meets. A completion meets each need once. With none, it is only an alternative."""
    bindings: dict[str, Expression] = field(default_factory=dict)
    is_met_by_any_route: bool = False
    """The source need only be an ancestor, so this edge is needless once others make it one."""
    is_certain: bool = False
    """The target reads the source, so no history can speak against that order."""
    label: str | None = None
    """The language model's words for it."""

    @property
    def link(self) -> Link:
        return self.edge.source, self.edge.target


def best_first(candidates: list[Candidate], rank: dict[str, int]) -> list[Candidate]:
    return sorted(candidates, key=lambda c: (-c.confidence, rank[c.edge.target], -rank[c.edge.source]))
