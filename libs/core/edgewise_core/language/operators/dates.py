"""Arithmetic on dates, times and durations, and their parts."""

from decimal import Decimal
from fractions import Fraction

from edgewise_core.language.kinds import incomparable, place_in_order
from edgewise_core.language.operators.arithmetic import divide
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


@entry("(-)")
def negative_duration(duration: Duration) -> Duration:
    """The negative."""
    return Duration(-duration.nanoseconds)


@entry("(-)")
def negative_months(duration: Months) -> Months:
    """The negative."""
    return Months(-duration.count)


@entry("abs")
def absolute_duration(n: Duration) -> Duration:
    """The length of a duration, without its sign."""
    return Duration(abs(n.nanoseconds))


@entry("abs")
def absolute_months(n: Months) -> Months:
    """The length of a duration, without its sign."""
    return Months(abs(n.count))


@entry("+")
def add_durations(left: Duration, right: Duration) -> Duration:
    """The sum."""
    return Duration(left.nanoseconds + right.nanoseconds)


@entry("+")
def add_months(left: Months, right: Months) -> Months:
    """The sum."""
    return Months(left.count + right.count)


@entry("-")
def subtract_durations(left: Duration, right: Duration) -> Duration:
    """The difference."""
    return Duration(left.nanoseconds - right.nanoseconds)


@entry("-")
def subtract_months(left: Months, right: Months) -> Months:
    """The difference."""
    return Months(left.count - right.count)


@entry("+")
def later_date(date: Date, by: Duration | Months) -> Date:
    """A later day. If the month lacks that day, its last."""
    return (
        date.plus_months(by.count) if isinstance(by, Months) else Date(date.ordinal + by.nanoseconds // DAY)
    )


@entry("+")
def later_instant(moment: DateTime, by: Duration | Months) -> DateTime:
    """A later date and time."""
    if isinstance(by, Months):
        return DateTime(moment.date.plus_months(by.count), moment.time)
    return moment.plus(by.nanoseconds)


@entry("+")
def later_time(time: Time, by: Duration) -> Time:
    """A later time of day."""
    return Time((time.nanoseconds + by.nanoseconds) % DAY, time.zone)


@entry("+")
def date_after(by: Duration | Months, date: Date) -> Date:
    """A later day."""
    return later_date(date, by)


@entry("+")
def instant_after(by: Duration | Months, moment: DateTime) -> DateTime:
    """A later date and time."""
    return later_instant(moment, by)


@entry("+")
def time_after(by: Duration, time: Time) -> Time:
    """A later time of day."""
    return later_time(time, by)


def _backwards(by: Duration | Months) -> Duration | Months:
    return negative_months(by) if isinstance(by, Months) else negative_duration(by)


@entry("-")
def earlier_date(date: Date, by: Duration | Months) -> Date:
    """An earlier day."""
    return later_date(date, _backwards(by))


@entry("-")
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


@entry("-")
def time_between_dates(later: Date | DateTime, earlier: Date | DateTime) -> Duration:
    """The time from one to the other."""
    return _elapsed(with_time(later), with_time(earlier))


@entry("-")
def time_between_times(later: Time, earlier: Time) -> Duration:
    """The time from one to the other."""
    return _elapsed(later, earlier)


@entry("*")
def duration_times(duration: Duration, factor: Decimal) -> Duration:
    """A multiple."""
    return Duration(round(duration.nanoseconds * Fraction(factor)))


@entry("*")
def times_duration(factor: Decimal, duration: Duration) -> Duration:
    """A multiple."""
    return duration_times(duration, factor)


@entry("*")
def months_times(duration: Months, factor: Decimal) -> Months:
    """A multiple, in whole months."""
    return Months(int(duration.count * Fraction(factor)))


@entry("*")
def times_months(factor: Decimal, duration: Months) -> Months:
    """A multiple, in whole months."""
    return months_times(duration, factor)


@entry("/")
def part_of_duration(duration: Duration, divisor: Decimal) -> Duration:
    """A part."""
    return Duration(round(duration.nanoseconds / Fraction(divisor)))


@entry("/")
def part_of_months(duration: Months, divisor: Decimal) -> Months:
    """A part, in whole months."""
    return Months(int(duration.count / Fraction(divisor)))


@entry("/")
def ratio_of_durations(dividend: Duration, divisor: Duration) -> Decimal:
    """How often one fits into the other."""
    return divide(Decimal(dividend.nanoseconds), Decimal(divisor.nanoseconds))


@entry("/")
def ratio_of_months(dividend: Months, divisor: Months) -> Decimal:
    """How often one fits into the other."""
    return divide(Decimal(dividend.count), Decimal(divisor.count))


@entry("years and months duration")
def months_between(from_: Date | DateTime, to: Date | DateTime) -> Months:
    """The whole years and months from one day to another, as an age is counted."""
    start, end = day_of(from_), day_of(to)
    count = 12 * (end.year - start.year) + end.alike.month - start.alike.month
    short_by = start.alike.day - end.alike.day
    return Months(count - (count > 0 and short_by > 0) + (count < 0 and short_by < 0))


@entry(".year")
def year(date: Date | DateTime) -> int:
    """The year."""
    return day_of(date).year


@entry(".month")
def month(date: Date | DateTime) -> int:
    """The month, from 1."""
    return day_of(date).alike.month


@entry(".day")
def day(date: Date | DateTime) -> int:
    """The day of the month."""
    return day_of(date).alike.day


@entry(".weekday")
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


@entry(".hour")
def hour(time: Time | DateTime) -> int:
    """The hour."""
    return clock_of(time).nanoseconds // HOUR


@entry(".minute")
def minute(time: Time | DateTime) -> int:
    """The minute."""
    return clock_of(time).nanoseconds % HOUR // MINUTE


@entry(".second")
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


@entry(".years")
def years(duration: Months) -> int:
    """The whole years."""
    return _count_of(12, duration.count)


@entry(".months")
def months(duration: Months) -> int:
    """The months beyond the whole years."""
    return _count_of(1, duration.count, within=12)


@entry(".days")
def days(duration: Duration) -> int:
    """The whole days."""
    return _count_of(DAY, duration.nanoseconds)


@entry(".hours")
def hours(duration: Duration) -> int:
    """The whole hours beyond the days."""
    return _count_of(HOUR, duration.nanoseconds, within=DAY)


@entry(".minutes")
def minutes(duration: Duration) -> int:
    """The whole minutes beyond the hours."""
    return _count_of(MINUTE, duration.nanoseconds, within=HOUR)


@entry(".seconds")
def seconds(duration: Duration) -> Decimal:
    """The seconds beyond the minutes."""
    return divide(Decimal(_count_of(1, duration.nanoseconds, within=MINUTE)), Decimal(SECOND))
