"""A canvas as the rest of the core sees it: its topology, and what is certain in it."""

from functools import cached_property

from edgewise_core.analysis.certainty import Certainty
from edgewise_core.analysis.topology import Topology


class Flow(Topology):
    @cached_property
    def certainty(self) -> Certainty:
        return Certainty(self)
