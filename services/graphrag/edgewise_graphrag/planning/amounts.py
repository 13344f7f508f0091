"""Finds the numbers of a question, however they are written: 3,000, 1.5k, twenty-five, 2 minutes."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from edgewise_graphrag.planning.periods import NUMBERS

_FACTORS = {"k": 10**3, "hundred": 100, "thousand": 10**3, "grand": 10**3, "million": 10**6, "dozen": 12}
_SECONDS: dict[str, Decimal | int] = {"s": 1, "sec": 1, "second": 1}
_SECONDS |= {"ms": Decimal("0.001"), "millisecond": Decimal("0.001")}
_SECONDS |= {"m": 60, "min": 60, "minute": 60, "h": 3600, "hr": 3600, "hour": 3600}
_ONES = "|".join(word for word, number in NUMBERS.items() if number < 10)  # noqa: PLR2004
_SPELT = "|".join(word for word in NUMBERS if word not in ("single", "once", "twice", *_FACTORS))
_UNIT = rf"(?:{'|'.join(_SECONDS)})s?\b"
_AMOUNT = re.compile(
    r"(?:(?P<digits>(?:(?<![\w-])-)?(?<![\w.])(?<!\w-)(?:\d{1,3}(?:,\d{3}){1,12}|\d{1,40})(?:\.\d{1,40})?)"
    rf"|\b(?P<tens>\w+ty)[ -](?P<ones>{_ONES})\b"
    rf"|\b(?<!which )(?<!no )(?<!the )(?P<spelt>{_SPELT})\b(?! another| after)"
    rf"|\b(?P<half>half )?an?(?= (?:{'|'.join(_FACTORS)}|second|minute|hour)\b))"
    rf"(?: ?(?P<factor>{'|'.join(_FACTORS)})\b)?(?:(?=[ -]?(?P<unit>{_UNIT}))|(?=kg\b)|\b)(?!\.\d)",
    re.IGNORECASE,
)


class Amount(NamedTuple):
    start: int
    end: int
    value: Decimal
    seconds: tuple[Decimal, int] | None
    """If a unit of time follows: how long that makes it, and where the unit ends."""


def amounts_in(question: str) -> Iterator[Amount]:
    for found in _AMOUNT.finditer(question):
        spelt = [NUMBERS.get(word.lower(), 0) for word in found.group("tens", "ones", "spelt") if word]
        value = Decimal(
            (found["digits"] or "").replace(",", "") or sum(spelt) or ("0.5" if found["half"] else 1)
        )
        value = value * _FACTORS[found["factor"].casefold()] if found["factor"] else value
        unit = (found["unit"] or "").casefold()
        length = _SECONDS.get(unit) or _SECONDS.get(unit[:-1])
        yield Amount(*found.span(), value, (value * length, found.end("unit")) if length else None)
