"""Joins numbers with the words that compare them, and with the settings that they are values of."""

from collections.abc import Iterator
from dataclasses import replace

from edgewise.models.selections import Compare, Measure, Operator, all_of
from edgewise_graphrag.planning.stream import Token

LIMITS = {"timeout": "timeout", "retries": "attempts"}
"""The features that have a value, and its attribute."""


def bounds_of(amount: Token) -> list[tuple[Operator, float]]:
    return amount.value if amount.symbol == "quantity" else [("eq", amount.value)]


def with_quantities(tokens: list[Token]) -> Iterator[Token]:
    """A `quantity` has a list of bounds. A bare number stays a `number`."""
    place = 0
    while place < len(tokens):
        rest = tokens[place : place + 5]
        bounds: list[tuple[str, float]] = []
        match [token.symbol for token in rest]:
            case ["compare", "number", "and" | "but", "compare", "number"]:
                length, bounds = 5, [(rest[0].value, rest[1].value), (rest[3].value, rest[4].value)]
            case ["between", "number", "and", "number", *_]:
                length, bounds = 4, [("gte", rest[1].value), ("lte", rest[3].value)]
            case ["number", "number", *_] if rest[1].follows("to"):
                length, bounds = 2, [("gte", rest[0].value), ("lte", rest[1].value)]
            case ["number", "or", "number", *_] if rest[2].value == rest[0].value + 1:
                length, bounds = 3, [("gte", rest[0].value), ("lte", rest[2].value)]
            case ["compare", "number", *_]:
                length, bounds = 2, [(rest[0].value, rest[1].value)]
            case ["only", "number", *_]:
                length, bounds = 2, [("eq", rest[1].value)]
            case ["number", "or_so", *_]:
                length, bounds = 2, [(rest[1].value, rest[0].value)]
            case ["several", *_]:
                length, bounds = 1, [("gte", 2)]
            case ["number", _, "or_so", *_]:  # as in "five steps or more"
                length, bounds = 1, [(rest[2].value, rest[0].value)]
                del tokens[place + 2]
            case _:
                length = 1
        text = " ".join(token.text for token in rest[:length])
        yield (
            replace(rest[0], symbol="quantity", value=bounds, text=text, end=rest[length - 1].end)
            if bounds
            else rest[0]
        )
        place += length


def with_limits(tokens: list[Token]) -> Iterator[Token]:
    """As in "a timeout over 30 seconds" and "more than 3 attempts". Each becomes one `limit`."""
    place = 0
    while place < len(tokens):
        rest, length = tokens[place : place + 3], 1
        match [
            "setting" if each.symbol == "feature" and each.value in LIMITS else each.symbol for each in rest
        ]:
            case ["setting", "quantity" | "number", following] if following not in ("thing", "does", "nodes"):
                length = 3 if following in ("figure", "times") else 2
                yield _limit(rest[0], rest[1], rest[0])
            case ["quantity" | "number", "figure", "setting"]:
                length = 3
                yield _limit(rest[2], rest[0], rest[0])
            case ["quantity" | "number", "setting", following] if not rest[1].lead and following not in (
                "thing",
                "does",
                "nodes",
            ):
                length = 2
                yield _limit(rest[1], rest[0], rest[0])
            case _:
                yield rest[0]
        place += length


def _limit(setting: Token, amount: Token, first: Token) -> Token:
    measure = Measure.model_validate({"figure": LIMITS[setting.value]})
    is_of_repeats = "retr" in setting.text.lower()  # the first attempt is no retry
    compared = (
        Compare(measure=measure, op=op, value=value + is_of_repeats) for op, value in bounds_of(amount)
    )
    return replace(first, symbol="limit", value=all_of(*compared), text=f"{setting.text} {amount.text}")
