"""A version with all that it needs to run elsewhere."""

from typing import Literal

from pydantic import Field

from edgewise.models.common import Pins, Reply
from edgewise.models.proofs import Checks
from edgewise_core.canvas import Canvas
from edgewise_core.nodes.tenant_activity import ActivityDeclaration
from edgewise_core.values.limits import Limits


class BundledWorkflow(Reply):
    workflow_id: str
    version: int
    canvas: Canvas


class BundledActivity(Reply):
    type: str
    version: int
    declaration: ActivityDeclaration


class Bundle(Reply):
    bundle_version: Literal[1] = 1
    """Of this file's layout."""
    revision: int
    """Of the behaviour of the release that made it. An older release refuses a later one."""
    workflow_id: str
    version: int
    was_published: bool = False
    canvas: Canvas
    pins: Pins = Field(default_factory=Pins)
    workflows: list[BundledWorkflow] = Field(default_factory=list)
    """Each version that the pins name."""
    activities: list[BundledActivity] = Field(default_factory=list)
    checks: Checks = Field(default_factory=Checks)
    limits: Limits = Field(default_factory=Limits)
    """Those of the server."""
