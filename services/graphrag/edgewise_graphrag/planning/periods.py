"""Finds the versions, dates and distances that a question names."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Literal, TypeAlias

Bound: TypeAlias = Literal["in", "since", "after", "before", "until"]

_BOUNDS: dict[str, Bound] = {
    **dict.fromkeys(("since", "from", "between", "compared to", "compared with"), "since"),
    **dict.fromkeys(("after",), "after"),
    **dict.fromkeys(("before", "prior to"), "before"),
    **dict.fromkeys(("until", "up to", "as of", "to", "and"), "until"),
    **dict.fromkeys(("in", "on", "at", "during", "within", "over", "by", "with", "or"), "in"),
}
_SMALL = """one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
seventeen eighteen nineteen twenty""".split()  # noqa: SIM905
_TENS = "thirty forty fifty sixty seventy eighty ninety hundred".split()  # noqa: SIM905
NUMBERS = {word: number for number, word in enumerate(_SMALL, 1)} | {
    "single": 1,
    "once": 1,
    "twice": 2,
    "dozen": 12,
}
NUMBERS |= {word: 10 * number for number, word in enumerate(_TENS, 3)}
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth".split()  # noqa: SIM905
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()  # noqa: SIM905
_EARLIEST_YEAR = 1900
_UNITS = {unit: unit for unit in ("minute", "hour", "day", "week", "month", "year")}
_UNITS |= {"min": "minute", "hr": "hour", "h": "hour", "d": "day"}
_VAGUE = {"couple of": 2, "few": 3}

_LEAD = rf"\b(?:(?P<bound>{'|'.join(_BOUNDS)}) )?(?:the )?"
_COUNT = rf"\d{{1,9}}|{'|'.join(reversed(_SMALL))}"
_ANOTHER = rf"(?:version |revision |v)?(?:{_COUNT})"
_SAVE = "(?:version|revision|rev|save|edit|update)"
_MONTH = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    "|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_UNIT = "|".join(_UNITS)
_VERSIONS = re.compile(
    rf"{_LEAD}(?:(?:(?:version|revision|rev)s? #?|v)(?P<number>{_COUNT})"
    rf"(?P<more>(?:, {_ANOTHER})*,? (?P<joint>and|or|to|through) (?:in )?{_ANOTHER})?"
    rf"|(?P<ordinal>{'|'.join(_ORDINALS)}|\d{{1,9}}(?:st|nd|rd|th)) {_SAVE}"
    rf"|(?:last|latest|newest|most recent|current|(?P<previous>previous))"
    rf" (?:(?P<count>{_COUNT}) )?{_SAVE}s?)\b",
    re.IGNORECASE,
)
_TIMES = re.compile(
    rf"{_LEAD}(?:(?P<iso>\d{{4}}[-/]\d\d[-/]\d\d(?:(?:T| (?=\d\d:))[\d:.]+(?:Z|[+-]\d\d:\d\d)?)?)"
    rf"|(?P<day>today|this (?:morning|afternoon|evening)|yesterday|last night"
    rf"|(?:last )?(?:{'|'.join(_WEEKDAYS)}))"
    r"|this (?P<this>week|month|quarter|year)|(?<!the )last (?P<previous>month|quarter|year)"
    r"|q(?P<quarter>[1-4])(?: (?:of )?(?P<quarter_year>\d{4}))?"
    r"|(?P<whole_year>(?:19|20)\d\d)(?![-/.:]\d)"
    rf"|(?:last|past|this) (?:(?P<count>{_COUNT}|few|couple of) ?)?(?P<unit>{_UNIT})s?"
    rf"|(?:(?<=in )|(?<=for ))(?:over |more than |at least )?"
    rf"(?P<span_count>{_COUNT}|an?) (?P<span_unit>day|week|month|year)s?(?! ago)"
    rf"|(?P<ago_count>{_COUNT}|an?) ?(?P<ago_unit>{_UNIT})s? ago"
    rf"|(?:(?P<day_first>\d\d?)(?:st|nd|rd|th)? (?:of )?)?(?P<month>{_MONTH})"
    rf"(?: (?P<day_last>\d\d?)(?:st|nd|rd|th)?\b)?(?:,? (?P<year>\d{{4}}))?)\b",
    re.IGNORECASE,
)
_STEPS = re.compile(
    rf"\b(?:(?:within|up to|at most) )?(?P<count>{_COUNT})(?= (?:step|hop|edge|node|level|link)s?\b)",
    re.IGNORECASE,
)
_DENIAL = re.compile(r"\b(?:not|no\w*|un\w+ed|idle|\w+n.?t)\b.*(?:ed|run|ran|idle|runs)\b", re.IGNORECASE)
_COMPARING = re.compile(r"compar|diff", re.IGNORECASE)
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
_BEFORE_A_DATE = frozenset({"in", "since", "during", "before", "after", "from", "between", "until", "as of"})
_BETWEEN_DATES = frozenset({"and", "or", "to"})


@dataclass(frozen=True, slots=True)
class Versions:
    span: tuple[int, int]
    bound: Bound
    first: int
    last: int
    has_preposition: bool
    newest: int | None
    """How many, if it means the newest, whatever their numbers are."""
    listed: tuple[int, ...]
    """If it leaves out some between its first and its last, as "v2 or v5" does."""
    follows_or: bool


@dataclass(frozen=True, slots=True)
class Period:
    span: tuple[int, int]
    bound: Bound
    start: datetime
    end: datetime
    moment: datetime | None = None
    """The one that it is around, as "two weeks ago" is."""


def versions_in(question: str, latest: int) -> Iterator[Versions]:
    for found in _VERSIONS.finditer(question):
        bound, newest, listed = _bound(found), None, tuple[int, ...]()
        if found["more"]:
            numbers = set(
                map(_count, re.findall(_COUNT, f"{found['number']} {found['more']}", re.IGNORECASE))
            )
            # What lies between two versions is the later one's doing.
            is_between = bound == "since" or bool(_COMPARING.search(question, 0, found.start()))
            first, last, bound = min(numbers) + is_between, max(numbers), "in"
            is_a_list = found["joint"].lower() in ("and", "or") and not is_between
            listed = tuple(sorted(numbers)) if is_a_list and len(numbers) <= last - first else ()
        elif found["number"] or found["ordinal"]:
            first = last = _count(found["number"] or found["ordinal"])
        else:
            last = latest - bool(found["previous"])
            first = last - _count(found["count"] or "1") + 1
            if bound == "since" and not found["previous"]:  # as in "since the last save"
                bound = "in"
            if bound == "in" and last == latest >= first:
                newest = last - first + 1
        follows_or = "or" in question[: found.end()].lower().split()
        yield Versions(found.span(), bound, first, last, bool(found["bound"]), newest, listed, follows_or)


def periods_in(question: str, now: datetime) -> list[Period]:
    """Days are those of UTC."""
    periods: list[Period] = []
    for found in _TIMES.finditer(question):
        lead = (found["bound"] or "").lower()
        goes_on = bool(periods) and lead in _BETWEEN_DATES
        # Without a preposition, "may" and "2000" are no dates.
        is_bare_month = found["month"] and not any(found[name] for name in ("day_first", "day_last", "year"))
        if (is_bare_month or found["whole_year"]) and not (lead in _BEFORE_A_DATE or goes_on):
            continue
        if found["span_unit"] and not _DENIAL.search(question, 0, found.start()):
            continue  # only "not changed in 30 days" counts back from now
        with suppress(ValueError, OverflowError):  # there is no such date
            is_another = goes_on and lead != "to" and periods[-1].bound == "in"
            span = (
                found.span()
                if lead not in ("and", "or") or goes_on
                else (found.end("bound") + 1, found.end())
            )
            period = Period(
                span, "in" if is_another or span != found.span() else _bound(found), *_period(found, now)
            )
            period = _around(period, found, now) if found["ago_unit"] else period
            if period.start.year > _EARLIEST_YEAR:
                periods.append(period)
    return periods


def _around(period: Period, found: re.Match[str], now: datetime) -> Period:
    """What happened "three days ago" did so on that day, and "two weeks ago" within half a week of then."""
    start, length = period.start, period.end - period.start
    if _UNITS[found["ago_unit"].lower()] == "day":
        start = start.replace(hour=0, minute=0, second=0, microsecond=0)
    elif period.bound == "in":
        start -= length / 2
    return replace(period, start=start, end=min(start + length, now), moment=period.start)


def steps_in(question: str) -> tuple[tuple[int, int], int] | None:
    """How far to walk, as in "two steps after", and where that is said."""
    found = _STEPS.search(question)
    return (found.span(), max(_count(found["count"]), 1)) if found else None


def _bound(found: re.Match[str]) -> Bound:
    return _BOUNDS.get((found["bound"] or "").lower(), "in")


def _count(word: str) -> int:
    word = word.lower()
    if digits := re.match(r"\d+", word):
        return int(digits[0])
    listed = (words.index(word) + 1 for words in (_SMALL, _ORDINALS) if word in words)
    return next(listed, _VAGUE.get(word, 1))


def _period(found: re.Match[str], now: datetime) -> tuple[datetime, datetime]:
    day, today = timedelta(days=1), now.astimezone(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    if iso := found["iso"]:
        start = _parsed(iso, now)
        return start, start if set(iso.upper()) & {"T", " "} else start + day
    if name := (found["day"] or "").lower().removeprefix("last "):
        back = {"today": 0, "this": 0, "yesterday": 1, "night": 1}.get(name.split()[0])
        start = today - day * ((today.weekday() - _WEEKDAYS.index(name)) % 7 if back is None else back)
        return start, start + day
    if found["this"] or found["previous"] or found["quarter"] or found["whole_year"]:
        return _of_the_calendar(found, today)
    if unit := found["span_unit"]:
        return _parsed(f"{_count(found['span_count'])} {unit}s ago", now), now
    if unit := found["unit"] or found["ago_unit"]:
        unit = _UNITS[unit.lower()]
        count = _count(found["count"] or found["ago_count"] or "1")
        return _parsed(f"{count} {unit}s ago", now), now if found["unit"] else _parsed(
            f"{count - 1} {unit}s ago", now
        )
    day_of_month = found["day_first"] or found["day_last"]
    date = f"{day_of_month or 1} {found['month'][:3]}"
    start = _parsed(f"{date} {found['year'] or now.year}", now)
    start = _parsed(f"{date} {now.year - 1}", now) if start > now and not found["year"] else start
    return start, start + day if day_of_month else (start + 32 * day).replace(day=1)


def _parsed(text: str, now: datetime) -> datetime:
    """Raises ValueError if there is no such time."""
    from dateparser.date import DateDataParser  # noqa: PLC0415 - it takes half a second, and few questions need it

    base = now.astimezone(UTC).replace(tzinfo=None)
    settings = {
        "RELATIVE_BASE": base,
        "TIMEZONE": "UTC",
        "TO_TIMEZONE": "UTC",
        "RETURN_AS_TIMEZONE_AWARE": True,
    }
    order = {"DATE_ORDER": "YMD" if text[:4].isdigit() else "DMY"}
    found: datetime | None = DateDataParser(["en"], settings=settings | order).get_date_data(text).date_obj
    if found is None:
        raise ValueError(text)
    return found.astimezone(UTC)


def _of_the_calendar(found: re.Match[str], today: datetime) -> tuple[datetime, datetime]:
    """A whole week, month, quarter or year. A quarter with no year is the last that has begun."""
    unit = (found["this"] or found["previous"] or ("quarter" if found["quarter"] else "year")).lower()
    if unit == "week":
        monday = today - timedelta(days=today.weekday())
        return monday, monday + timedelta(weeks=1)
    year, length = _MONTHS_IN["year"], _MONTHS_IN[unit]
    this_month = today.year * year + today.month - 1
    if found["whole_year"]:
        start = int(found["whole_year"]) * year
    elif found["quarter"]:
        start = int(found["quarter_year"] or today.year) * year + (int(found["quarter"]) - 1) * length
        start -= year * (start > this_month and not found["quarter_year"])
    else:
        start = this_month - this_month % length - length * bool(found["previous"])
    first, after = (
        datetime(each // year, each % year + 1, 1, tzinfo=UTC) for each in (start, start + length)
    )
    return first, after
