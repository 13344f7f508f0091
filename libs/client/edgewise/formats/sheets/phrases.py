"""One cell's tests, as people type them: `under 600`, `600 to 699`, `North or South`."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from edgewise.formats.sheets.notation import Value
from edgewise.formats.sheets.sheet import Ambiguous, Unreadable

_BEFORE = {
    ">=": r">=|=>|(?:at least|from|since|min(?:imum)?|on or after|not? less than|greater than or equal to) ",
    "<=": r"<=|=<|(?:at most|up to|until|max(?:imum)?|on or before|not? more than|less than or equal to) ",
    "!=": r"!=|<>",
    ">": r">|(?:over|above|after|(?:more|greater|higher|older|later) than) ",
    "<": r"<|(?:under|below|before|(?:less|fewer|lower|younger|earlier) than) ",
    "": r"==?|exactly ",
}
_MORE = "more|over|above|up|higher|greater|older|later|after"
_LESS = "less|fewer|under|below|lower|younger|earlier|before"
_AFTER = {">=": rf" ?\+| plus| onwards?| (?:or|and|&) (?:{_MORE})", "<=": rf" (?:or|and|&) (?:{_LESS})"}
_BOUNDS = [
    *((sign, re.compile(rf"(?:{words}) ?(.+)", re.IGNORECASE)) for sign, words in _BEFORE.items()),
    *((sign, re.compile(rf"(.+?)(?:{words})", re.IGNORECASE)) for sign, words in _AFTER.items()),
]
_THROUGH = re.compile(r"\.{2,3}|-|~| (?:to|through|until) ", re.IGNORECASE)
_BOTH = re.compile(r",? (?:and|but|&&?) | (?=[<>]|up to )", re.IGNORECASE)
_AROUND = re.compile(r"(.+?) ?(<=?) ?(?:[x?] ?)(<=?) ?(.+)", re.IGNORECASE)
_OR = re.compile(
    rf",? or (?!(?:{_MORE}|{_LESS})(?:$|[,;]| or ))|[;|]|,(?![0-9 ])|(?<![0-9]),(?! )"
    r"|(?<![a-z]{3} [0-9])(?<![a-z]{3} [0-9]{2}), |, (?![0-9]{4})",  # but for that in `March 1, 2026`
    re.IGNORECASE,
)
_IN_THOUSANDS = re.compile(r"[0-9](?:k\b| thousand| [mb]illion)", re.IGNORECASE)
_LONGEST_TEST = 120


def may_be_a_list(text: str) -> bool:
    """With commas that may also be part of a number, as in `12,24` and `1-5,7`."""
    item = r"(?:0|[1-9][0-9]*+)(?:(?:-|\.\.)[0-9]++)?"
    return re.fullmatch(rf"\(?{item}(?:,{item})++\)?", text) is not None


class Test(NamedTuple):
    """A value, a comparison with one, or a range."""

    sign: str
    """Empty for a value. For a range, its two brackets."""
    values: tuple[Value, ...]

    @property
    def formula(self) -> str:
        first, *others = (each.formula for each in self.values)
        return (
            f"{self.sign[0]}{first}..{others[0]}{self.sign[1]}" if others else f"{self.sign} {first}".strip()
        )


@dataclass(frozen=True, slots=True)
class Phrases:
    """Reads the tests on numbers and times."""

    value: Callable[[str], Value | None]

    def tests(self, text: str) -> list[Test] | None:
        """Of which any may hold. None if the text is something else."""
        if found := self._test(text):
            return [found]
        tests: list[Test] = []
        for part in _OR.split(text):
            if one := self._test(part.strip()):
                tests.append(one)
            elif "," in part and all(several := [self._test(each.strip()) for each in part.split(",")]):
                tests += filter(None, several)
            else:
                return None
        _refuse_everything(tests)
        return tests

    def _test(self, text: str) -> Test | None:
        if len(text) > _LONGEST_TEST or not any(map(str.isdigit, text)):
            return None
        if value := self.value(text):
            return Test("", (value,))
        return self._bound(text) or next(self._ranges(text), None)

    def _bound(self, text: str) -> Test | None:
        for sign, pattern in _BOUNDS:
            if (found := pattern.fullmatch(text)) and (value := self.value(found[1])):
                return Test(sign, (value,))
        if (found := re.fullmatch(r"(.+)\+ (.+)", text)) and (value := self.value(" ".join(found.groups()))):
            return Test(">=", (value,))  # as in `65+ years`
        return None

    def _ranges(self, text: str) -> Iterator[Test]:
        for low_text, high_text in _ways_to_halve(text):
            low, high = self._end(low_text, ">="), self._end(high_text, "<=")
            if low and high and low.sign.startswith(">") and high.sign.startswith("<"):
                brackets = ("[" if low.sign == ">=" else "(") + ("]" if high.sign == "<=" else ")")
                yield Test(brackets, _ends(low.values[0], high.values[0], high_text))

    def _end(self, text: str, sign: str) -> Test | None:
        value = self.value(text := text.strip())
        return Test(sign, (value,)) if value else self._bound(text)


def _ends(low: Value, high: Value, high_text: str) -> tuple[Value, Value]:
    if isinstance(low.size, Decimal) and isinstance(high.size, Decimal):
        if _IN_THOUSANDS.search(high_text) and 0 < low.size * 1000 <= high.size:
            raise Ambiguous("does not say whether its first number is in thousands too. Write both in full.")
        if high.unit == "%" and not low.unit:  # as in `60-80%`
            size = Decimal(f"{low.formula}e-2")
            low = Value("number", f"{size:f}", size, "%")
    if low.kind != high.kind:
        raise Unreadable(f"is a range from a {low.kind} to a {high.kind}.")
    if _is_above(low, high):
        raise Unreadable("is a range that starts above its end. If it is text, put it in quotation marks.")
    return low, high


def _ways_to_halve(text: str) -> Iterator[tuple[str, str]]:
    """Into what may be the two ends of a range, each a value or a comparison."""
    if found := re.fullmatch(r"([\[(\]])(.+?)(?:\.\.|;|, |,(?=[^,]*$))(.+)([])\[])", text):
        if re.fullmatch(r"\[[^;]*]", text) and ".." not in text:
            raise Ambiguous("may be a list or a range. Write a list without brackets, and a range as [1..5].")
        yield (
            f"{'>=' if found[1] == '[' else '>'}{found[2].strip()}",
            f"{'<=' if found[4] == ']' else '<'}{found[3].strip()}",
        )
    if found := _AROUND.fullmatch(text):
        yield found[2].replace("<", ">") + found[1], found[3] + found[4]
    if found := re.fullmatch(r"between (.+) and (.+)", text, re.IGNORECASE):
        yield found[1], found[2]
    for joint in _THROUGH.finditer(text):
        yield text[: joint.start()], text[joint.end() :]
    for joint in _BOTH.finditer(text):
        one, other = text[: joint.start()], text[joint.end() :]
        if not one[:1].isdigit() and not other[:1].isdigit():  # `12 and 24` is no range
            yield from ((one, other), (other, one))


def _is_above(one: Value, other: Value) -> bool:
    if isinstance(one.size, Decimal) and isinstance(other.size, Decimal):
        return one.size > other.size
    return isinstance(one.size, str) and isinstance(other.size, str) and one.size > other.size


def _refuse_everything(tests: list[Test]) -> None:
    """A comma means "or", so `>= 600, < 700` would hold for every number."""
    lows, highs = ([each.values[0] for each in tests if each.sign.startswith(side)] for side in "><")
    if lows and highs and _is_above(highs[0], lows[0]):
        raise Ambiguous(
            "holds for every value, as a list means any of its parts. For a range, join them with 'and'."
        )
