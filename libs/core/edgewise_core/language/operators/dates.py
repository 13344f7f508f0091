"""Arithmetic on dates, times and durations, and their parts."""

import operator
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from functools import partial

from edgewise_core.language.kinds import incomparable, place_in_order
from edgewise_core.language.operators.arithmetic import divide, model_divide, model_nearest, model_truncated
from edgewise_core.language.operators.modelling import (
    DATE,
    DURATION,
    INSTANT,
    MONTHS,
    Logic,
    Model,
    Term,
    magnitude,
)
from edgewise_core.language.operators.table import entry
from edgewise_core.values.times import DAY, HOUR, MINUTE, SECOND, Date, DateTime, Duration, Months, Time

# The standard's names, whatever the machine's language.
_DAY_NAMES = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MONTH_NAMES = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)


def day_of(moment: Date | DateTime) -> Date:
    return moment if isinstance(moment, Date) else moment.date


def clock_of(moment: Time | DateTime) -> Time:
    return moment if isinstance(moment, Time) else moment.time


def with_time(moment: Date | DateTime) -> DateTime:
    """A date counts as its midnight in UTC."""
    return DateTime(moment, Time(0, 0)) if isinstance(moment, Date) else moment


def model_day(logic: Logic, moment: Term) -> Term:
    return logic.choose(logic.is_a(moment, DATE), logic.measure(moment, DATE), logic.clock(moment)[0])


def _model_utc(logic: Logic, moment: Term) -> Term:
    midnight = logic.measure(moment, DATE) * DAY
    return logic.choose(logic.is_a(moment, DATE), midnight, logic.measure(moment, INSTANT))


def _of_lengths(kind: str, combine: Callable[..., Term]) -> Model:
    return lambda logic, *durations: logic.make(
        kind, combine(*(logic.measure(each, kind) for each in durations))
    )


@entry("(-)", model=_of_lengths(DURATION, operator.neg))
def negative_duration(duration: Duration) -> Duration:
    """The negative."""
    return Duration(-duration.nanoseconds)


@entry("(-)", model=_of_lengths(MONTHS, operator.neg))
def negative_months(duration: Months) -> Months:
    """The negative."""
    return Months(-duration.count)


@entry("abs", model=lambda logic, n: logic.make(DURATION, magnitude(logic, logic.measure(n, DURATION))))
def absolute_duration(n: Duration) -> Duration:
    """The length of a duration, without its sign."""
    return Duration(abs(n.nanoseconds))


@entry("abs", model=lambda logic, n: logic.make(MONTHS, magnitude(logic, logic.measure(n, MONTHS))))
def absolute_months(n: Months) -> Months:
    """The length of a duration, without its sign."""
    return Months(abs(n.count))


@entry("+", model=_of_lengths(DURATION, operator.add))
def add_durations(left: Duration, right: Duration) -> Duration:
    """The sum."""
    return Duration(left.nanoseconds + right.nanoseconds)


@entry("+", model=_of_lengths(MONTHS, operator.add))
def add_months(left: Months, right: Months) -> Months:
    """The sum."""
    return Months(left.count + right.count)


@entry("-", model=_of_lengths(DURATION, operator.sub))
def subtract_durations(left: Duration, right: Duration) -> Duration:
    """The difference."""
    return Duration(left.nanoseconds - right.nanoseconds)


@entry("-", model=_of_lengths(MONTHS, operator.sub))
def subtract_months(left: Months, right: Months) -> Months:
    """The difference."""
    return Months(left.count - right.count)


def _model_moved(logic: Logic, moment: Term, by: Term, sign: int = 1) -> Term:
    start, (_, time, offset) = model_day(logic, moment), logic.clock(moment)
    is_date, is_in_months = logic.is_a(moment, DATE), logic.is_a(by, MONTHS)
    later = logic.choose(is_date, 0, time) + sign * logic.measure(by, DURATION)
    end = start + logic.quotient(later, DAY)
    if not logic.is_never(is_in_months):
        year, month, day = logic.calendar(start)
        count = 12 * year + month - 1 + sign * logic.measure(by, MONTHS)
        end = logic.choose(is_in_months, logic.ordinal(logic.quotient(count, 12), count % 12 + 1, day), end)
    instant = logic.make(INSTANT, end, logic.choose(is_in_months, time, later % DAY), offset)
    return logic.choose(is_date, logic.make(DATE, end), instant)


