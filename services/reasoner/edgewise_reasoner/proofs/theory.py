"""All that is known of the terms of one model."""

import math
import random
import re
import time
from contextlib import suppress

import z3
from rstr.xeger import Xeger

from edgewise_core.values.limits import Limits
from edgewise_reasoner.proofs import values as v
from edgewise_reasoner.proofs.rounding import LARGEST_EXACT_DOUBLE, Arithmetic
from edgewise_reasoner.proofs.terms import Mode, Terms
from edgewise_reasoner.proofs.times import Times
from edgewise_reasoner.proofs.values import FALSE, Term, every

_SAMPLES = 8


class OutOfTime(Exception):
    """Making the terms of a large workflow can take longer than solving them."""


class Theory:
    def __init__(self, mode: Mode, limits: Limits, deadline: float = math.inf) -> None:
        self.terms = Terms(mode)
        self.arithmetic = Arithmetic(self.terms)
        self.times = Times(self.terms)
        self.limits = limits
        self.restorations: dict[int, tuple[Term, Term]] = {}
        """By the JSON that a DMN element gives: that, and the value that the next element sees."""
        self._deadline = deadline

    def keep_to_the_deadline(self) -> None:
        if time.monotonic() >= self._deadline:
            raise OutOfTime

    def as_fraction(self, number: Term) -> Term:
        """The value that the core's `as_fraction` makes of an amount."""
        number = self.arithmetic.flushed(number)
        is_large = self.arithmetic.exceeds(number, LARGEST_EXACT_DOUBLE)
        is_int = every([is_large, v.unknown("is whole and no double", [number], z3.BoolSort())])
        return v.make("number", number, is_int, FALSE)


def suggest_matches(terms: Terms, pattern: str) -> None:
    generator = Xeger(random.Random(0))  # noqa: S311 - so that the same question gets the same answer
    # It reads Python's patterns, and not all of those.
    with suppress(re.error, KeyError, ValueError, IndexError):
        terms.suggest(sorted((generator.xeger(pattern) for _ in range(_SAMPLES)), key=len)[:2])
