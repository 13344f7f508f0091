"""Reads a formula's symbols, literals and names. Names may hold spaces, so there is no list of tokens."""

import re
from collections.abc import Callable, Collection
from decimal import Decimal

from edgewise_core.values.numbers import exact, parse_fraction
from edgewise_core.values.paths import NotationError

KEYWORDS = frozenset("and or in between instance then else return satisfies".split())  # noqa: SIM905
_SPACE = re.compile(r"(?:\s+|//[^\n]*|/\*.*?\*/)*+", re.DOTALL)
_LETTER = r"\w?\u00b7\u0300-\u036f\U00010000-\U000effff"
WORD = re.compile(rf"[{_LETTER}](?:[{_LETTER}]|['\u2019](?=\w))*+")
_NEXT_WORD = re.compile(rf"[ \t\u00a0]++({WORD.pattern})")
_HYPHENATED = re.compile(rf"-({WORD.pattern})")
_NUMBER = re.compile(r"(?:[0-9]++(?:\.[0-9]++)?|\.[0-9]++)(?:[eE][+-]?[0-9]++)?")
_STRING = re.compile(r'"((?:[^"\\]|\\.)*+)"', re.DOTALL)
_BACKTICKED = re.compile(r"`((?:[^`]|``)++)`")
_ESCAPE = re.compile(r"\\(?:u([0-9A-Fa-f]{4})|U([0-9A-Fa-f]{6})|(.))", re.DOTALL)
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", '"': '"', "'": "'", "\\": "\\"}


class FormulaError(NotationError):
    """A formula cannot be read."""

    def __init__(self, message: str, at: int) -> None:
        super().__init__(message)
        self.at = at


class Scanner:
    def __init__(self, source: str) -> None:
        self.source = source
        self.at = 0
        """The start of what comes next."""
        self.end = 0
        """The end of what was taken last."""
        self.move_to(0)

    def move_to(self, end: int) -> None:
        self.end = end
        self.at = self.after_space(end)

    def after_space(self, place: int) -> int:
        found = _SPACE.match(self.source, place)
        return found.end() if found else place

    @property
    def is_at_end(self) -> bool:
        return self.at == len(self.source)

    def sees(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        return pattern.match(self.source, self.at)

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := self.sees(pattern):
            self.move_to(found.end())
        return found

    def accept(self, *options: str) -> str | None:
        """Takes the first of these symbols or words that comes next."""
        for option in options:
            if self.source.startswith(option, self.at):
                word = self.sees(WORD) if option.isalpha() else None
                if word is None or word[0] == option:
                    self.move_to(self.at + len(option))
                    return option
        return None

    def expect(self, *options: str) -> str:
        if taken := self.accept(*options):
            return taken
        raise self.unexpected(" or ".join(map(repr, options)))

    def unexpected(self, wanted: str) -> FormulaError:
        word = self.sees(WORD)
        found = (
            "the formula ends"
            if self.is_at_end
            else f"there is {(word[0] if word else self.source[self.at])[:40]!r}"
        )
        return FormulaError(f"{wanted[0].upper()}{wanted[1:]} should come here, but {found}.", self.at)

    def number(self) -> Decimal | None:
        at = self.at
        if not (found := self.take(_NUMBER)):
            return None
        try:
            return exact(parse_fraction(found[0]))
        except ValueError:
            raise FormulaError("This number is too large or too long.", at) from None

    def string(self) -> str | None:
        at = self.at
        if not (found := self.take(_STRING)):
            if self.source.startswith('"', at):
                raise FormulaError("This text has no closing quotation mark.", at)
            return None
        try:  # joins the halves of a surrogate pair, and refuses a lone one
            return _ESCAPE.sub(_unescaped, found[1]).encode("utf-16", "surrogatepass").decode("utf-16")
        except ValueError:
            raise FormulaError("This text has an escape that stands for no character.", at) from None

    def name(
        self, known: Collection[str] = (), goes_on: Callable[[str, int], bool] | None = None
    ) -> str | None:
        """Words up to a keyword, or a known name if that is longer, or anything between backticks.

        `goes_on` is given a keyword or a hyphen and the place after it, and says if it is part of the name.
        """
        if found := self.take(_BACKTICKED):
            return found[1].replace("``", "`")
        if not (first := self.sees(WORD)) or first[0][0].isdigit():
            return None
        end, name = first.end(), first[0]
        for candidate in (each for each in known if each.startswith(first[0])):
            if (reach := self._reach_of(candidate)) > end:
                end, name = reach, candidate
        while True:
            if (word := _NEXT_WORD.match(self.source, end)) and (
                word[1] not in KEYWORDS or (goes_on and goes_on(word[1], word.end()))
            ):
                end, name = word.end(), f"{name} {word[1]}"
            elif (word := _HYPHENATED.match(self.source, end)) and goes_on and goes_on("-", end + 1):
                end, name = word.end(), name + word[0]
            else:
                self.move_to(end)
                return name

    def _reach_of(self, name: str) -> int:
        """Where a name ends that starts here, with any white space between its parts. 0 if it does not."""
        place, was_word = self.at, False
        for part in re.findall(rf"{WORD.pattern}|\S", name):
            word = WORD.match(self.source, start := self.after_space(place))
            is_word = WORD.fullmatch(part) is not None
            if not self.source.startswith(part, start) or (is_word and word and word[0] != part):
                return 0
            if is_word and was_word and start == place:
                return 0
            place, was_word = start + len(part), is_word
        return place


def _unescaped(escape: re.Match[str]) -> str:
    if code := escape[1] or escape[2]:
        return chr(int(code, 16))
    return _ESCAPES.get(escape[3], escape[0])  # patterns keep their own, such as \d


def spelt_name(name: str) -> str:
    """As a formula writes it after a dot."""
    words = name.split(" ")
    is_plain = all(WORD.fullmatch(word) and word not in KEYWORDS for word in words) and not name[0].isdigit()
    return name if is_plain else f"`{name.replace('`', '``')}`"
