"""How often each rule of a decision table fired, as a run's row holds it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from edgewise_core.analysis.flow import Flow
from edgewise_core.running.results import RuleKey
from edgewise_core.values import Json


def as_stored(fired: Mapping[RuleKey, int]) -> list[Json] | None:
    return [
        [list(calls), node_id, rule_id, count] for (calls, node_id, rule_id), count in fired.items()
    ] or None


def as_counted(stored: Iterable[Json] | None) -> Counter[RuleKey]:
    counts: Counter[RuleKey] = Counter()
    for calls, node_id, rule_id, count in stored or ():
        counts[RuleKey(tuple(calls), node_id, rule_id)] += count
    return counts


def rules_of(flow: Flow) -> Iterator[RuleKey]:
    """Those of its own tables, in order, so that one that never fires is listed too."""
    for step in flow.steps:
        yield from (RuleKey((), step.id, row.id) for table in step.config.tables() for row in table.rows)
