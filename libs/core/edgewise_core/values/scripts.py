"""RE2's classes of characters cover ASCII alone. These spellings of them cover all scripts."""

import re
import unicodedata

_WORD = r"_\pL\pM\pN"
_SPACE = r"\t-\r\x1c-\x1f\x85\pZ"
_ANYWHERE = {r"\d": r"\p{Nd}", r"\D": r"\P{Nd}"}
ALONE = _ANYWHERE | {r"\w": f"[{_WORD}]", r"\W": f"[^{_WORD}]", r"\s": f"[{_SPACE}]", r"\S": f"[^{_SPACE}]"}
# A set cannot hold a negated one, so the opposites are spelt out.
IN_SET = _ANYWHERE | {
    r"\w": _WORD,
    r"\W": r"\x{203f}\x{2040}\x{2054}\x{fe33}\x{fe34}\x{fe4d}-\x{fe4f}\x{ff3f}"
    r"\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Po}\pS\pZ\pC",
    r"\s": _SPACE,
    r"\S": r"\x00-\x08\x0e-\x1b!-\x84\x86-\x9f\xa1-\x{167f}\x{1681}-\x{1fff}\x{200b}-\x{2027}"
    r"\x{202a}-\x{202e}\x{2030}-\x{205e}\x{2060}-\x{2fff}\x{3001}-\x{10ffff}",
}
_ESCAPE = re.compile(r"\\.", re.DOTALL)
_PIECE = re.compile(r"\\Q.*?(?:\\E|\Z)|\\.|\[\^?+\]?+(?:\[:\^?[a-z]+:\]|\\.|[^\]\\])*+\]", re.DOTALL)


def for_all_scripts(pattern: str) -> str:
    """Of a valid RE2 pattern."""

    def respelt(piece: re.Match[str]) -> str:
        if piece[0].startswith("["):
            # After a class a hyphen is itself, but after a class's last character it would make a range.
            escaped = re.sub(r"(\\[dswDSW])-|\\.", lambda at: at[1] + r"\-" if at[1] else at[0], piece[0])
            return _ESCAPE.sub(lambda escape: IN_SET.get(escape[0], escape[0]), escaped)
        return ALONE.get(piece[0], piece[0])

    return _PIECE.sub(respelt, pattern)


def has_word_boundary(pattern: str) -> bool:
    return any(piece[0] == r"\b" for piece in _PIECE.finditer(pattern))


def is_false_boundary(text: str, at: int) -> bool:
    """Whether RE2 sees a word's end here, only because the next letter of the word is not ASCII."""
    pair = sorted(text[max(at - 1, 0) : at + 1])
    if not pair[1:] or not (pair[0].isascii() and pair[0].isalnum()) or pair[1].isascii():
        return False
    return unicodedata.category(pair[1]) in ("Lu", "Ll", "Mn")
