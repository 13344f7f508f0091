"""Two runs of one version, whose inputs differ only at some paths. The same call gets the same result."""

from collections.abc import Sequence
from functools import cache, partial
from itertools import pairwise

from pydantic import Field

from edgewise.models.proofs import Witness
from edgewise_core.canvas.context import RunContext
from edgewise_core.running.behaviour import call_of
from edgewise_core.running.program import Program
from edgewise_core.running.rehearsal import Rehearsal
from edgewise_core.running.stand_ins import StandIn
from edgewise_core.values import JsonObject, schemas
from edgewise_core.values.paths import Part, Path, follow
from edgewise_reasoner.proofs.behaviours import Version
from edgewise_reasoner.proofs.prover import Model, Prover, Question
from edgewise_reasoner.proofs.theory import Theory
from edgewise_reasoner.proofs.trials import with_value
from edgewise_reasoner.proofs.values import JSON, Term, choose, is_a
from edgewise_reasoner.proofs.witnesses import Reading


class Pair(Witness):
    other_inputs: JsonObject
    """Only its values at the paths count, so that `inputs` can be varied for both runs."""
    other_stand_ins: dict[str, StandIn] = Field(default_factory=dict)


class _TwoRuns(Model):
    def __init__(self, theory: Theory, program: Program, context: RunContext, paths: Sequence[Path]) -> None:
        super().__init__(theory, [program], context)
        self._others = {path: self.terms.unknown(f"other {path}", [], JSON | {"missing"}) for path in paths}
        other = self.given
        for path, value in self._others.items():
            other = self._changed(other, path.parts, value, f"with another {path}")
        self.versions.append(Version(theory, program, other, context))

    def _changed(self, whole: Term, parts: Sequence[Part], value: Term, name: str) -> Term:
        if not parts:
            return value
        inner = self._changed(self.terms.part(whole, parts[0]), parts[1:], value, name)
        changed = self.terms.extended(f"{name} {len(parts)}", whole, {str(parts[0]): inner})
        return choose(is_a(whole, "context"), changed, whole)

    def witnesses(self, reading: Reading) -> list[Witness]:
        one, other = self.versions
        found: dict[str, Witness] = {}
        for spell in reading.spellings:
            first = reading.witness(self.given, [one], spell)
            inputs = first.inputs
            for path, value in self._others.items():
                declared = schemas.look_up(one.top.flow.input_schema, path.parts)
                inputs = with_value(
                    inputs, path.parts, reading.json(value, declared.schema if declared else {}, spell)
                )
            stand_ins = dict(reading.stand_ins([other], spell))
            pair = Pair(**vars(first), other_inputs=inputs, other_stand_ins=stand_ins)
            found[repr(pair)] = pair
        return list(found.values())


class PairProver(Prover):
    """A question is shown the two runs, or two Nones if one call gave them different results."""

    def __init__(self, single: Prover, paths: Sequence[Path]) -> None:
        super().__init__(single.programs, single.limits, single.deadline)
        self._single, self.share = single, single.share
        self._paths = outermost = [
            path
            for path in dict.fromkeys(paths)
            if not any(other != path and path.parts[: len(other.parts)] == other.parts for other in paths)
        ]
        two_runs = partial(_TwoRuns, program=self.programs[0], context=self._context(None), paths=outermost)
        self._model = cache(lambda mode: two_runs(Theory(mode, self.limits, self.deadline)))

    def other_run(self, pair: Witness) -> Witness:
        assert isinstance(pair, Pair)  # noqa: S101 - this prover makes no others
        inputs = pair.inputs
        for path in self._paths:
            if isinstance(follow(inputs, path.parts[:-1]), dict):
                inputs = with_value(inputs, path.parts, follow(pair.other_inputs, path.parts))
        return Witness(inputs=inputs, stand_ins=pair.other_stand_ins, started_at=pair.started_at)

    def rehearse(self, witness: Witness) -> list[Rehearsal | None]:
        (one,), (other,) = super().rehearse(witness), super().rehearse(self.other_run(witness))
        return [one, other] if one and other and _calls_agree(one, other) else [None, None]

    def _tried(self, question: Question, count: int) -> Witness | None:
        pairs = (
            Pair(**vars(one), other_inputs=other.inputs, other_stand_ins=one.stand_ins)
            for (one, _), (other, _) in pairwise(self._single.trials(count))
        )
        return self._confirmed(pairs, question)


def _calls_agree(one: Rehearsal, other: Rehearsal) -> bool:
    return all(
        one.trace.results[key] == other.trace.results[key]
        for key in one.trace.results.keys() & other.trace.results.keys()
        if one.trace.began_with[key][0].is_effect
        and call_of(*one.trace.began_with[key]) == call_of(*other.trace.began_with[key])
    )
