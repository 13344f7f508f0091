"""Clouisle's patterns are Python's, whose classes cover all scripts. RE2's cover ASCII alone."""

import re

from edgewise_authoring.formats.clouisle.step import Step
from edgewise_core.values import preview

_WORD = r"_\pL\pN"
_SPACE = r"\t-\r\x1c-\x1f\x85\pZ"
_ANYWHERE = {r"\d": r"\p{Nd}", r"\D": r"\P{Nd}"}
_ALONE = _ANYWHERE | {
    r"\w": f"[{_WORD}]",
    r"\W": f"[^{_WORD}]",
    r"\s": f"[{_SPACE}]",
    r"\S": f"[^{_SPACE}]",
    r"\Z": r"\z",
    "{,": "{0,",
}
# A set cannot hold a negated one, so the opposites are spelt out.
_IN_SET = _ANYWHERE | {
    r"\w": _WORD,
    r"\W": r"\x{203f}\x{2040}\x{2054}\x{fe33}\x{fe34}\x{fe4d}-\x{fe4f}\x{ff3f}"
    r"\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Po}\pM\pS\pZ\pC",
    r"\s": _SPACE,
    r"\S": r"\x00-\x08\x0e-\x1b!-\x84\x86-\x9f\xa1-\x{167f}\x{1681}-\x{1fff}\x{200b}-\x{2027}"
    r"\x{202a}-\x{202e}\x{2030}-\x{205e}\x{2060}-\x{2fff}\x{3001}-\x{10ffff}",
    r"\b": r"\x08",
}
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|U([0-9a-fA-F]{8})|.)", re.DOTALL)
_PIECE = re.compile(rf"{_ESCAPE.pattern}|\[\^?+\]?+(?:\\.|[^\]\\])*+\]?|\{{,(?=\d+\}})", re.DOTALL)


def as_re2(pattern: str) -> str:
    def piece(found: re.Match[str]) -> str:
        if found[0].startswith("["):
            return _ESCAPE.sub(lambda escape: _respelt(escape, _IN_SET), found[0])
        return _respelt(found, _ALONE)

    return _PIECE.sub(piece, pattern)


def imported(step: Step, pattern: str) -> str:
    if any(found[0] in (r"\b", r"\B") for found in _PIECE.finditer(pattern)):
        message = f"The word boundaries of {preview(pattern)} take only ASCII letters and digits for a word."
        step.lose("ascii_word_boundary", message)
    return as_re2(pattern)


def _respelt(found: re.Match[str], spellings: dict[str, str]) -> str:
    code_point = found[1] or found[2]
    return rf"\x{{{code_point}}}" if code_point else spellings.get(found[0], found[0])
