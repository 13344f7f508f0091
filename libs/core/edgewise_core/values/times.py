"""Dates, times and durations, and their ISO 8601 text. Unlike `datetime`, they have nanoseconds."""

import calendar
import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Self, TypeAlias
from zoneinfo import ZoneInfo

SECOND = 10**9
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR

Zone: TypeAlias = int | str | None
"""Seconds east of UTC, a name such as Europe/Paris, or nothing for a local time."""

_LAST_YEAR = 999_999_999
_DAYS_IN_400_YEARS = 146_097
_WIDEST_OFFSET = 18 * 3600
_DATE = re.compile(r"(-?(?:[0-9]{4}|[1-9][0-9]{4,8}))-([0-9]{2})-([0-9]{2})")
_TIME = re.compile(
    r"([0-9]{2}):([0-5][0-9]):([0-5][0-9])(?:\.([0-9]+))?"
    r"(?:([Zz])|([+-])([0-9]{2}):([0-5][0-9])(?::([0-5][0-9]))?|@([A-Za-z][A-Za-z0-9_/+-]{0,63}))?"
)
_MONTHS = re.compile(r"(-?)P(?=.)(?:([0-9]{1,20})Y)?(?:([0-9]{1,20})M)?")
_DURATION = re.compile(
    r"(-?)P(?=.)(?:([0-9]{1,20})W)?(?:([0-9]{1,20})D)?"
    r"(?:T(?=.)(?:([0-9]{1,20})H)?(?:([0-9]{1,20})M)?(?:([0-9]{1,20})(?:\.([0-9]*))?S)?)?"
)


class Undefined(ValueError):
    """An operation has no result. The message goes on from what was tried, as in "divides by zero"."""


