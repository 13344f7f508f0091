"""The calendar, and the way between times and their texts."""

from calendar import isleap
from collections.abc import Callable, Iterable, Iterator
from datetime import date
from fractions import Fraction
from functools import partial

import z3

from edgewise_core.language.kinds import TEMPORAL_TYPES, Value, as_json
from edgewise_core.language.operators.modelling import DATE, DURATION, INSTANT, MONTHS
from edgewise_core.language.types import of_kind, with_times
from edgewise_core.values.times import DAY, SECOND, Date
from edgewise_reasoner.proofs.terms import Terms
from edgewise_reasoner.proofs.values import (
    BROKEN,
    FALSE,
    TEMPORAL,
    TRUE,
    Term,
    choose,
    constant,
    every,
    field,
    is_a,
    narrowed,
    no,
    some,
    unknown,
)

FORMATS = {"date": (DATE,), "date-time": (INSTANT,), "duration": (DURATION, MONTHS)}
ORDINARY = {DATE: 10**11, INSTANT: 10**11, DURATION: 10**19 * DAY, MONTHS: 10**20}
"""Up to these measures, a time can be made, written and read again."""
_FOUR_DIGIT_YEARS = Date.of(0, 1, 1).ordinal, date.max.toordinal()
_LIFELIKE_YEARS = date(1930, 1, 1).toordinal(), date(2060, 1, 1).toordinal()
_DAYS_IN_MONTH = (31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)
_DAYS_IN_400_YEARS, _DAYS_IN_400_MONTHS = 146_097, 12_175
_MOST_DAYS_OFF = 4
_MOST_ORDERED_DAYS = 12


def _read(kinds: Iterable[str], text: str) -> Value:
    return with_times(text, of_kind(*kinds))


def _whole(number: Term) -> Term:
    return number if number.is_int() else z3.ToInt(number)


