"""Type styles that change the meaning: 10³ is not 103, and what is struck through does not hold."""

import re

_PLAIN = "0123456789+-\u2212=()"
_RAISED = str.maketrans(_PLAIN, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾")
_LOWERED = str.maketrans(_PLAIN, "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎")
_CLEAR_AS_IT_IS = re.compile(r"st|nd|rd|th|\W*|\[.*]")


def scripted(text: str, *, is_raised: bool) -> str:
    if set(text) <= set(_PLAIN + " "):
        return text.translate(_RAISED if is_raised else _LOWERED)
    return text if _CLEAR_AS_IT_IS.fullmatch(text.strip()) else f"{'^' if is_raised else '_'}({text})"


def struck(text: str) -> str:
    return text.replace(core, f"~~{core}~~", 1) if (core := text.strip()) else text
