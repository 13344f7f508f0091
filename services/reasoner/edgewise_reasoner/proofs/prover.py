"""Asks whether any run does a thing. A yes is confirmed on the real walk; a no is a proof."""

import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from typing import NamedTuple, Self, TypeAlias

import z3

from edgewise.models.proofs import Witness
from edgewise_core.canvas.context import RunContext
from edgewise_core.nodes.decision_table import DecisionTable
from edgewise_core.running.program import Program
from edgewise_core.running.rehearsal import CONTEXT, Rehearsal, rehearse
from edgewise_core.values.limits import Limits
from edgewise_reasoner.proofs import reasons
from edgewise_reasoner.proofs.behaviours import Version
from edgewise_reasoner.proofs.terms import Mode
from edgewise_reasoner.proofs.theory import OutOfTime, Theory
from edgewise_reasoner.proofs.trials import Trials, nearby, plainest
from edgewise_reasoner.proofs.values import Term, amount, is_a, make
from edgewise_reasoner.proofs.witnesses import Reading

_LONGEST_PROOF_SECONDS = 5
_LONGEST_TRY_SECONDS = 2
_SHORT_TRY_SECONDS = 0.5
_MANY_RULES = 100
_CORRECTIONS = 4
_REFINEMENTS = 20
_PLAIN_TRIALS = 100
_ALL_TRIALS = 1000
_SHARE_OF_TRIALS = 0.1

VersionMaker: TypeAlias = Callable[[Theory, Program, Term, RunContext], Version]


class Finding(NamedTuple):
    """With neither a witness nor a reason, it is proved that there is no such run."""

    witness: Witness | None = None
    reason: str | None = None

    @property
    def is_proof(self) -> bool:
        return not (self.witness or self.reason)


class Model:
    """Some versions, on one input."""

    def __init__(
        self,
        theory: Theory,
        programs: Sequence[Program],
        context: RunContext,
        version: VersionMaker = Version,
    ) -> None:
        self.theory, self.terms = theory, theory.terms
        self.given = make("context", z3.Int("input"))
        self.versions = [version(theory, program, self.given, context) for program in programs]
        self.first = self.versions[0]

    def witnesses(self, reading: Reading) -> list[Witness]:
        return reading.witnesses(self.given, self.versions)

    def lifelike(self) -> list[Term]:
        positive = (z3.Implies(is_a(part, "number"), amount(part) >= 1) for _, _, part in self.terms.reads)
        return [*positive, *(z3.Not(version.ending.fails) for version in self.versions)]


@dataclass(frozen=True, slots=True)
class Question:
    goal: Callable[[Model], Term]
    is_shown_by: Callable[..., bool]
    """Is given a rehearsal of each version, or None where that refuses the inputs."""


