"""Finds the versions, dates, distances and authors that a question names."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal, TypeAlias

from edgewise_graphrag.planning.lexicon import AUTHOR, TIME, VERSION, Token

Bound: TypeAlias = Literal["in", "since", "after", "before", "until"]

_BOUNDS: dict[str, Bound] = {
    **dict.fromkeys(("since", "from", "between", "compared to", "compared with"), "since"),
    **dict.fromkeys(("after",), "after"),
    **dict.fromkeys(("before", "prior to"), "before"),
    **dict.fromkeys(("until", "up to", "as of", "to", "and"), "until"),
    **dict.fromkeys(("in", "on", "at", "during", "within", "over", "by", "with"), "in"),
}
_NUMBERS = "one two three four five six seven eight nine ten".split()  # noqa: SIM905
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth".split()  # noqa: SIM905
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()  # noqa: SIM905
_EARLIEST_YEAR = 1900
_HOURS = {"minute": 1 / 60, "hour": 1, "day": 24, "week": 168, "month": 720, "year": 8760}
_HOURS |= {"min": _HOURS["minute"], "hr": 1, "h": 1, "d": _HOURS["day"]}
_VAGUE = {"couple of": 2, "few": 3}

_LEAD = rf"\b(?:(?P<bound>{'|'.join(_BOUNDS)}) )?(?:the )?"
_COUNT = rf"\d{{1,9}}|{'|'.join(_NUMBERS)}"
_SAVE = "(?:version|revision|rev|save|edit|update)"
_MONTH = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    "|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_UNIT = "|".join(_HOURS)
_VERSIONS = re.compile(
    rf"{_LEAD}(?:(?:(?:version|revision|rev)s? #?|v)(?P<number>{_COUNT})"
    rf"(?: (?:and|to|through) (?:version |revision |v)?(?P<last>{_COUNT}))?"
    rf"|(?P<ordinal>{'|'.join(_ORDINALS)}|\d{{1,9}}(?:st|nd|rd|th)) {_SAVE}"
    rf"|(?:last|latest|newest|most recent|current|(?P<previous>previous))"
    rf" (?:(?P<count>{_COUNT}) )?{_SAVE}s?)\b",
    re.IGNORECASE,
)
_TIMES = re.compile(
    rf"{_LEAD}(?:(?P<iso>\d{{4}}[-/]\d\d[-/]\d\d(?:(?:T| (?=\d\d:))[\d:.]+(?:Z|[+-]\d\d:\d\d)?)?)"
    rf"|(?P<day>today|this (?:morning|afternoon|evening)|yesterday|last night"
    rf"|(?:last )?(?:{'|'.join(_WEEKDAYS)}))"
    rf"|(?:last|past|this) (?:(?P<count>{_COUNT}|few|couple of) ?)?(?P<unit>{_UNIT})s?"
    rf"|(?P<ago_count>{_COUNT}|an?) ?(?P<ago_unit>{_UNIT})s? ago"
    rf"|(?:(?P<day_first>\d\d?)(?:st|nd|rd|th)? (?:of )?)?(?P<month>{_MONTH})"
    rf"(?: (?P<day_last>\d\d?)(?:st|nd|rd|th)?\b)?(?:,? (?P<year>\d{{4}}))?)\b",
    re.IGNORECASE,
)
_STEPS = re.compile(
    rf"\b(?:(?:within|up to|at most) )?(?P<count>{_COUNT})(?= (?:step|hop|edge|node|level|link)s?\b)",
    re.IGNORECASE,
)
_LIKE_A_TIME = re.compile(r"\b(?:since|until) (?:the )?\S*\w|\b\d+[/.:]\d[\d/.:]*\b", re.IGNORECASE)
_BY_THE_ASKER = re.compile(
    r"(?:(?<=\bdid )|(?<=\bhave )|(?<=\bthat ))i\b|(?<=\bby )me\b|\bmy(?= (?:\w+ )?(?:change|edit))",
    re.IGNORECASE,
)
_BY_SOMEONE = re.compile(r"\b(?:by|did|has) (?!the\b|we\b|i\b|you\b)([\w.@-]*\w)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Versions:
    token: Token
    bound: Bound
    first: int
    last: int
    has_preposition: bool
    newest: int | None
    """How many, if it means the newest, whatever their numbers are."""


@dataclass(frozen=True, slots=True)
class Period:
    token: Token
    bound: Bound
    start: datetime
    end: datetime
    is_as_of: bool


def versions_in(question: str, latest: int) -> Iterator[Versions]:
    for found in _VERSIONS.finditer(question):
        bound, newest = _bound(found), None
        if found["last"]:  # what lies between two versions is the later one's doing
            first, last = sorted((_count(found["number"]), _count(found["last"])))
            first, bound = first + (bound == "since"), "in"
        elif found["number"] or found["ordinal"]:
            first = last = _count(found["number"] or found["ordinal"])
        else:
            last = latest - bool(found["previous"])
            first = last - _count(found["count"] or "1") + 1
            if bound == "since" and not found["previous"]:  # as in "since the last save"
                bound = "in"
            if bound == "in" and last == latest >= first:
                newest = last - first + 1
        yield Versions(Token(VERSION, *found.span()), bound, first, last, bool(found["bound"]), newest)


def periods_in(question: str, now: datetime) -> Iterator[Period]:
    """Days are those of UTC."""
    for found in _TIMES.finditer(question):
        is_bare_month = found["month"] and not any(found[name] for name in ("day_first", "day_last", "year"))
        if not is_bare_month or (found["bound"] or "").lower() in (
            "in",
            "since",
            "during",
            "before",
            "after",
        ):
            with suppress(ValueError, OverflowError):  # there is no such date
                start, end = _period(found, now)
                is_as_of = (found["bound"] or "").lower() == "as of"
                if start.year > _EARLIEST_YEAR:
                    yield Period(Token(TIME, *found.span()), _bound(found), start, end, is_as_of)


def unread_time(question: str, now: datetime) -> str | None:
    """What seems to name a time or a version, and is none that is known."""
    known = [each.token for each in versions_in(question, 1)]
    known += (each.token for each in periods_in(question, now))
    for found in _LIKE_A_TIME.finditer(question):
        if not any(token.start < found.end() and found.start() < token.end for token in known):
            return found[0]
    return None


def steps_in(question: str) -> tuple[Token, int] | None:
    """How far to walk, as in "two steps after". The token is one that is passed over."""
    found = _STEPS.search(question)
    return (Token("", *found.span()), max(_count(found["count"]), 1)) if found else None


def author_in(question: str, authors: Collection[str], asker: str | None) -> tuple[Token, str] | None:
    """One of those who have saved a version, by name, first name or what is before the @, or as "I"."""
    for author in sorted(authors, key=lambda name: (-len(name), name)):
        account = author.partition("@")[0]
        forms = "|".join(map(re.escape, filter(None, (author, account, re.split(r"[ .]", account)[0]))))
        if forms and (found := re.search(rf"(?<!\w)(?:{forms})(?!\w)", question, re.IGNORECASE)):
            return Token(AUTHOR, *found.span()), author
    if asker and (found := _BY_THE_ASKER.search(question)):
        return Token(AUTHOR, *found.span()), asker
    return None


def strangers_in(question: str) -> Iterator[tuple[Token, str]]:
    """Words that stand where an author's name would."""
    return ((Token(AUTHOR, *found.span(1)), found[1]) for found in _BY_SOMEONE.finditer(question))