@entry("+", model=_model_moved)
def later_date(date: Date, by: Duration | Months) -> Date:
    """A later day. If the month lacks that day, its last."""
    return (
        date.plus_months(by.count) if isinstance(by, Months) else Date(date.ordinal + by.nanoseconds // DAY)
    )


@entry("+", model=_model_moved)
def later_instant(moment: DateTime, by: Duration | Months) -> DateTime:
    """A later date and time."""
    if isinstance(by, Months):
        return DateTime(moment.date.plus_months(by.count), moment.time)
    return moment.plus(by.nanoseconds)


@entry("+")
def later_time(time: Time, by: Duration) -> Time:
    """A later time of day."""
    return Time((time.nanoseconds + by.nanoseconds) % DAY, time.zone)


@entry("+", model=lambda logic, by, date: _model_moved(logic, date, by))
def date_after(by: Duration | Months, date: Date) -> Date:
    """A later day."""
    return later_date(date, by)


@entry("+", model=lambda logic, by, moment: _model_moved(logic, moment, by))
def instant_after(by: Duration | Months, moment: DateTime) -> DateTime:
    """A later date and time."""
    return later_instant(moment, by)


@entry("+")
def time_after(by: Duration, time: Time) -> Time:
    """A later time of day."""
    return later_time(time, by)


def _backwards(by: Duration | Months) -> Duration | Months:
    return negative_months(by) if isinstance(by, Months) else negative_duration(by)


@entry("-", model=partial(_model_moved, sign=-1))
def earlier_date(date: Date, by: Duration | Months) -> Date:
    """An earlier day."""
    return later_date(date, _backwards(by))


@entry("-", model=partial(_model_moved, sign=-1))
def earlier_instant(moment: DateTime, by: Duration | Months) -> DateTime:
    """An earlier date and time."""
    return later_instant(moment, _backwards(by))


@entry("-")
def earlier_time(time: Time, by: Duration) -> Time:
    """An earlier time of day."""
    return later_time(time, negative_duration(by))


def _elapsed(later: Time | DateTime, earlier: Time | DateTime) -> Duration:
    (scale, end), (other_scale, start) = place_in_order(later), place_in_order(earlier)
    if scale != other_scale:
        raise incomparable(later, earlier)
    return Duration(end - start)


@entry(
    "-",
    model=lambda logic, later, earlier: logic.make(
        DURATION, _model_utc(logic, later) - _model_utc(logic, earlier)
    ),
)
def time_between_dates(later: Date | DateTime, earlier: Date | DateTime) -> Duration:
    """The time from one to the other."""
    return _elapsed(with_time(later), with_time(earlier))


@entry("-")
def time_between_times(later: Time, earlier: Time) -> Duration:
    """The time from one to the other."""
    return _elapsed(later, earlier)


def _model_scaled(kind: str, logic: Logic, duration: Term, factor: Term) -> Term:
    to_whole = model_nearest if kind == DURATION else model_truncated
    return logic.make(kind, to_whole(logic, logic.real(logic.measure(duration, kind)) * factor))


@entry("*", model=partial(_model_scaled, DURATION))
def duration_times(duration: Duration, factor: Decimal) -> Duration:
    """A multiple."""
    return Duration(round(duration.nanoseconds * Fraction(factor)))


@entry("*", model=lambda logic, factor, duration: _model_scaled(DURATION, logic, duration, factor))
def times_duration(factor: Decimal, duration: Duration) -> Duration:
    """A multiple."""
    return duration_times(duration, factor)


@entry("*", model=partial(_model_scaled, MONTHS))
def months_times(duration: Months, factor: Decimal) -> Months:
    """A multiple, in whole months."""
    return Months(int(duration.count * Fraction(factor)))


@entry("*", model=lambda logic, factor, duration: _model_scaled(MONTHS, logic, duration, factor))
def times_months(factor: Decimal, duration: Months) -> Months:
    """A multiple, in whole months."""
    return months_times(duration, factor)


def _model_part(kind: str, logic: Logic, duration: Term, divisor: Term) -> Term:
    logic.fails_if(divisor == 0)
    return _model_scaled(kind, logic, duration, 1 / divisor)


@entry("/", model=partial(_model_part, DURATION))
def part_of_duration(duration: Duration, divisor: Decimal) -> Duration:
    """A part."""
    return Duration(round(duration.nanoseconds / Fraction(divisor)))


@entry("/", model=partial(_model_part, MONTHS))
def part_of_months(duration: Months, divisor: Decimal) -> Months:
    """A part, in whole months."""
    return Months(int(duration.count / Fraction(divisor)))


def _model_ratio(kind: str, logic: Logic, *durations: Term) -> Term:
    return model_divide(logic, *(logic.real(logic.measure(each, kind)) for each in durations))


@entry("/", model=partial(_model_ratio, DURATION))
def ratio_of_durations(dividend: Duration, divisor: Duration) -> Decimal:
    """How often one fits into the other."""
    return divide(Decimal(dividend.nanoseconds), Decimal(divisor.nanoseconds))


@entry("/", model=partial(_model_ratio, MONTHS))
def ratio_of_months(dividend: Months, divisor: Months) -> Decimal:
    """How often one fits into the other."""
    return divide(Decimal(dividend.count), Decimal(divisor.count))


def _model_months_between(logic: Logic, start: Term, end: Term) -> Term:
    (year, month, day), (last_year, last_month, last_day) = (
        logic.calendar(model_day(logic, each)) for each in (start, end)
    )
    count = 12 * (last_year - year) + last_month - month
    is_over, is_under = logic.every(count > 0, day > last_day), logic.every(count < 0, day < last_day)
    return logic.make(MONTHS, count - logic.choose(is_over, 1, logic.choose(is_under, -1, 0)))


@entry("years and months duration", model=_model_months_between)
def months_between(from_: Date | DateTime, to: Date | DateTime) -> Months:
    """The whole years and months from one day to another, as an age is counted."""
    start, end = day_of(from_), day_of(to)
    count = 12 * (end.year - start.year) + end.alike.month - start.alike.month
    short_by = start.alike.day - end.alike.day
    return Months(count - (count > 0 and short_by > 0) + (count < 0 and short_by < 0))


@entry(".year", model=lambda logic, date: logic.calendar(model_day(logic, date))[0])
def year(date: Date | DateTime) -> int:
    """The year."""
    return day_of(date).year


@entry(".month", model=lambda logic, date: logic.calendar(model_day(logic, date))[1])
def month(date: Date | DateTime) -> int:
    """The month, from 1."""
    return day_of(date).alike.month


@entry(".day", model=lambda logic, date: logic.calendar(model_day(logic, date))[2])
def day(date: Date | DateTime) -> int:
    """The day of the month."""
    return day_of(date).alike.day


@entry(".weekday", model=lambda logic, date: (model_day(logic, date) - 1) % 7 + 1)
def weekday(date: Date | DateTime) -> int:
    """The day of the week, from 1 for Monday."""
    return day_of(date).alike.isoweekday()


@entry("day of year")
def day_of_year(date: Date | DateTime) -> int:
    """The number of the day within its year."""
    return day_of(date).alike.timetuple().tm_yday


@entry("day of week")
def day_of_week(date: Date | DateTime) -> str:
    """The name of the day, such as "Monday"."""
    return _DAY_NAMES[weekday(date) - 1]


@entry("month of year")
def month_of_year(date: Date | DateTime) -> str:
    """The name of the month, such as "January"."""
    return _MONTH_NAMES[month(date) - 1]


@entry("week of year")
def week_of_year(date: Date | DateTime) -> int:
    """The number of the week, by ISO 8601."""
    return day_of(date).alike.isocalendar().week


@entry(".hour", model=lambda logic, time: logic.quotient(logic.clock(time)[1], HOUR))
def hour(time: Time | DateTime) -> int:
    """The hour."""
    return clock_of(time).nanoseconds // HOUR


@entry(".minute", model=lambda logic, time: logic.quotient(logic.clock(time)[1] % HOUR, MINUTE))
def minute(time: Time | DateTime) -> int:
    """The minute."""
    return clock_of(time).nanoseconds % HOUR // MINUTE


@entry(".second", model=lambda logic, time: logic.real(logic.clock(time)[1] % MINUTE) / SECOND)
def second(time: Time | DateTime) -> Decimal:
    """The second, with its fraction."""
    return divide(Decimal(clock_of(time).nanoseconds % MINUTE), Decimal(SECOND))


@entry(".time offset")
def time_offset(time: Time | DateTime) -> Duration | None:
    """How far it is ahead of UTC, or null for a local time."""
    return None if time.offset is None else Duration(time.offset * SECOND)


@entry(".timezone")
def timezone(time: Time | DateTime) -> str | None:
    """The name of its zone, or null."""
    zone = clock_of(time).zone
    return zone if isinstance(zone, str) else None


def _count_of(unit: int, length: int, within: int | None = None) -> int:
    """Each part of a duration has the sign of the whole."""
    count = (abs(length) % within if within else abs(length)) // unit
    return -count if length < 0 else count


def _model_count(kind: str, unit: int, within: int | None, logic: Logic, duration: Term) -> Term:
    length = logic.measure(duration, kind)
    count = logic.quotient(magnitude(logic, length) % within if within else magnitude(logic, length), unit)
    return logic.choose(length < 0, -count, count)


@entry(".years", model=partial(_model_count, MONTHS, 12, None))
def years(duration: Months) -> int:
    """The whole years."""
    return _count_of(12, duration.count)


@entry(".months", model=partial(_model_count, MONTHS, 1, 12))
def months(duration: Months) -> int:
    """The months beyond the whole years."""
    return _count_of(1, duration.count, within=12)


@entry(".days", model=partial(_model_count, DURATION, DAY, None))
def days(duration: Duration) -> int:
    """The whole days."""
    return _count_of(DAY, duration.nanoseconds)


@entry(".hours", model=partial(_model_count, DURATION, HOUR, DAY))
def hours(duration: Duration) -> int:
    """The whole hours beyond the days."""
    return _count_of(HOUR, duration.nanoseconds, within=DAY)


@entry(".minutes", model=partial(_model_count, DURATION, MINUTE, HOUR))
def minutes(duration: Duration) -> int:
    """The whole minutes beyond the hours."""
    return _count_of(MINUTE, duration.nanoseconds, within=HOUR)


@entry(
    ".seconds",
    model=lambda logic, duration: logic.real(_model_count(DURATION, 1, MINUTE, logic, duration)) / SECOND,
)
def seconds(duration: Duration) -> Decimal:
    """The seconds beyond the minutes."""
    return divide(Decimal(_count_of(1, duration.nanoseconds, within=MINUTE)), Decimal(SECOND))
