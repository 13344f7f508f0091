"""Labels and goals as words, in any script."""

import re
import zlib

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-zß-ÿ]+|\d+|[\u3040-\u9fff]|[^\W\d_A-Za-z\u3040-\u9fff]+")
_LETTERS = re.compile(r"[^\W\d_]+")
_LINK = re.compile(r"https?://\S+")
_CLAUSE_END = re.compile(r"[,;:.!?](?:\s|$)|[\uff0c\u3002\uff1b\uff01\n]|\b(?:and|then)\b")
_STEM = 5
_LONGEST_TEXT = 1200


def stems(text: str) -> list[str]:
    """`CloneRepos 2` gives clone, repos and 2. In Chinese and Japanese each character is a word."""
    return [word.lower()[:_STEM] for word in _WORD.findall(_LINK.sub("URL", text[:_LONGEST_TEXT]))]


def fragments(label: str) -> list[str]:
    """Runs of three letters, or of two in scripts other than ASCII. They match however a name is split up."""
    found: list[str] = []
    for word in _LETTERS.findall(label.casefold()):
        size = 3 if word.isascii() else 2
        found += (word[at : at + size] for at in range(max(len(word) - size, 0) + 1))
    return found


def clauses(goal: str) -> list[str]:
    """The parts of a goal that could each name a step."""
    return [part for part in _CLAUSE_END.split(_LINK.sub("URL", goal[:_LONGEST_TEXT])) if part.strip()]


def code(text: str) -> int:
    """A number for a text that, unlike `hash`, is the same in every process."""
    return zlib.crc32(text.encode(errors="replace"))
