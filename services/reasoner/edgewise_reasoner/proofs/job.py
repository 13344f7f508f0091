from typing import NamedTuple

from edgewise.models.proofs import ProofRequest
from edgewise_core.canvas import Canvas
from edgewise_core.nodes.catalog import Catalog
from edgewise_core.running.program import VersionRef
from edgewise_core.values.limits import Limits


class Source(NamedTuple):
    ref: VersionRef
    canvas: Canvas
    catalog: Catalog


class Job(NamedTuple):
    """What the worker is sent."""

    request: ProofRequest
    sources: list[Source]
    """The version in question, and any that it is compared to."""
    limits: Limits
