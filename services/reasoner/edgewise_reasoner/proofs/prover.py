"""Asks whether any run does a thing. A yes is confirmed on the real walk; a no is a proof."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import z3

from edgewise.models.proofs import Witness
from edgewise_core.running.program import Program
from edgewise_core.running.rehearsal import CONTEXT, Rehearsal, rehearse
from edgewise_core.values.limits import Limits
from edgewise_reasoner.proofs.behaviours import Version
from edgewise_reasoner.proofs.terms import J, Mode, Term, Terms, is_a
from edgewise_reasoner.proofs.witnesses import Reading

OUT_OF_TIME = "The solver ran out of time."
_NOT_MODELLED = "It depends on something that cannot be modelled, such as a loop, a logarithm or a pattern."
_LONGEST_TRY_SECONDS = 3
_SHORT_TRY_SECONDS = 0.5
_CORRECTIONS = 4


class Finding(NamedTuple):
    """With neither a witness nor a reason, it is proved that there is no such run."""

    witness: Witness | None = None
    reason: str | None = None
    ignores_rounding: bool = False


class Model:
    """Some versions, on one input."""

    def __init__(self, mode: Mode, programs: Sequence[Program]) -> None:
        self.terms = terms = Terms(mode)
        self.given = J.object(z3.Int("input"))
        self.versions = [Version(terms, program, self.given, CONTEXT) for program in programs]
        self.first = self.versions[0]

    def lifelike(self) -> list[Term]:
        positive = (z3.Implies(is_a(part, "number"), J.amount(part) >= 1) for _, _, part in self.terms.reads)
        return [*positive, *(z3.Not(version.ending.fails) for version in self.versions)]


@dataclass(frozen=True, slots=True)
class Question:
    goal: Callable[[Model], Term]
    is_shown_by: Callable[..., bool]
    """Is given a rehearsal of each version, or None where that refuses the inputs."""


class Prover:
    def __init__(self, programs: Sequence[Program], limits: Limits, deadline: float) -> None:
        self._programs = programs
        self._limits = limits
        self._deadline = deadline
        self._model = cache(lambda mode: Model(mode, programs))

    def rehearse(self, witness: Witness) -> list[Rehearsal | None]:
        return [
            rehearse(program, witness.inputs, witness.stand_ins, self._limits) for program in self._programs
        ]

    def find(self, question: Question) -> Witness | None:
        if self._is_late():
            return None
        model = self._model(Mode.SEARCH)
        goal = question.goal(model)
        verdict, loosest = self._solve(model, [goal], _LONGEST_TRY_SECONDS)
        if verdict != z3.sat:
            return None
        calm = [each for version in model.versions for each in version.calm]
        for wishes in (
            model.lifelike() + calm + model.terms.preferences,
            calm + model.terms.preferences,
            calm,
        ):
            _, reading = self._solve(model, [goal, *wishes], _SHORT_TRY_SECONDS)
            if witness := self._confirmed(model, reading, question):
                return witness
        for _ in range(_CORRECTIONS):
            if (witness := self._confirmed(model, loosest, question)) or not loosest:
                return witness
            model.terms.facts += loosest.corrections()
            _, loosest = self._solve(model, [goal], _SHORT_TRY_SECONDS)
        return None

    def settle(self, question: Question) -> Finding:
        if witness := self.find(question):
            return Finding(witness)
        for mode, seconds in ((Mode.EXACT, _LONGEST_TRY_SECONDS), (Mode.ROUNDED, 2 * _SHORT_TRY_SECONDS)):
            if self._is_late():
                verdict = z3.unknown
            else:
                model = self._model(mode)
                verdict, reading = self._solve(model, [question.goal(model)], seconds)
                if witness := self._confirmed(model, reading, question):
                    return Finding(witness)
            if verdict != z3.unsat:
                if mode is Mode.ROUNDED:
                    return Finding(ignores_rounding=True)
                return Finding(reason=_NOT_MODELLED if verdict == z3.sat else OUT_OF_TIME)
        return Finding()

    def _is_late(self) -> bool:
        return time.monotonic() >= self._deadline

    def _solve(self, model: Model, goals: Sequence[Term], seconds: float) -> tuple[Term, Reading | None]:
        if self._is_late():
            return z3.unknown, None
        model.terms.finish()
        solver = z3.Solver()
        solver.set(timeout=max(round(1000 * min(seconds, self._deadline - time.monotonic())), 1))
        solver.add(*model.terms.facts, *goals)
        verdict = solver.check()
        return verdict, Reading(solver.model(), model.terms) if verdict == z3.sat else None

    def _confirmed(self, model: Model, reading: Reading | None, question: Question) -> Witness | None:
        for witness in reading.witnesses(model.given, model.versions) if reading else ():
            if question.is_shown_by(*self.rehearse(witness)):
                return witness
            if self._is_late():
                break
        return None
