"""Cells that hold text, with or without quotation marks."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from edgewise.formats.sheets.sheet import Ambiguous, Unreadable, tidy
from edgewise_core.language.feel.scanner import FormulaError, Scanner

_QUOTED = r'"(?:[^"\\]|\\.)*+"|[“„][^“„”]*+[”“]'
_ITEM = re.compile(rf"\s*+(?:({_QUOTED})\s*+|((?:(?! or )[^,;|])++))(?:[,;|](?: or )?| ?or |$)", re.DOTALL)
_NEGATED = re.compile(
    r"not ?\((.+)\)|(?:!=|<>|≠|(?:(?:any|all|anything) )?except |other than |(?:all|anything) but )(.+)",
    re.IGNORECASE | re.DOTALL,
)
_ESCAPED = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"})
_SHORTEST_WORD = 3


class Word(NamedTuple):
    text: str
    is_quoted: bool = False


class Words(NamedTuple):
    items: tuple[Word, ...]
    is_negated: bool = False

    @property
    def is_quoted(self) -> bool:
        return all(each.is_quoted for each in self.items)


def quote(text: str) -> str:
    return f'"{text.translate(_ESCAPED)}"'


def _unquoted(quoted: str) -> Word:
    try:
        return Word(Scanner(quoted).string() or "" if quoted[0] == '"' else quoted[1:-1], is_quoted=True)
    except FormulaError:
        raise Unreadable("has an escape that stands for no character.") from None


def one_text(text: str) -> Words:
    """A result, which is never a list."""
    if found := re.fullmatch(rf"=?({_QUOTED})", text, re.DOTALL):  # `="007"` keeps Excel from eating zeros
        return Words((_unquoted(found[1]),))
    return Words((Word("\n".join(map(tidy, text.splitlines()))),))


def listed_texts(text: str) -> Words:
    if negated := _NEGATED.fullmatch(text):
        text = negated[1] or negated[2]
    elif negated := re.fullmatch(
        r'(?:not|NOT(?= .*[a-z])) ([A-Z0-9"“].*)', text
    ):  # but `not known` is a value
        text = negated[1]
    text = re.sub(r'^==? ?(?=["“]|[\w ]+$)', "", text.strip())
    items, at = [], 0
    while at < len(text):
        if not (found := _ITEM.match(text, at)):
            raise Unreadable("is a list with an empty part. If it is one text, put it in quotation marks.")
        if found[2] and re.search(r"\S\s*[\r\n]\s*\S", found[2]):
            raise Ambiguous("has a line break. Put commas between the values of a list, or join the lines.")
        items.append(_unquoted(found[1]) if found[1] else Word(tidy(found[2])))
        at = found.end()
    return Words(tuple(items), negated is not None)


def _key(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("\u2019", "'").casefold().removesuffix(".")


class Spellings:
    """Of the words in a column. Those that differ only in letter case are one word."""

    def __init__(self, words: Iterable[Word]) -> None:
        self._found: dict[str, Counter[Word]] = defaultdict(Counter)
        for word in words:
            self._found[_key(word.text)][word] += 1

    def usual(self, word: Word) -> str:
        counts = self._found[key := _key(word.text)]
        if word.is_quoted or all(each.text == word.text for each in counts):
            return word.text
        if len(key) < _SHORTEST_WORD or len(set(key)) == 1:  # such as the ratings `AAA` and `Aaa`
            other = next(each.text for each in counts if each.text != word.text)
            raise Ambiguous(
                f"may or may not mean {other!r}. Spell them alike, or put both in quotation marks."
            )
        return max(counts, key=lambda each: (counts[each], not each.text.isupper(), -len(each.text))).text

    def refuse_doubtful_test(self, word: Word) -> None:
        """Some read as one value, and also as a test on the column's other values."""
        if word.is_quoted:
            return
        rest = word.text[len("not ") :]
        if word.text.lower().startswith("not ") and any(
            each.text == rest for each in self._found.get(_key(rest), ())
        ):
            raise Ambiguous(
                f'may be a value, or mean any other than {rest}. Write "{word.text}" or not({rest}).'
            )
        parts = re.split(r" ?/ ?| and | & ", word.text)
        if parts[1:] and all(_key(part) in self._found for part in parts):
            raise Ambiguous(
                "may be one value or a list. Put it in quotation marks, or separate it with commas."
            )
