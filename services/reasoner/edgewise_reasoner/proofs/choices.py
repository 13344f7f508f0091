"""A choice between many values, as a term that stays shallow and that later steps need not take apart."""

from collections.abc import Sequence
from functools import cache

import z3

from edgewise_reasoner.proofs import values as v
from edgewise_reasoner.proofs.applying import MOST_CASES
from edgewise_reasoner.proofs.rounding import Extent
from edgewise_reasoner.proofs.theory import Theory
from edgewise_reasoner.proofs.values import FALSE, Term, choose, some


def first_of(theory: Theory, tests: Sequence[Term], values: Sequence[Term], otherwise: Term) -> Term:
    """The value of the first test that holds."""
    if len(tests) > MOST_CASES:
        return choose(some(tests), _Halving(theory, tests).merged(values), otherwise)
    for test, value in zip(tests[::-1], values[::-1], strict=True):
        otherwise = choose(test, value, otherwise)
    return otherwise


def two_of(tests: Sequence[Term]) -> Term:
    """Whether more than one holds."""
    if not tests[1:]:
        return FALSE
    halves = tests[: len(tests) // 2], tests[len(tests) // 2 :]
    return some([v.every(map(some, halves)), *map(two_of, halves)])


class _Halving:
    """One of the tests is known to hold."""

    def __init__(self, theory: Theory, tests: Sequence[Term]) -> None:
        self._terms, self._arithmetic = theory.terms, theory.arithmetic
        self._some = cache(lambda start, end: some(tests[start:end]))

    def _chosen(self, values: Sequence[Term], start: int = 0) -> Term:
        if all(map(values[0].eq, values)):
            return values[0]
        half = len(values) // 2
        sides = self._chosen(values[:half], start), self._chosen(values[half:], start + half)
        return choose(self._some(start, start + half), *sides)

    def merged(self, values: Sequence[Term]) -> Term:
        terms, distinct = self._terms, list({value.get_id(): value for value in values}.values())
        kinds = frozenset().union(*map(v.kinds_of, distinct))
        if kinds == {"context"} and (shape := terms.parts_of(values[0])):
            rows = [terms.parts_of(value) or {} for value in values]
            if all(list(row) == list(shape) for row in rows):
                return terms.record({str(key): self.merged([row[key] for row in rows]) for key in shape})
        if len(distinct) <= MOST_CASES:  # each stands once, so that a product with it stays linear
            found = distinct.pop()
            for each in distinct:
                found = choose(
                    self._chosen([v.TRUE if each.eq(own) else FALSE for own in values]), each, found
                )
            return found
        if kinds == {"number"}:
            amounts, *flags = ([v.field(value, "number", place) for value in values] for place in range(3))
            return v.make("number", self._amount(amounts), *map(self._chosen, flags))
        return self._chosen(values)

    def _amount(self, amounts: Sequence[Term]) -> Term:
        """One variable that each test bounds. Of a choice, the solver would make one for each half."""
        extents = list(map(self._arithmetic.extent, amounts))
        same = self._chosen([v.make("number", amount, FALSE, FALSE) for amount in amounts])
        found = v.unknown(f"amount of {same.get_id()}", [], z3.RealSort())
        self._terms.aliases[found.get_id()] = found, same
        self._terms.facts.append(self._chosen([v.every([found >= each, found <= each]) for each in amounts]))
        self._arithmetic.note(found, Extent(*map(max, zip(*extents, strict=True))))
        return found
