"""Sample calls of every entry in the table of operators, for comparing whatever is made from the table."""

from decimal import Decimal
from random import Random
from typing import NamedTuple

import edgewise_core.nodes.catalog  # noqa: F401 - node types add entries of their own
from edgewise_core.language.kinds import Function, Range
from edgewise_core.language.operators.table import OPERATORS, Entry
from edgewise_core.values.times import Date, DateTime, Time, parse_duration


class Call(NamedTuple):
    name: str
    entry: Entry
    """The one that it was made for. With a wrong argument, another may be chosen, or none."""
    arguments: list
    settings: dict
    """Those of the tree. The run adds `is_binary`, `max_bytes`, `revision` and `spend`."""


PLAIN_NUMBERS = [0, 1, 2, 3, -1, -2, 7, 12, 1.0, 0.1, 0.2, 0.5, -0.5, 1.5, 2.5, -2.5, 2.675, 19.99, 1100.1]
EDGE_NUMBERS = [
    *(2**53 + 1, 7312345678901234567, 10**34 - 1, 10**40 + 1, -(10**40) - 5, 10**999, 1e22, 1e308, 5e-324),
    *map(Decimal, ("0." + "9" * 40, "12345678901234567890.12", "1" * 34 + ".5", "1e-999", "-0." + "3" * 34)),
]
MOMENTS = [
    *("2026-07-01T10:00:00+02:00", "2026-07-01T08:00:00Z", "2024-02-29T23:59:59.5-05:00"),
    *("2026-01-31T00:00:00Z", "2026-03-29T01:30:00@Europe/Paris", "2026-07-01T09:00:00"),
]
DAYS = ["2026-02-28", "1980-02-29", "2026-01-31", "2026-07-01", "2000-12-31", "1900-03-01", "-0001-12-31"]
TEXTS = ["", "a", "A", "ab", "b a", "é😀", "1.5", "true", "^a+", "(", "[1..3)", "P1Y", "P2D", "09:30:00Z"]
JSON_LISTS = [[], [1], [1.0], [1, 2], [3, 0.5, 2], ["a", "B"], [True, False], [None, "a"], [[1], [2, 3]]]
JSON_LISTS += [DAYS[2:4], MOMENTS[:2], [{"a": 2}, {"a": 1}], [{"key": "a", "value": 1}]]
RANGES = [Range(1, 3, True, False), Range(0.5, 2, False, True), Range(None, 2, False, False, "<")]
BY_KIND = {
    "null": [None],
    "boolean": [True, False],
    "number": PLAIN_NUMBERS * 2 + EDGE_NUMBERS,
    "string": TEXTS + DAYS[:4] + MOMENTS[:3],
    "list": JSON_LISTS,
    "context": [{}, {"a": 1}, {"a": 1.0}, {"A": "B", "b": {"a": None}}],
    "date": list(map(Date.parse, DAYS)),
    "time": list(map(Time.parse, ("00:00:00", "09:30:15.25", "09:30:00Z", "23:59:59+02:00"))),
    "date and time": list(map(DateTime.parse, MOMENTS)),
    "days and time duration": list(
        map(parse_duration, ("PT0S", "P1D", "-P1D", "P30D", "PT36H", "-PT1H30M0.5S", f"P{'9' * 20}D"))
    ),
    "years and months duration": list(
        map(parse_duration, ("P0M", "P1M", "-P1M", "P1Y", "P18Y", "-P2Y5M", f"P{'9' * 20}Y"))
    ),
    "range": [*RANGES, Range("a", "b", True, True), Range(2, 2, True, True, "!=")],
    "function": [Function(lambda a, b: a != b, ("a", "b")), Function(lambda _a, _b: 1, ("a", "b"))],
}
JSON_KINDS = ["null", "boolean", "number", "number", "string", "string", "list", "context"]
_ORDER = {"key": "", "parts": [], "ignore_case": True, "descending": True}
SETTINGS = {
    "ignore_case": [False, True],
    "op": ["eq", "neq", "lt", "lte", "gt", "gte", "between"],
    "to": ["number", "boolean", "json", "string", "python_string"],
    "path": ["input.x"],
    "spec": [None, None, "", ".2f", "_.1%", "d", ">5"],
    "is_optional": [False, True],
    "operation": [
        *("set", "clear", "append", "extend", "combine", "remove_first", "remove_last"),
        *("add", "subtract", "multiply", "divide"),
    ],
    "target": ["state.x"],
    "mode": ["first", "array", "object", "concat", "merge"],
    "separator": ["", ", "],
    "key": ["a"],
    "name": ["a"],
    "wanted": ["number", "date", "tList", "tRecord"],
    "types": [{"tList": {"type": "number", "is_collection": True}, "tRecord": {"fields": {"a": {}}}}],
    "parts": [["a"], [0], []],
    "sort": [[], [_ORDER], [_ORDER | {"key": "a", "parts": ["a"], "descending": False}]],
    **{name: [False, True] for name in ("deep", "flatten", "wrap", "unique", "is_input")},
}
"""By the name of a keyword parameter. An entry with a new one needs a line here."""
FROM_THE_RUN = {"is_binary", "max_bytes", "revision", "spend"}


def sample_calls(count=30, seed=0):
    """That many calls for each name of each entry. About one in six has an argument of any kind at all."""
    for name, operator in OPERATORS.items():
        for entry in operator.entries:
            yield from calls_of(name, entry, count, seed)


def calls_of(name, entry, count=30, seed=0):
    random = Random(f"{seed} {name} {entry.function.__name__}")
    kinds = JSON_KINDS if ":" in name else [*BY_KIND, "number", "number", "string"]  # forms see only JSON
    for _ in range(count):
        least = sum(not each.is_optional for each in entry.parameters)
        length = random.randint(least, len(entry.parameters) + 2 * bool(entry.rest))
        theme = random.choice(kinds)
        arguments = [_value(random, each.type, theme, kinds) for each in entry.parameters_for(length)]
        if arguments[1:] and entry.parameters[0].type == entry.parameters[-1].type and random.random() < 0.15:
            arguments[-1] = arguments[0]
        if arguments and random.random() < 1 / 6:
            arguments[random.randrange(length)] = random.choice(BY_KIND[random.choice(kinds)])
        elif entry.gathers and ":" not in name and arguments[0][1:] and random.random() < 0.4:
            arguments = arguments[0]
        if name == "node:select":  # `node:items` has made a list of it by then
            arguments[0] = random.choice(JSON_LISTS)
        settings = {key: random.choice(SETTINGS[key]) for key in sorted(entry.keywords - FROM_THE_RUN)}
        yield Call(name, entry, arguments, settings)


def _value(random, wanted, theme, kinds):
    """Where any kind will do, it is mostly the theme or a list of that, since like is compared with like."""
    if wanted.kinds:
        kind = random.choice(sorted(wanted.kinds))
    else:
        kind = random.choices([theme, "several", random.choice(kinds)], [14, 4, 1])[0]
    if kind == "several":
        return [random.choice(BY_KIND[theme]) for _ in range(random.choice([1, 2, 2, 2, 3]))]
    if kind == "list" and wanted.item:
        return [_value(random, wanted.item, theme, kinds) for _ in range(random.choice([0, 1, 2, 2, 3, 4]))]
    return random.choice(BY_KIND[kind])
