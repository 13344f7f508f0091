"""The sums of a data set's rows. Their size does not grow with the number of rows."""

from collections.abc import Iterator
from decimal import Context
from typing import Literal

from pydantic import BaseModel, Field

from edgewise.models.backtests import Breakdown, Group, OutcomeCount, RowResult, Sums, Total
from edgewise_core.values import Json, JsonObject, canonical, is_number
from edgewise_core.values.numbers import as_json_number, exact

_MOST_TOTALS = 100
_MOST_GROUPS = 200
_LONGEST_VALUE = 255
_SUMMING = Context(prec=100)
_SIDES: tuple[Literal["old", "new"], ...] = ("old", "new")


class Tally(BaseModel):
    after_row: int = 0
    """The rows with higher numbers are still to be tried."""
    whole: Sums = Field(default_factory=Sums)
    breakdowns: list[Breakdown]
    assumed: dict[str, int] = Field(default_factory=dict)

    def add(self, rows: list[tuple[Json, RowResult]]) -> None:
        """Each result comes with the cells of its row."""
        groups = [{canonical(group.value): group for group in each.groups} for each in self.breakdowns]
        for cells, result in rows:
            numbers = [(side, dict(_numbers(getattr(result, f"{side}_output") or {}))) for side in _SIDES]
            _add(self.whole, result, numbers)
            for breakdown, known in zip(self.breakdowns, groups, strict=True):
                _add(_group_of(cells.get(breakdown.column), breakdown, known), result, numbers)
            for assumption in result.assumed:
                self.assumed[assumption] = self.assumed.get(assumption, 0) + 1
            self.after_row = result.row
        for breakdown in self.breakdowns:
            breakdown.groups.sort(key=lambda group: -group.rows)


def _group_of(value: Json, breakdown: Breakdown, known: dict[str, Group]) -> Sums:
    value = as_json_number(exact(value)) if is_number(value) else value
    if (key := canonical(value)) not in known:
        if len(known) == _MOST_GROUPS or len(key) > _LONGEST_VALUE:
            breakdown.others = breakdown.others or Sums()
            return breakdown.others
        known[key] = Group(value=value)
        breakdown.groups.append(known[key])
    return known[key]


def _numbers(output: JsonObject, prefix: str = "") -> Iterator[tuple[str, Json]]:
    for name, value in output.items():
        if isinstance(value, dict):
            yield from _numbers(value, f"{prefix}{name}.")
        elif is_number(value):
            yield prefix + name, value


def _add(sums: Sums, result: RowResult, numbers: list[tuple[Literal["old", "new"], JsonObject]]) -> None:
    sums.rows += 1
    if result.verdict == "undetermined":
        sums.undetermined += 1
        return
    sums.changed += result.verdict == "changed"
    if result.new_as_expected is not None:
        sums.expected.rows += 1
        sums.expected.old += bool(result.old_as_expected)
        sums.expected.new += result.new_as_expected
    for side, amounts in numbers:
        status, outcome = getattr(result, f"{side}_status"), getattr(result, f"{side}_outcome")
        count = next(
            (each for each in sums.outcomes if (each.status, each.outcome) == (status, outcome)), None
        )
        if count is None:
            sums.outcomes.append(count := OutcomeCount(status=status, outcome=outcome))
        setattr(count, side, getattr(count, side) + 1)
        for name, amount in amounts.items():
            if name not in sums.totals and len(sums.totals) < _MOST_TOTALS:
                sums.totals[name] = Total()
            if total := sums.totals.get(name):
                setattr(total, side, _plus(getattr(total, side), amount))


def _plus(total: Json, amount: Json) -> Json:
    if type(total) is type(amount) is int and abs(amount) < 2**64:
        return total + amount
    return as_json_number(_SUMMING.add(exact(total), exact(amount)))