class Prover:
    def __init__(self, programs: Sequence[Program], limits: Limits, deadline: float) -> None:
        self.programs = programs
        self.limits = limits
        self.deadline = deadline
        self.share = 0.0
        """Of the time that is left, how much one question may take, if that is more than usual."""
        self._has_a_large_table = any(
            node.config.rules[_MANY_RULES:]
            for program in programs
            for node in program.reachable_nodes()
            if isinstance(node.config, DecisionTable)
        )
        self._now = datetime.now(UTC)
        self._model = self._models(Version)
        self._trials = Trials(programs, self.rehearse, self._now.date())
        self._trial_seconds = (deadline - time.monotonic()) * _SHARE_OF_TRIALS

    def _models(self, version: VersionMaker) -> Callable[[Mode], Model]:
        context = self._context(None)
        return cache(
            lambda mode: Model(Theory(mode, self.limits, self.deadline), self.programs, context, version)
        )

    def about(self, version: VersionMaker, deadline: float) -> Self:
        """One with the same trials, that makes its terms in another way."""
        other = copy(self)
        other.deadline, other._model = deadline, other._models(version)  # noqa: SLF001
        return other

    def _context(self, started_at: str | None) -> RunContext:
        moment = started_at or f"{self._now:%Y-%m-%dT%H:%M:%S.%fZ}"
        return {**CONTEXT, "started_at": moment, "triggered_at": moment}

    def rehearse(self, witness: Witness) -> list[Rehearsal | None]:
        given = witness.inputs, witness.stand_ins, self.limits, self._context(witness.started_at)
        return [rehearse(program, *given) for program in self.programs]

    def find(self, question: Question) -> Witness | None:
        with suppress(OutOfTime):
            return self._tried(question, _PLAIN_TRIALS) or self._searched(question)
        return None

    def settle(self, question: Question) -> Finding:
        if self._has_a_large_table:
            return self._settle_by_proof(question)
        if witness := self.find(question):
            return Finding(witness)
        try:
            found = self._proved(question)
        except OutOfTime:
            found = Finding(reason=reasons.OUT_OF_TIME)
        if found.reason and (witness := self._tried(question, _ALL_TRIALS)):
            return Finding(witness)
        return found

    def _settle_by_proof(self, question: Question) -> Finding:
        """Spares the making of terms for a search, if it can. Its examples are less lifelike."""
        if witness := self._tried(question, _PLAIN_TRIALS):
            return Finding(witness)
        try:
            found = self._proved(question)
        except OutOfTime:
            return Finding(reason=reasons.OUT_OF_TIME)
        if found.reason and (witness := self.find(question) or self._tried(question, _ALL_TRIALS)):
            return Finding(witness)
        return found

    def trials(self, count: int) -> list[tuple[Witness, list[Rehearsal | None]]]:
        self._trials.make(count, min(self.deadline, time.monotonic() + self._trial_seconds))
        return self._trials.made

    def _tried(self, question: Question, count: int) -> Witness | None:
        found = next((witness for witness, runs in self.trials(count) if question.is_shown_by(*runs)), None)
        return self._confirmed([found], question) or found if found and count > _PLAIN_TRIALS else found

    def _searched(self, question: Question) -> Witness | None:
        if self.is_late():
            return None
        model = self._model(Mode.SEARCH)
        goal = question.goal(model)
        verdict, loosest = self._solve(model, [goal], _LONGEST_TRY_SECONDS)
        if verdict != z3.sat:
            return None
        calm = [each for version in model.versions for each in version.calm]
        plain = calm + model.terms.preferences
        for wishes in (model.lifelike() + plain, plain, calm):
            _, reading = self._solve(model, [goal, *wishes], _SHORT_TRY_SECONDS)
            if reading and (witness := self._confirmed(nearby(model.witnesses(reading)), question)):
                return witness
        for _ in range(_CORRECTIONS):
            if not loosest or (witness := self._confirmed(nearby(model.witnesses(loosest)), question)):
                return witness if loosest else None
            model.terms.facts += [
                *loosest.lemmas(),
                *(fact for _, fact in loosest.corrections(model.terms.doubts)),
            ]
            _, loosest = self._solve(model, [goal], _SHORT_TRY_SECONDS)
        return None

    def _proved(self, question: Question) -> Finding:
        """Each run that the solver makes up and the real walk refutes teaches it something that is true."""
        if self.is_late():
            return Finding(reason=reasons.OUT_OF_TIME)
        model = self._model(Mode.PROOF)
        goal, reason = question.goal(model), None
        now = time.monotonic()
        until = now + max(_LONGEST_PROOF_SECONDS, (self.deadline - now) * self.share)
        for _ in range(_REFINEMENTS):
            verdict, reading = self._solve(model, [goal], until - time.monotonic())
            if verdict == z3.unsat:
                return Finding()
            if reading is None:
                return Finding(reason=reason or reasons.too_hard(reasons.doubts_in(goal, model.terms)))
            if witness := self._confirmed(nearby(model.witnesses(reading), few=True), question):
                return Finding(witness)
            doubts = reasons.doubts_in(goal, model.terms, reading.holds)
            corrections = list(reading.corrections(doubts))
            lemmas = reading.lemmas()
            reason = reasons.not_modelled([doubt for doubt, _ in corrections], doubts)
            if not (corrections or lemmas):
                break
            model.terms.facts += [*lemmas, *(fact for _, fact in corrections)]
        return Finding(reason=reason)

    def is_late(self) -> bool:
        return time.monotonic() >= self.deadline

    def _solve(self, model: Model, goals: Sequence[Term], seconds: float) -> tuple[Term, Reading | None]:
        if self.is_late():
            return z3.unknown, None
        model.terms.finish()
        solver = z3.Solver()
        solver.set(timeout=max(round(1000 * min(seconds, self.deadline - time.monotonic())), 1))
        for fact in (*model.terms.facts, *goals):  # `add` takes twenty times as long
            z3.Z3_solver_assert(solver.ctx.ref(), solver.solver, fact.as_ast())
        verdict = solver.check()
        return verdict, Reading(solver.model(), model.theory) if verdict == z3.sat else None

    def _confirmed(self, witnesses: Iterable[Witness], question: Question) -> Witness | None:
        def is_shown(witness: Witness) -> bool:
            return not self.is_late() and question.is_shown_by(*self.rehearse(witness))

        found = next(filter(is_shown, witnesses), None)
        return found and plainest(found, is_shown)
