"""Clouisle's patterns are Python's, whose classes cover all scripts. RE2's cover ASCII alone."""

import re

from edgewise_authoring.formats.clouisle.step import Step
from edgewise_core.values import preview, scripts

_WORD = r"_\pL\pN"
"""Python's words have no combining marks."""
_ALONE = scripts.ALONE | {r"\w": f"[{_WORD}]", r"\W": f"[^{_WORD}]", r"\Z": r"\z", "{,": "{0,"}
_IN_SET = scripts.IN_SET | {r"\w": _WORD, r"\W": scripts.IN_SET[r"\W"] + r"\pM", r"\b": r"\x08"}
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
