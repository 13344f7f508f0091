"""Why a question is unknown: the node, and the thing in it that the solver knows too little of."""

from collections.abc import Callable, Sequence

from edgewise_reasoner.proofs.terms import Doubt, Terms
from edgewise_reasoner.proofs.values import Term, branches, parts_of

OUT_OF_TIME = "The solver ran out of time."
ROUNDING = "rounding"
HARD = (
    "a product of two variables",
    "a quotient of two variables",
    "a power",
    "a square root",
    "the calendar",
)
"""These are modelled, but can take the solver long."""

_MOST_NAMED = 3
_FEWER_DIGITS = "Bounds and a multipleOf on the contract's numbers often settle it."


def doubts_in(goal: Term, terms: Terms, holds: Callable[[Term], bool] | None = None) -> list[Doubt]:
    """Those that the goal depends on. Given a model, only on the sides of choices that it takes."""
    seen, pending = set(), [goal]
    while pending:
        if (term := pending.pop()).get_id() not in seen:
            seen.add(term.get_id())
            pending += terms.aliases.get(term.get_id(), ())
            choice = branches(term)
            pending += (
                (choice[0], choice[1 if holds(choice[0]) else 2]) if holds and choice else parts_of(term)
            )
    return [doubt for doubt in terms.doubts if doubt.result.get_id() in seen]


def _named(doubts: Sequence[Doubt]) -> str:
    places = (f"{each.what} in {each.node_id or 'the contract or the rule'}" for each in doubts)
    return ", and ".join(list(dict.fromkeys(places))[:_MOST_NAMED])


def not_modelled(wrong: Sequence[Doubt], doubts: Sequence[Doubt]) -> str:
    """The solver made up a run that is not real. `wrong` is where the real code is known to differ."""
    if opaque := wrong or [doubt for doubt in doubts if doubt.what not in (ROUNDING, *HARD)]:
        return f"It depends on what the solver cannot model: {_named(opaque)}."
    if rounded := [doubt for doubt in doubts if doubt.what == ROUNDING]:
        return f"It depends on the last digits of a number: {_named(rounded)}. {_FEWER_DIGITS}"
    return "The solver describes a run that shows it, but no example that was tried confirms that."


def too_hard(doubts: Sequence[Doubt]) -> str:
    slow = sorted(doubts, key=lambda doubt: (doubt.compute is None, doubt.what not in HARD))
    return f"{OUT_OF_TIME} It depends on {_named(slow)}." if slow else OUT_OF_TIME