@dataclass(frozen=True, slots=True)
class Date:
    ordinal: int
    """1 is the first of January of the year 1."""

    def __post_init__(self) -> None:
        if abs(self.ordinal) > _LAST_YEAR // 400 * _DAYS_IN_400_YEARS + _DAYS_IN_400_YEARS:
            raise Undefined("is outside the calendar")

    @classmethod
    def of(cls, year: int, month: int, day: int) -> Self:
        cycles, within = divmod(year, 400)
        try:
            ordinal = date(2000 + within, month, day).toordinal()
        except (ValueError, OverflowError):
            raise Undefined("is not a day of the calendar") from None
        if abs(year) > _LAST_YEAR:
            raise Undefined("is outside the calendar")
        return cls(ordinal + (cycles - 5) * _DAYS_IN_400_YEARS)

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (found := _DATE.fullmatch(text)):
            raise Undefined("is not a date such as 2026-03-01")
        return cls.of(*map(int, found.groups()))

    @property
    def alike(self) -> date:
        """The calendar repeats every 400 years, so this has the same month, day, week and weekday."""
        return date.fromordinal((self.ordinal - 1) % _DAYS_IN_400_YEARS + 1 + 5 * _DAYS_IN_400_YEARS)

    @property
    def year(self) -> int:
        return self.alike.year + 400 * ((self.ordinal - 1) // _DAYS_IN_400_YEARS - 5)

    def plus_months(self, months: int) -> Self:
        """A day that the month lacks becomes its last."""
        year, month = divmod(self.year * 12 + self.alike.month - 1 + months, 12)
        last = calendar.monthrange(2000 + year % 400, month + 1)[1]
        return self.of(year, month + 1, min(self.alike.day, last))

    def __str__(self) -> str:
        return f"{'-' * (self.year < 0)}{abs(self.year):04}-{self.alike:%m-%d}"


@dataclass(frozen=True, slots=True)
class Time:
    nanoseconds: int
    """Since midnight."""
    zone: Zone = None

    def __post_init__(self) -> None:
        if isinstance(self.zone, int) and abs(self.zone) > _WIDEST_OFFSET:
            raise Undefined("has an offset of more than 18 hours")

    @classmethod
    def parse(cls, text: str) -> Self:
        nanoseconds, zone = _read_clock(text)
        return cls(nanoseconds % DAY, zone)

    @property
    def offset(self) -> int | None:
        """In seconds. Without a date, a zone whose clocks change has none."""
        if not isinstance(self.zone, str):
            return self.zone
        winter, summer = (DateTime(Date.of(2025, month, 1), self).offset for month in (1, 7))
        return winter if winter == summer else None

    def __str__(self) -> str:
        hours, rest = divmod(self.nanoseconds, HOUR)
        minutes, rest = divmod(rest, MINUTE)
        return f"{hours:02}:{minutes:02}:{_seconds(rest, width=2)}{_zone_text(self.zone)}"


@dataclass(frozen=True, slots=True)
class DateTime:
    date: Date
    time: Time

    @classmethod
    def on_the_clock(cls, nanoseconds: int, zone: Zone) -> Self:
        days, within = divmod(nanoseconds, DAY)
        return cls(Date(days), Time(within, zone))

    @classmethod
    def parse(cls, text: str) -> Self:
        day, _, clock = text.replace("t", "T", 1).partition("T") if "T" not in text else text.partition("T")
        if not (_DATE.fullmatch(day) and _TIME.fullmatch(clock)):
            raise Undefined("is not a date and time such as 2026-03-01T09:30:00Z")
        nanoseconds, zone = _read_clock(clock)
        return cls.on_the_clock(Date.parse(day).ordinal * DAY + nanoseconds, zone)

    @property
    def clock(self) -> int:
        """Nanoseconds, as its own clocks count them."""
        return self.date.ordinal * DAY + self.time.nanoseconds

    @property
    def offset(self) -> int | None:
        if not isinstance(self.time.zone, str):
            return self.time.zone
        shift = _zone(self.time.zone).utcoffset(_as_datetime(self.clock))
        return (shift or timedelta()) // timedelta(seconds=1)

    @property
    def instant(self) -> int:
        """Nanoseconds in UTC; for a local one, on its own clock."""
        return self.clock - (self.offset or 0) * SECOND

    def plus(self, nanoseconds: int) -> Self:
        """Elapsed time: across a change of the clocks, 24 hours later is not the same time of day."""
        zone = self.time.zone
        if not isinstance(zone, str):
            return self.on_the_clock(self.clock + nanoseconds, zone)
        instant = self.instant + nanoseconds
        shift = _as_datetime(instant).replace(tzinfo=UTC).astimezone(_zone(zone)).utcoffset()
        offset = (shift or timedelta()) // timedelta(seconds=1)
        later = self.on_the_clock(instant + offset * SECOND, zone)
        # When the clocks go back, the name of the zone alone would mean the earlier of two instants.
        return later if later.instant == instant else self.on_the_clock(later.clock, offset)

    def __str__(self) -> str:
        return f"{self.date}T{self.time}"


@dataclass(frozen=True, slots=True)
class Duration:
    """Of days and time."""

    nanoseconds: int

    def __post_init__(self) -> None:
        if abs(self.nanoseconds) > 10**20 * DAY:
            raise Undefined("is too long")

    def __str__(self) -> str:
        days, rest = divmod(abs(self.nanoseconds), DAY)
        hours, rest = divmod(rest, HOUR)
        minutes, rest = divmod(rest, MINUTE)
        clock = f"{hours}H" * bool(hours) + f"{minutes}M" * bool(minutes)
        if rest or not self.nanoseconds:
            clock += f"{_seconds(rest, width=1)}S"
        return f"{'-' * (self.nanoseconds < 0)}P{f'{days}D' * bool(days)}{'T' * bool(clock)}{clock}"


@dataclass(frozen=True, slots=True)
class Months:
    """A duration of years and months."""

    count: int

    def __post_init__(self) -> None:
        if abs(self.count) > 10**22:
            raise Undefined("is too long")

    def __str__(self) -> str:
        years, months = divmod(abs(self.count), 12)
        return (
            f"{'-' * (self.count < 0)}P{f'{years}Y' * bool(years)}{f'{months}M' * bool(months or not years)}"
        )


Temporal: TypeAlias = Date | Time | DateTime | Duration | Months


def parse_duration(text: str) -> Duration | Months:
    if found := _MONTHS.fullmatch(text):
        count = 12 * int(found[2] or 0) + int(found[3] or 0)
        return Months(-count if found[1] else count)
    if found := _DURATION.fullmatch(text):
        units = zip(found.groups()[1:6], (7 * DAY, DAY, HOUR, MINUTE, SECOND), strict=True)
        length = sum(int(amount or 0) * unit for amount, unit in units) + _fraction(found[7])
        return Duration(-length if found[1] else length)
    raise Undefined(
        "is not a duration of years and months, such as P1Y6M, or of days and time, such as P2DT12H"
    )


def parse_temporal(text: str) -> Temporal:
    if text.startswith(("P", "-P")):
        return parse_duration(text)
    if _DATE.fullmatch(text):
        return Date.parse(text)
    return Time.parse(text) if text[2:3] == ":" else DateTime.parse(text)


def _read_clock(text: str) -> tuple[int, Zone]:
    if not (found := _TIME.fullmatch(text)):
        raise Undefined("is not a time such as 09:30:00")
    hours, minutes, seconds, fraction, utc, sign, *offset, name = found.groups()
    nanoseconds = int(hours) * HOUR + int(minutes) * MINUTE + int(seconds) * SECOND + _fraction(fraction)
    if nanoseconds > DAY:  # 24:00:00 is the end of the day
        raise Undefined("is not a time of day")
    if name:
        return nanoseconds, _zone(name).key
    if sign:
        east = int(offset[0]) * 3600 + int(offset[1]) * 60 + int(offset[2] or 0)
        return nanoseconds, -east if sign == "-" else east
    return nanoseconds, 0 if utc else None


def _fraction(digits: str | None) -> int:
    return int((digits or "")[:9].ljust(9, "0"))


def _seconds(nanoseconds: int, width: int) -> str:
    whole, fraction = divmod(nanoseconds, SECOND)
    return f"{whole:0{width}}{f'.{fraction:09}'.rstrip('0') if fraction else ''}"


def _zone(name: str) -> ZoneInfo:
    try:
        if name not in ("localtime", "posixrules"):  # these would depend on the machine
            return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        pass
    raise Undefined("names no time zone")


def _zone_text(zone: Zone) -> str:
    if not isinstance(zone, int):
        return f"@{zone}" if zone else ""
    minutes, seconds = divmod(abs(zone), 60)
    clock = f"{minutes // 60:02}:{minutes % 60:02}{f':{seconds:02}' * bool(seconds)}"
    return f"{'-' if zone < 0 else '+'}{clock}" if zone else "Z"


def _as_datetime(nanoseconds: int) -> datetime:
    """For looking up a zone's rules. Beyond the years that Python has, a day that is alike stands in."""
    day = Date(nanoseconds // DAY)
    near = date.fromordinal(day.ordinal) if 1 < day.year < 9999 else day.alike  # noqa: PLR2004
    return datetime(near.year, near.month, near.day) + timedelta(seconds=nanoseconds % DAY // SECOND)  # noqa: DTZ001
