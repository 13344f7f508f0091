"""Which rules of decision tables fired."""

from pydantic import Field

from edgewise.models.common import Reply
from edgewise_core.values import JsonObject


class FailedCell(Reply):
    column: str
    cell: str


class NearestRule(Reply):
    rule_id: str
    failed: list[FailedCell]


class TableUse(Reply):
    inputs: JsonObject
    """The value of each input column."""
    fired: list[str]
    """The ids of the rules, in rule order. If they conflict, all that matched."""
    nearest: NearestRule | None = None
    """If none fired: the rule with the fewest cells that failed."""


class _RuleInPlace(Reply):
    node_id: str
    calls: list[str] = Field(default_factory=list)
    """The sub-workflow nodes that lead to the node, outermost first."""
    rule_id: str | None
    """Null for the times that no rule fired."""


class RuleCount(_RuleInPlace):
    fired: int


class RuleShift(_RuleInPlace):
    old_fired: int
    new_fired: int


class RunStatistics(Reply):
    workflow_id: str
    runs: dict[str, int]
    """How many have each status. Dry runs do not count."""
    rules: list[RuleCount]
    """How often each fired in the runs that have ended. The version's own come first, in their order."""
