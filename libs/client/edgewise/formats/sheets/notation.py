"""Numbers, dates and truth values, as people type them."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal
from typing import Literal, NamedTuple, Self

from edgewise.formats.sheets.sheet import Ambiguous, Cell, Unreadable, tidy

TRUTHS = {"yes": "true", "no": "false", "true": "true", "false": "false"}
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH_NUMBERS = {name[:size]: at for at, name in enumerate(_MONTHS, 1) for size in (3, 4, 9)}
_CURRENCY = (
    r"(?:[$€£¥₹₩₽₺₪]|(?:US|CA?|AU?|NZ|HK|R)\$|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|kr\.?|zł)"
)
_SIGNS = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹"}
_UNITS = (
    r"(?:year|yr|month|week|day|hour|hr|minute|second|point|mile|lb)s?|[mk]?g|[ckm]m|ml|mmHg|bpm|bps|°[CF]?|x"
)
_NUMBER = re.compile(
    rf"(?P<sign>[-+]?)(?:(?P<before>{_CURRENCY}) ?)?(?P<inner_sign>-?)"
    r"(?P<digits>[0-9]{1,3}(?:[ '][0-9]{3})++(?:[.,][0-9]++)?|[0-9]++(?:[.,][0-9]++)*+|[.,][0-9]++)"
    r"(?P<exponent>[eE][-+]?[0-9]{1,3})?(?P<scale>[kK]| thousand| million| billion)?"
    rf"(?: ?(?P<after>%|{_CURRENCY}|(?i:{_UNITS})))?"
)
_SCALES = {"k": 3, " thousand": 3, " million": 6, " billion": 9}
_LONGEST_NUMBER = 80
_THREE_PLACES = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")
_GROUPED = {
    mark: re.compile(rf"[1-9][0-9]{{0,2}}(?:[{other}][0-9]{{2}})*(?:[{other}][0-9]{{3}})+(?:[{mark}][0-9]+)?")
    for mark, other in (".,", ",.")
}
_DIGITS = re.compile(r"(?<![0-9.,])[0-9]++(?:[.,][0-9]++)++")
_CLOCK = r"[0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]{1,6})?)?(?: ?[ap]m)?"
_TIMED = re.compile(rf"(?:(.+?)(?:T|,? ))?({_CLOCK}) ?(Z|[-+][0-9]{{2}}:?[0-9]{{2}})?", re.IGNORECASE)
_YEAR_FIRST = re.compile(r"([0-9]{4})([-/.])([0-9]{1,2})\2([0-9]{1,2})")
_YEAR_LAST = r"([0-9]{1,2})([-/.])([0-9]{1,2})\2([0-9]{4}|[0-9]{2})"
_DAY, _MONTH = r"(?P<day>[0-9]{1,2})(?:st|nd|rd|th|\.)?", r"(?P<month>[a-z]{3,9})\.?"
_NAMED_MONTH = [
    re.compile(rf"{first}[- ]{second},?[- ](?P<year>[0-9]{{4}}|[0-9]{{2}})", re.IGNORECASE)
    for first, second in ((_DAY, _MONTH), (_MONTH, _DAY))
]
_PLAIN_SIGNS = str.maketrans(
    {"≥": ">=", "⩾": ">=", "≤": "<=", "⩽": "<=", "≠": "!=", "\u2019": "'"}
    | dict.fromkeys("\u2212\u2013\u2014\u2011", "-")
)

Mark = Literal[".", ","]


class Value(NamedTuple):
    kind: str
    """`number`, `string`, `boolean`, `date`, `date and time` or `time`."""
    formula: str
    size: Decimal | str | None = None
    """Orders it among its kind."""
    unit: str = ""
    """`%`, a currency, or a word such as `month`."""


def with_plain_signs(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_PLAIN_SIGNS)


def marks_in(texts: Iterable[str]) -> set[Mark]:
    """The decimal marks of the numbers that can be read in only one way."""
    numbers = (digits for text in texts for digits in _DIGITS.findall(text) if len(digits) < _LONGEST_NUMBER)
    return {marks[0] for digits in numbers if len(marks := _possible_marks(digits)) == 1}


def _possible_marks(digits: str) -> list[Mark]:
    marks: list[Mark] = [".", ","]
    return [
        each for each in marks if digits.replace(each, "", 1).isdigit() or _GROUPED[each].fullmatch(digits)
    ]


@dataclass(frozen=True, slots=True)
class Notation:
    """How a column writes what could be read in two ways. None where nothing settles it."""

    decimal_mark: Mark | None = None
    is_day_first: bool | None = None
    trusts_points: bool = False
    """`1.250` is a fraction, though `1,250` may still be either."""
    has_decimal_commas: bool = False
    """Somewhere in the sheet."""

    def settled_by(self, texts: Iterable[str]) -> Self:
        """With what the column's other cells leave no doubt about."""
        texts = list(texts)
        marks = marks_in(texts)
        orders = {
            int(found[1]) > len(_MONTHS)
            for text in texts
            for found in re.finditer(rf"(?<![0-9]){_YEAR_LAST}", text)
            if max(int(found[1]), int(found[3])) > len(_MONTHS)
        }
        return type(self)(
            self.decimal_mark or (marks.pop() if len(marks) == 1 else None),
            orders.pop() if self.is_day_first is None and len(orders) == 1 else self.is_day_first,
            self.trusts_points,
            self.has_decimal_commas,
        )

    def value(self, text: str) -> Value | None:
        """A number or a time. None if it is neither."""
        return self.number(text) or self._time(text) if len(text) < _LONGEST_NUMBER else None

    def number(self, text: str) -> Value | None:
        is_bracketed = text.startswith("(") and text.endswith(")")  # as accountants write a negative one
        found = _NUMBER.fullmatch(text[1:-1] if is_bracketed else text)
        if not found or (found["before"] and found["after"]) or (found["sign"] and found["inner_sign"]):
            return None
        unit = found["before"] or found["after"] or ""
        digits = self._digits(found["digits"], is_english_money=found["before"] in ("$", "£"))
        if digits is None:
            return None
        is_negative = is_bracketed or "-" in (found["sign"], found["inner_sign"])
        places = int((found["exponent"] or "e0")[1:]) + _SCALES.get((found["scale"] or "").lower(), 0)
        size = Decimal(f"{'-' * is_negative}{digits}e{places - 2 * (unit == '%')}")
        unit = _SIGNS.get(unit) or (unit.lower().removesuffix("s") if is_measure(unit) else unit)
        return Value("number", f"{size:f}", size, unit.replace("yr", "year").replace("hr", "hour"))

    def _digits(self, typed: str, *, is_english_money: bool) -> str | None:
        """With a point as the decimal mark, and no other."""
        digits = re.sub("[ ']", "", typed)
        if not (marks := _possible_marks(digits)):
            return None
        mark = marks[0]
        if _THREE_PLACES.fullmatch(digits):
            is_sure = (
                self.trusts_points if "." in digits else is_english_money and not self.has_decimal_commas
            )
            if not self.decimal_mark and not is_sure:
                whole, fraction = re.sub("[.,]", "", digits), digits.replace(",", ".").rstrip("0").rstrip(".")
                raise Ambiguous(
                    f"may mean {whole} or {fraction}. Write the one that you mean, or put a line "
                    "'Decimal mark: point' or 'Decimal mark: comma' above the header."
                )
            mark = self.decimal_mark or "."
        return digits.replace("," if mark == "." else ".", "").replace(",", ".")

    def _time(self, text: str) -> Value | None:
        try:
            if not (timed := _TIMED.fullmatch(text)):
                day = self._date(text)
                return _temporal("date", day.isoformat()) if day else None
            hour, _, rest = timed[2].lower().rstrip(" apm").partition(":")
            if timed[2].lower().endswith("m"):
                hour = str(int(hour) % 12 + 12 * ("p" in timed[2].lower()))
            clock = time.fromisoformat(f"{hour:0>2}:{rest}{(timed[3] or '').upper()}")
            if timed[1] is None:
                return _temporal("time", clock.isoformat())
            day = self._date(timed[1])
            return _temporal("date and time", datetime.combine(day, clock).isoformat()) if day else None
        except ValueError:
            raise Unreadable(
                "has a date or a time that does not exist. If it is text, put it in quotation marks."
            ) from None

    def _date(self, text: str) -> date | None:
        if found := _YEAR_FIRST.fullmatch(text):
            return date(int(found[1]), int(found[3]), int(found[4]))
        if found := re.fullmatch(_YEAR_LAST, text):
            day, month, year = int(found[1]), int(found[3]), _year(found[4])
            is_day_first = self.is_day_first
            if max(day, month) > len(_MONTHS) or day == month:
                is_day_first = day >= month
            elif is_day_first is None and found[2] != ".":  # nobody puts the month first between dots
                one, other = date(year, month, day), date(year, day, month)
                raise Ambiguous(
                    f"may mean {one} or {other}. Write the one that you mean, or put a line "
                    "'Dates: day first' or 'Dates: month first' above the header."
                )
            return date(year, day, month) if is_day_first is False else date(year, month, day)
        for pattern in _NAMED_MONTH:
            if (found := pattern.fullmatch(text)) and (named := _MONTH_NUMBERS.get(found["month"].lower())):
                return date(_year(found["year"]), named, int(found["day"]))
        return None


def rough_value(cell: Cell) -> Value | None:
    """The number or time in a cell, by either notation. It tells what a column is like, and no more."""
    if cell.number is not None:
        return Value("number", cell.text, cell.number)
    for is_day_first in (True, False):
        with suppress(Unreadable):
            return Notation(".", is_day_first).value(with_plain_signs(tidy(cell.text)))
    return None


def is_measure(unit: str) -> bool:
    """As against a currency or a percentage."""
    return bool(unit) and re.fullmatch(_UNITS, unit, re.IGNORECASE) is not None


def _year(digits: str) -> int:
    if len(digits) < len("2000"):
        raise Ambiguous("has a year of two digits. Write all four. If it is text, put it in quotation marks.")
    return int(digits)


def _temporal(kind: str, iso: str) -> Value:
    return Value(kind, f'@"{iso.replace("+00:00", "Z")}"', None if kind == "date and time" else iso)