def _bound(found: re.Match[str]) -> Bound:
    return _BOUNDS.get((found["bound"] or "").lower(), "in")


def _count(word: str) -> int:
    word = word.lower()
    if digits := re.match(r"\d+", word):
        return int(digits[0])
    listed = (words.index(word) + 1 for words in (_NUMBERS, _ORDINALS) if word in words)
    return next(listed, _VAGUE.get(word, 1))


def _period(found: re.Match[str], now: datetime) -> tuple[datetime, datetime]:
    day, today = timedelta(days=1), now.astimezone(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    if iso := found["iso"]:
        start = datetime.fromisoformat(iso.upper().replace("/", "-"))
        start = start.astimezone(UTC) if start.tzinfo else start.replace(tzinfo=UTC)
        return start, start if set(iso.upper()) & {"T", " "} else start + day
    if name := (found["day"] or "").lower().removeprefix("last "):
        back = {"today": 0, "this": 0, "yesterday": 1, "night": 1}.get(name.split()[0])
        start = today - day * ((today.weekday() - _WEEKDAYS.index(name)) % 7 if back is None else back)
        return start, start + day
    if found["unit"]:
        return now - timedelta(hours=_HOURS[found["unit"].lower()] * _count(found["count"] or "1")), now
    if found["ago_unit"]:
        unit = timedelta(hours=_HOURS[found["ago_unit"].lower()])
        start = now - unit * _count(found["ago_count"])
        return start, start + unit
    month, day_of_month = (
        _MONTHS.index(found["month"].lower()[:3]) + 1,
        found["day_first"] or found["day_last"],
    )
    start = datetime(int(found["year"] or now.year), month, int(day_of_month or 1), tzinfo=UTC)
    if start > now and not found["year"]:
        start = start.replace(year=start.year - 1)
    return start, start + day if day_of_month else (start + 32 * day).replace(day=1)
