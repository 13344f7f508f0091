"""The filters and methods that a template may use.

Most take time and memory in proportion to their operands, which are always paid for. The others have a
function here that takes the same arguments, and gives an upper bound on the extra work, in characters.
"""

import re
from collections.abc import Callable
from string import Formatter
from typing import TypeAlias

from edgewise_core.language.jinja.fuel import CHARACTERS_PER_UNIT, LONGEST_INTEGER_BITS, TANK, over_limit
from edgewise_core.values import Json

Surcharge: TypeAlias = Callable[..., int]

_LONGEST_NUMBER = 400
"""In characters, as the largest float is printed."""
_MOST_DIGITS = 400


def _nothing(*_arguments: Json, **_named: Json) -> int:
    return 0


def _counts(*arguments: Json, **named: Json) -> int:
    return sum(abs(each) for each in (*arguments, *named.values()) if isinstance(each, int))


def _padding(_text: Json, *arguments: Json, **named: Json) -> int:
    return _counts(*arguments, **named)


def _filling(items: Json, *arguments: Json, **named: Json) -> int:
    return _counts(*arguments, **named) * CHARACTERS_PER_UNIT + _per_item(items)


def _rounding(_number: Json, *arguments: Json, **named: Json) -> int:
    if _counts(*arguments, **named) > _MOST_DIGITS:
        raise over_limit(f"rounds to more than {_MOST_DIGITS} digits")
    return 0


def _replacing(text: Json, old: Json, new: Json, count: Json = None) -> int:  # noqa: ARG001 - may come by name
    return str(text).count(str(old)) * len(str(new))


def _joining(items: Json, d: Json = "", attribute: Json = None) -> int:
    return len(items) * len(str(d)) + _per_item(items, attribute)


def _per_item(items: Json, *arguments: Json, **named: Json) -> int:
    """Text counts as a list of its characters, and an attribute such as `a.b.c` is followed for each item."""
    paths = [each for each in (*arguments, *named.values()) if isinstance(each, str)]
    steps = sum(path.count(".") + path.count(",") for path in paths if len(path) > CHARACTERS_PER_UNIT)
    return len(items or ()) * (steps + isinstance(items, str)) * CHARACTERS_PER_UNIT


def _indenting(text: Json, width: Json = 4, *_flags: Json, **_named: Json) -> int:
    return (len(str(text).splitlines()) + 2) * (width if isinstance(width, int) else len(width))


def _stripping(text: Json, chars: Json = None) -> int:
    return len(str(text)) * len(chars or "") // CHARACTERS_PER_UNIT


def _stripping_tags(text: Json) -> int:
    return str(text).count("<") * len(str(text)) // CHARACTERS_PER_UNIT**2


def _summing(items: Json, attribute: Json = None, start: Json = 0) -> int:
    copies = len(items) * TANK.get().weigh([items, start]) if isinstance(start, list | tuple) else 0
    return copies + _per_item(items, attribute)


def _as_json(value: Json, indent: Json = None) -> int:
    width = indent if isinstance(indent, int) else len(indent or "")
    return width and width * TANK.get().weigh([value]) * CHARACTERS_PER_UNIT


def _formatting(specifications: list[str], *arguments: Json) -> int:
    """Any field may print any argument, as wide as its specification says."""
    widths = sum(int(digits) for digits in re.findall(r"\d+", " ".join(specifications)))
    return widths + len(specifications) * (
        TANK.get().weigh(arguments) * CHARACTERS_PER_UNIT + _LONGEST_NUMBER
    )


def _percent_format(pattern: Json, *arguments: Json, **named: Json) -> int:
    specifications = re.findall(r"%(?:\([^)%(]*\))?([-#0 +*.\d(]*)", str(pattern).replace("%%", ""))
    if any("*" in each or "(" in each for each in specifications):
        raise ValueError("a format's names must be plain, and its widths written as numbers")
    return _formatting(specifications, *arguments, *named.values())


def _brace_format(pattern: str, /, *arguments: Json, **named: Json) -> int:
    specifications = [each for _, _, each, _ in Formatter().parse(pattern) if each is not None]
    if any("{" in each for each in specifications):
        raise ValueError("a format's widths must be written as numbers")
    return _formatting(specifications, *arguments, *named.values())


def _repeating(left: Json, right: Json) -> int:
    for repeated, times in ((left, right), (right, left)):
        if isinstance(repeated, str | list | tuple) and isinstance(times, int):
            return len(repeated) * times * (1 if isinstance(repeated, str) else CHARACTERS_PER_UNIT)
    return 0


def _raising(base: Json, power: Json) -> int:
    if (
        isinstance(base, int)
        and isinstance(power, int)
        and (base.bit_length() - 1) * power > LONGEST_INTEGER_BITS
    ):
        raise over_limit(f"has a number of more than {LONGEST_INTEGER_BITS:,} bits")
    return 0


def _remainder(left: Json, right: Json) -> int:
    return _percent_format(left, right) if isinstance(left, str) else 0


def _splitting(text: Json, *_arguments: Json, **_named: Json) -> int:
    """Each character may become an item."""
    return len(text) * CHARACTERS_PER_UNIT // 8 if isinstance(text, str) else 0


def _each(names: str, surcharge: Surcharge) -> dict[str, Surcharge]:
    return dict.fromkeys(names.split(), surcharge)


OPERATORS: dict[str, Surcharge] = _each("+ - / //", _nothing) | {
    "*": _repeating,
    "**": _raising,
    "%": _remainder,
}
FREE_FILTERS = frozenset({"count", "d", "default", "first", "last", "length"})
"""They take no longer on a large value than on a small one, and never print it."""
FILTERS: dict[str, Surcharge] = {
    **_each("abs capitalize dictsort e escape filesizeformat float forceescape int items lower", _nothing),
    **_each("reverse safe string truncate upper", _nothing),
    **_each("title urlencode wordcount", _splitting),
    **_each("groupby list map max min reject rejectattr select selectattr sort unique", _per_item),
    **_each("batch slice", _filling),
    "center": _padding,
    "format": _percent_format,
    "indent": _indenting,
    "join": _joining,
    "replace": _replacing,
    "round": _rounding,
    "striptags": _stripping_tags,
    "sum": _summing,
    "tojson": _as_json,
    "trim": _stripping,
}
METHODS: dict[type, dict[str, Surcharge]] = {
    str: {
        **_each("capitalize casefold count endswith find index isalnum isalpha isdigit islower", _nothing),
        **_each("isnumeric isspace isupper lower partition removeprefix removesuffix startswith", _nothing),
        **_each("swapcase title upper", _nothing),
        **_each("split splitlines", _splitting),
        **_each("center ljust rjust zfill", _padding),
        **_each("lstrip rstrip strip", _stripping),
        # Python searches backwards in quadratic time.
        **_each(
            "rfind rpartition rsplit", lambda text, part=None, *_: _stripping(text, part) + _splitting(text)
        ),
        "format": _brace_format,
        "join": lambda separator, items: _joining(items, separator),
        "replace": _replacing,
    },
    list: _each("append copy count extend index insert pop remove reverse", _nothing),
    dict: _each("copy get items keys pop setdefault update values", _nothing),
}
FREE_METHODS = frozenset({"append", "extend", "get", "setdefault", "update"})
"""They cost what their arguments do, however large the list or the object is."""