class Times:
    def __init__(self, terms: Terms) -> None:
        self._terms = terms
        self.readings: dict[int, tuple[Term, Term]] = {}
        """Each text that is read as a time, with that time."""
        self.clock: Term | None = None
        """The text of the run's start, if anything reads it."""
        self._days: dict[int, tuple[Term, Term, Term]] = {}
        self._months: dict[int, tuple[Term, Term, Term]] = {}

    def parsed(self, text: Term, *kinds: str) -> Term:
        """As `with_times` reads a string. It is broken for any other value."""
        terms, kinds = self._terms, tuple(sorted(kinds))
        gives = {"broken", *(kind if kind in TEMPORAL else "other" for kind in kinds)}
        gives |= {"other"} if INSTANT in kinds else set()

        def of_one(given: Term) -> Term:
            found = terms.look_up(f"reading a {' or '.join(kinds)}", given, partial(_read, kinds), gives)
            if not terms.is_literal(given):
                self.readings[found.get_id()] = given, found
                self._prefer_plain(found)
            return found

        if is_a(text, "string").eq(FALSE):
            return BROKEN
        found = terms.per_branch(f"parsed {kinds}", [narrowed(text, frozenset({"string"}))], of_one)
        return choose(is_a(text, "string"), found, BROKEN)

    def _prefer_plain(self, time: Term) -> None:
        terms, clock, offset = self._terms, field(time, INSTANT, 1), field(time, INSTANT, 2)
        terms.guess(every([no(is_a(time, "other")), offset % 900 == 0]))
        terms.preferences += [
            some([no(is_a(time, DATE, INSTANT)), self._lies_in(time, *_LIFELIKE_YEARS)]),
            every([offset == 0, clock % SECOND == 0, field(time, DURATION) % SECOND == 0]),
        ]

    def _lies_in(self, time: Term, first: int, last: int) -> Term:
        return some(
            every([is_a(time, kind), field(time, kind) >= first, field(time, kind) <= last])
            for kind in (DATE, INSTANT)
        )

    def follows_from(self, format_: str, text: Term) -> Term:
        """For a string that has this format. Some such times cannot be read: a leap second, say."""
        time = self.parsed(text, *FORMATS[format_])
        if format_ == "duration":
            is_forward = z3.And(field(time, DURATION) >= 0, field(time, MONTHS) >= 0)
            return some([is_a(time, "broken"), is_forward])
        if format_ == "date":
            return every([self._lies_in(time, *_FOUR_DIGIT_YEARS), self.text_of(time) == text])
        return some([is_a(time, "broken"), self._lies_in(time, *_FOUR_DIGIT_YEARS)])

    def is_instant_of_a_run(self, text: Term) -> Term:
        time = self.parsed(text, INSTANT)
        is_in_time = self._lies_in(time, date(1970, 1, 1).toordinal(), date.max.toordinal())
        return every([is_in_time, field(time, INSTANT, 2) == 0])

    def text_of(self, time: Term) -> Term:
        """Of a date, an instant or a duration."""
        terms = self._terms

        def of_one(given: Term) -> Term:
            text = terms.call("writing a time", [given], _written, ["string"])
            for kinds in FORMATS.values() if not terms.is_literal(given) else ():
                is_ordinary = some(
                    every([is_a(given, kind), z3.Abs(field(given, kind)) <= ORDINARY[kind]]) for kind in kinds
                )
                if not is_ordinary.eq(FALSE):
                    terms.facts.append(z3.Implies(is_ordinary, self.parsed(text, *kinds) == given))
            return text

        return terms.per_branch("text of", [narrowed(time, frozenset(TEMPORAL))], of_one)

    def calendar(self, ordinal: Term) -> tuple[Term, Term, Term]:
        if (known := constant(ordinal)) is not None and abs(known) <= ORDINARY[DATE]:
            named = Date(int(known))
            year, month, day = map(z3.IntVal, (named.year, named.alike.month, named.alike.day))
        else:
            year, month, day = (
                self._terms.doubt(unknown(name, [ordinal], z3.IntSort()), "the calendar")
                for name in ("year", "month", "day")
            )
            is_valid = z3.And(_is_month(month), day >= 1, day <= _days_in(year, month))
            self._terms.facts += [is_valid, ordinal == self._days_before(year, month) + day]
        self._put_in_order(ordinal, _place(year, month, day), TRUE)
        return year, month, day

    def ordinal(self, year: Term, month: Term, day: Term) -> Term:
        year, month, day = map(_whole, (year, month, day))
        day = z3.If(day > _days_in(year, month), _days_in(year, month), day)
        ordinal = self._terms.doubt(self._days_before(year, month), "the calendar") + day
        self._put_in_order(ordinal, _place(year, month, day), z3.And(_is_month(month), day >= 1))
        return ordinal

    def _days_before(self, year: Term, month: Term) -> Term:
        """The solver is slow with leap years. It is told roughly, and exactly for its models' years."""
        days = unknown("days before", [year, month], z3.IntSort())
        error = 400 * days - _DAYS_IN_400_YEARS * (year - 1) - _DAYS_IN_400_MONTHS * (month - 1)
        self._terms.facts.append(z3.Implies(_is_month(month), z3.Abs(error) <= 400 * _MOST_DAYS_OFF))
        self._months[days.get_id()] = days, year, month
        return days

    def _put_in_order(self, ordinal: Term, place: Term, is_valid: Term) -> None:
        """Days come in the order of their years, months and days."""
        if ordinal.get_id() not in self._days:
            for other, other_place, is_valid_too in list(self._days.values())[-_MOST_ORDERED_DAYS:]:
                are_alike = (
                    (ordinal <= other) == (place <= other_place),
                    (ordinal >= other) == (place >= other_place),
                )
                self._terms.facts.append(z3.Implies(every([is_valid, is_valid_too]), z3.And(are_alike)))
            self._days[ordinal.get_id()] = ordinal, place, is_valid

    def lemmas(self, value_of: Callable[[Term], Fraction], holds: Callable[[Term], bool]) -> Iterator[Term]:
        """Truths that a model breaks."""
        for days, year, month in self._months.values():
            cycles, within = divmod(number := int(value_of(year)), 400)
            starts = [Date.of(within, each, 1).ordinal + cycles * _DAYS_IN_400_YEARS for each in range(1, 13)]
            is_exact = z3.And(days == _by_month(month, starts) - 1, _is_leap(year) == isleap(within))
            if not holds(fact := z3.Implies(z3.And(year == number, _is_month(month)), is_exact)):
                yield fact


def _written(time: Value) -> str:
    return str(as_json(time)) if isinstance(time, TEMPORAL_TYPES) else ""


def _place(year: Term, month: Term, day: Term) -> Term:
    return 372 * year + 31 * month + day


def _is_month(month: Term) -> Term:
    return z3.And(month >= 1, month <= len(_DAYS_IN_MONTH))


def _is_leap(year: Term) -> Term:
    return unknown("is a leap year", [year], z3.BoolSort())


def _by_month(month: Term, values: list[Term]) -> Term:
    found = values[-1]
    for number, value in enumerate(values[:-1], start=1):
        found = z3.If(month == number, value, found)
    return found


def _days_in(year: Term, month: Term) -> Term:
    return _by_month(month, [31, z3.If(_is_leap(year), 29, 28), *_DAYS_IN_MONTH[2:]])
