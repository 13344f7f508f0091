"""Superscripts and subscripts, without which 10³ would read as 103."""

import re

_PLAIN = "0123456789+-\u2212=()"
_RAISED = str.maketrans(_PLAIN, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾")
_LOWERED = str.maketrans(_PLAIN, "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎")
_CLEAR_AS_IT_IS = re.compile(r"st|nd|rd|th|\W*|\[.*]")


def scripted(text: str, *, is_raised: bool) -> str:
    if set(text) <= set(_PLAIN + " "):
        return text.translate(_RAISED if is_raised else _LOWERED)
    return text if _CLEAR_AS_IT_IS.fullmatch(text.strip()) else f"{'^' if is_raised else '_'}({text})"
