"""Functions of text. Positions count characters from 1, or from -1 at the end."""

import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from edgewise_core.language.operators.modelling import Logic, Term
from edgewise_core.language.operators.patterns import compiled_pattern, model_search
from edgewise_core.language.operators.table import entry, free_of_charge
from edgewise_core.values import value_too_large
from edgewise_core.values.scripts import is_false_boundary
from edgewise_core.values.times import Undefined

LONGEST_TEXT = 4_000_000
_STEPS_PER_MATCH = 15
_SPACE_OUTSIDE_A_CLASS = re.compile(r"(\[(?:\\.|[^\]\\])*+\]?)|\\\s*(\S?)|\s+", re.DOTALL)
_REPLACEMENT = re.compile(r"\\([\\$])|\$([0-9])|([^\\$]+|.)", re.DOTALL)


@entry("+")
def joined(left: str, right: str) -> str:
    """One text after the other."""
    return left + right


@entry("string length", is_cheap=True, model=lambda logic, string: logic.length(string))
def string_length(string: str) -> int:
    """The number of characters."""
    return len(string)


@entry("substring")
def substring(string: str, start_position: Decimal, length: Decimal | None = None) -> str:
    """The part from a position on, of at most that length."""
    position = int(start_position)
    if not position or (length is not None and length < 0):
        raise Undefined("needs a position other than 0, and a length from 0")
    start = position - 1 if position > 0 else max(len(string) + position, 0)
    return string[start:] if length is None else string[start : start + int(length)]


@entry("substring before")
def substring_before(string: str, match: str) -> str:
    """The part before the first match, or "" if there is none."""
    return string[: max(string.find(match), 0)]


@entry("substring after")
def substring_after(string: str, match: str) -> str:
    """The part after the first match, or "" if there is none."""
    return string.partition(match)[2] if match else string


@entry("upper case", model=lambda logic, string: logic.look_up("upper case", str.upper, string, ["string"]))
def upper_case(string: str) -> str:
    """In capitals."""
    return string.upper()


@entry("lower case", model=lambda logic, string: logic.look_up("lower case", str.lower, string, ["string"]))
def lower_case(string: str) -> str:
    """In small letters."""
    return string.lower()


@entry("contains", model=lambda logic, whole, part: logic.has_text(whole, part, "anywhere"))
def contains(string: str, match: str) -> bool:
    """Whether one text occurs in another."""
    return match in string


@entry("starts with", model=lambda logic, whole, part: logic.has_text(whole, part, "start"))
def starts_with(string: str, match: str) -> bool:
    """Whether a text starts with another."""
    return string.startswith(match)


@entry("ends with", model=lambda logic, whole, part: logic.has_text(whole, part, "end"))
def ends_with(string: str, match: str) -> bool:
    """Whether a text ends with another."""
    return string.endswith(match)


@entry("string join")
def string_join(
    list_: list[str | None], delimiter: str | None = None, *, max_bytes: int = LONGEST_TEXT
) -> str:
    """The texts, with the delimiter between them. Nulls are left out."""
    if len(delimiter or "") * (len(list_) - 1) > max_bytes:
        raise value_too_large(max_bytes)
    return (delimiter or "").join(text for text in list_ if text is not None)


def with_flags(pattern: str, flags: str | None) -> str:
    """XPath's flags, as RE2 writes them."""
    given = set(flags or "")
    if not given <= set("smixq"):
        raise Undefined("has a flag other than s, m, i, x and q")
    if "q" not in given and any(
        "-[" in found[1] for found in _SPACE_OUTSIDE_A_CLASS.finditer(pattern) if found[1]
    ):
        raise Undefined("subtracts one class of characters from another, which RE2 cannot do")
    if "q" in given:
        pattern = re.sub(r"[^\w\s\x80-\U0010ffff]", r"\\\g<0>", pattern)
    elif "x" in given:
        pattern = _SPACE_OUTSIDE_A_CLASS.sub(
            lambda part: part[1] or (f"\\{part[2]}" if part[2] else ""), pattern
        )
    return "".join(f"(?{flag})" for flag in "smi" if flag in given) + pattern


def _model_matches(logic: Logic, text: Term, pattern: Term, flags: Term | None = None) -> Term | None:
    source = logic.text(pattern)
    if source is None or (flags is not None and logic.text(flags) is None):
        return None
    options = None if flags is None else logic.text(flags)
    return model_search(logic, text, source, str(options), lambda given: matches(given, source, options))


@entry("matches", model=_model_matches)
def matches(input_: str, pattern: str, flags: str | None = None) -> bool:
    """Whether an RE2 pattern occurs in a text. The flags are s, m, i, x and q."""
    return compiled_pattern(with_flags(pattern, flags)).search(input_) is not None


def _separating(pattern: str) -> Any:
    compiled = compiled_pattern(pattern)
    if compiled.search(""):
        raise Undefined("has a pattern that matches an empty text")
    return compiled


def _whole_words(pattern: str, text: str, found: Any) -> None:
    """RE2's words are ASCII, and a name must not lose its other letters unnoticed."""
    if any(is_false_boundary(text, at) for at in found.span()) and any(
        each in pattern for each in (r"\w", r"\W", r"\b")
    ):
        raise Undefined(r"would cut a word, as \w, \W and \b know ASCII alone. Write \pL for a letter")


@entry("replace")
def replaced(
    input_: str,
    pattern: str,
    replacement: str,
    flags: str | None = None,
    *,
    max_bytes: int = LONGEST_TEXT,
    spend: Callable[[int], None] = free_of_charge,
) -> str:
    """With each match of an RE2 pattern replaced. In the replacement, $1 is the first group."""
    compiled = _separating(with_flags(pattern, flags))
    parts = [("", "", replacement)] if "q" in (flags or "") else _REPLACEMENT.findall(replacement)
    pieces, end, size = [], 0, 0
    for found in compiled.finditer(input_):
        spend(_STEPS_PER_MATCH + len(parts))
        _whole_words("" if "q" in (flags or "") else pattern, input_, found)
        pieces.append(input_[end : found.start()])
        for escaped, group, text in parts:
            is_group = group and int(group) <= compiled.groups
            pieces.append(found.group(int(group)) or "" if is_group else escaped + text)
            if (size := size + len(pieces[-1]) + (not pieces[-1])) > max_bytes:
                raise value_too_large(max_bytes)
        end = found.end()
    return "".join(pieces) + input_[end:]


@entry("split")
def split(string: str, delimiter: str, *, spend: Callable[[int], None] = free_of_charge) -> list[str]:
    """The parts between the matches of an RE2 pattern."""
    parts, end = [], 0
    for found in _separating(delimiter).finditer(string):
        spend(_STEPS_PER_MATCH)
        _whole_words(delimiter, string, found)
        parts.append(string[end : found.start()])
        end = found.end()
    return [*parts, string[end:]]
