"""The rules that are about two runs: `ignores` and `monotonic`."""

from collections.abc import Hashable
from typing import Any

from edgewise.models.proofs import Monotonic, Rule, RuleResult
from edgewise_core.analysis.flow import Flow
from edgewise_core.language import tree as t
from edgewise_core.language.kinds import Value, place_in_order
from edgewise_core.running.rehearsal import Rehearsal
from edgewise_core.values.paths import Path
from edgewise_core.values.times import Undefined
from edgewise_platform.rules import resolved
from edgewise_reasoner.proofs import questions
from edgewise_reasoner.proofs.behaviours import Version
from edgewise_reasoner.proofs.endings import term_at_the_end, value_at_the_end
from edgewise_reasoner.proofs.pairs import PairProver
from edgewise_reasoner.proofs.prover import Model, Prover, Question
from edgewise_reasoner.proofs.values import TEMPORAL, Term, every, is_a, measure, no, some

_ORDERED = ("number", "boolean", *TEMPORAL, "other")


def judge_fairness(prover: Prover, flow: Flow, rule: Rule) -> RuleResult:
    """The rule fits the version."""
    if monotonic := rule.monotonic:
        pairs = PairProver(prover, monotonic.paths[:1])
        found = pairs.settle(_whether_it_turns(monotonic, flow))
    else:
        pairs = PairProver(prover, rule.ignored)
        found = pairs.settle(questions.BEHAVE_APART)
    if found.witness:
        one, other = found.witness, pairs.other_run(found.witness)
        shown = vars(one) | {"other_inputs": other.inputs, "other_stand_ins": other.stand_ins}
        return RuleResult(name=rule.name, verdict="broken", **shown)
    if found.reason:
        return RuleResult(name=rule.name, verdict="unknown", reason=found.reason)
    reason = None
    if prover.settle(questions.SUCCEEDS).is_proof:
        reason = questions.NEVER_SUCCEEDS
    elif monotonic and pairs.settle(_whether_it_turns(monotonic, flow, only_compares=True)).is_proof:
        reason = (
            f"No two runs that differ in {monotonic.input} give values of {monotonic.output} with an order."
        )
    return RuleResult(name=rule.name, verdict="vacuous" if reason else "holds", reason=reason)


def _typed(path: Path, flow: Flow) -> t.Tree:
    return resolved(t.Formula(str(path), t.Read(path), gives_json=False), flow)


def _is_below(low: Term, high: Term, *, only_compares: bool = False) -> Term:
    def of_kind(kind: str) -> Term:
        are_both = every([is_a(low, kind), is_a(high, kind)])
        if only_compares or kind == "other":  # the solver does not know the order of those
            return are_both
        one, other = measure(low, kind), measure(high, kind)
        return every([are_both, every([no(one), other]) if kind == "boolean" else one < other])

    return some(map(of_kind, _ORDERED))


def _place(value: Value) -> tuple[Hashable, Any] | None:
    if isinstance(value, bool):
        return "boolean", value
    try:
        return None if isinstance(value, str) else place_in_order(value)
    except Undefined:
        return None


def _whether_it_turns(rule: Monotonic, flow: Flow, *, only_compares: bool = False) -> Question:
    """Whether two runs succeed, and the one with the higher input has its output on the wrong side."""
    trees = [_typed(path, flow) for path in rule.paths]
    step = 1 if rule.direction == "never_rises" else -1

    def goal(model: Model) -> Term:
        def of(tree: t.Tree, versions: list[Version]) -> list[Term]:
            return [term_at_the_end(version, tree) for version in versions]

        return every(
            [
                *(no(version.ending.fails) for version in model.versions),
                *(no(is_over) for version in model.versions for is_over in version.over_limits),
                _is_below(*of(trees[0], model.versions)),
                _is_below(*of(trees[1], model.versions[::step]), only_compares=only_compares),
            ]
        )

    def is_below(tree: t.Tree, runs: list[Rehearsal], *, only_compares: bool = False) -> bool:
        low, high = (_place(value_at_the_end(run, tree, flow)) for run in runs)
        return bool(low and high and low[0] == high[0] and (only_compares or low[1] < high[1]))

    def is_shown_by(*given: Rehearsal | None) -> bool:
        runs = [run for run in given if run and run.result.status == "succeeded"]
        return len(runs) == len(given) and any(
            is_below(trees[0], both) and is_below(trees[1], both[::step], only_compares=only_compares)
            for both in (runs, runs[::-1])
        )

    return Question(goal, is_shown_by)
