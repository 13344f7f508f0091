"""What a proof asks. Each question is put twice: to the solver, and to the real walk."""

from collections.abc import Iterator
from functools import partial

import z3

from edgewise.models.proofs import Equivalence, Failure, Requirement, Rule, RuleResult
from edgewise_core.analysis.flow import Flow
from edgewise_core.canvas import ERROR
from edgewise_core.language.tree import Tree
from edgewise_core.running.behaviour import ended_alike
from edgewise_core.running.rehearsal import Rehearsal
from edgewise_core.running.results import Failed, StepKey
from edgewise_core.values import JsonObject
from edgewise_core.values.paths import Path
from edgewise_platform.rules import exemptions, resolved
from edgewise_reasoner.proofs.behaviours import Assumed, Version
from edgewise_reasoner.proofs.endings import term_at_the_end, value_at_the_end
from edgewise_reasoner.proofs.frames import Frame
from edgewise_reasoner.proofs.prover import Finding, Model, Prover, Question
from edgewise_reasoner.proofs.values import FALSE, MISSING_TERM, Term, every, field, is_a, no, some


def _runs(model: Model, node_id: str) -> Term:
    """A node in a container can run only if the container does. More is not known of it."""
    top = model.first.top
    ran = top.steps.get([node_id, *top.flow.containers_around(node_id)][-1])
    return ran.runs if ran and node_id in top.flow.reachable else FALSE


def _reaches(node_id: str, run: Rehearsal | None) -> bool:
    return run is not None and node_id in run.reached


def reachability(prover: Prover, flow: Flow) -> dict[str, Finding]:
    findings: dict[str, Finding] = {}
    for node in reversed(flow.steps):  # an example of a late node serves for all before it
        if node.id not in findings:
            question = Question(partial(_runs, node_id=node.id), partial(_reaches, node.id))
            findings[node.id] = found = prover.settle(question)
            if found.reason and (container := flow.level_of[node.id]):
                findings[node.id] = Finding(reason=f"The solver does not see into the rounds of {container}.")
            for run in filter(None, prover.rehearse(found.witness)) if found.witness else ():
                findings |= {each: found for each in run.reached if not findings.get(each, Finding()).witness}
    return {node.id: findings[node.id] for node in flow.steps}


def failures(prover: Prover, flow: Flow) -> Iterator[Failure]:
    def goal(model: Model, node_id: str | None) -> Term:
        top = model.first.top
        at_the_end = every([top.accepts, no(some(top.fatal.values())), top.ending.has_bad_output])
        return every([top.fatal.get(node_id, FALSE) if node_id else at_the_end, *model.first.calm])

    def failure_in(run: Rehearsal | None, node_id: str | None) -> Failed | None:
        result = run and run.ending.result
        return result if isinstance(result, Failed) and result.node_id == node_id else None

    for node_id in (*(node.id for node in flow.steps_in[None]), None):
        question = Question(partial(goal, node_id=node_id), lambda run, at=node_id: bool(failure_in(run, at)))
        if (witness := prover.find(question)) and (
            failed := failure_in(prover.rehearse(witness)[0], node_id)
        ):
            yield Failure(node_id=node_id, code=failed.code, message=failed.message, **vars(witness))


def _judgement(found: Finding, proved: str, refuted: str) -> JsonObject:
    verdict = refuted if found.witness else "unknown" if found.reason else proved
    shown = vars(found.witness) if found.witness else {}
    return {"verdict": verdict, "reason": found.reason, **shown}


def _fails(model: Model) -> Term:
    cannot_remember = (is_a(value, "broken") for value in _remembered(model.first).values())
    return every([model.first.top.accepts, some([model.first.ending.fails, *cannot_remember])])


_FAILS = Question(_fails, lambda run: run is not None and run.result.status != "succeeded")
SUCCEEDS = Question(
    lambda model: every([model.first.top.accepts, no(model.first.ending.fails)]),
    lambda run: run is not None and run.result.status == "succeeded",
)
NEVER_SUCCEEDS = "No run can succeed."


def judge_rule(prover: Prover, flow: Flow, rule: Rule) -> RuleResult:
    """The rule fits the version, and is about one run."""
    if rule.always:
        found = prover.settle(_whether_it_breaks(rule.tree, flow))
    elif rule.never_fails:
        found = prover.settle(_FAILS)
    else:
        assert rule.node_id and rule.requires  # noqa: S101, PT018 - a rule is of one kind or the other
        found = _order(prover, flow, rule.node_id, rule.requires)
    if found.is_proof and (reason := _why_it_never_applies(prover, flow, rule)):
        return RuleResult(name=rule.name, verdict="vacuous", reason=reason)
    return RuleResult(name=rule.name, **_judgement(found, "holds", "broken"))


def _why_it_never_applies(prover: Prover, flow: Flow, rule: Rule) -> str | None:
    if rule.requires:
        runs = Question(partial(_runs, node_id=str(rule.node_id)), partial(_reaches, str(rule.node_id)))
        return f"{rule.node_id} can never run." if prover.settle(runs).is_proof else None
    if prover.settle(SUCCEEDS).is_proof:
        return NEVER_SUCCEEDS
    for wording, part in exemptions(rule.condition) if rule.condition else ():
        if prover.settle(_whether_it_breaks(part, flow)).is_proof:
            return f"'{wording}' is true of every run, so the rest of the rule never applies."
    return None


def _order(prover: Prover, flow: Flow, node_id: str, needed: Requirement) -> Finding:
    # One that is merely concurrent may not have finished yet, whatever its outcome will be.
    comes_first = bool(flow.ancestors(node_id) & flow.graph.bit(needed.node_id))
    depth = len(list(flow.containers_around(needed.node_id)))
    if comes_first and depth and _is_gated(flow, node_id, needed):
        return Finding()

    def goal(model: Model) -> Term:
        ran = model.first.top.steps.get(needed.node_id) if comes_first else None
        return every([_runs(model, node_id), no(ran.takes(needed.outcome) if ran else FALSE)])

    def is_bypassed(run: Rehearsal | None) -> bool:
        if run is None:
            return False
        for key in (key for key in run.trace.began_with if key.node_id == node_id and not key.calls):
            result = run.trace.results.get(StepKey((), needed.node_id, key.rounds[:depth]))
            if not comes_first or not result or getattr(result, "outcome", ERROR) != needed.outcome:
                return True
        return False

    return prover.settle(Question(goal, is_bypassed))


def _is_gated(flow: Flow, node_id: str, needed: Requirement) -> bool:
    """Whether the edges alone leave no other way to the node. This also works inside a container."""
    level, source = flow.level_of[needed.node_id], flow.nodes[needed.node_id]
    others = [outcome for outcome in (*(source.outcomes or ()), ERROR) if outcome != needed.outcome]
    open_to: set[str] = set()
    for step in flow.steps_in[level]:
        ways = [
            edge.source in open_to and (edge.source != source.id or any(flow.takes(edge, o) for o in others))
            for edge in flow.incoming[step.id]
        ]
        if not ways or (all if step.node.join == "all" else any)(ways):
            open_to.add(step.id)
    return open_to.isdisjoint([node_id, *flow.containers_around(node_id)])


def _whether_it_breaks(condition: Tree, flow: Flow) -> Question:
    """Whether some run succeeds, and the condition is false of it or fails."""
    tree = resolved(condition, flow)

    def goal(model: Model) -> Term:
        found = term_at_the_end(model.first, tree)
        return every(
            [no(model.first.ending.fails), no(every([is_a(found, "boolean"), field(found, "boolean")]))]
        )

    def is_shown_by(run: Rehearsal | None) -> bool:
        return run is not None and run.result.status == "succeeded" and not value_at_the_end(run, tree, flow)

    return Question(goal, is_shown_by)


def _is_raced(effect: Assumed) -> Term:
    """Whether a failure beside the call may end the run before it is made."""
    rivals: list[Term] = []
    place: tuple[Frame, str] | None = effect.frame, effect.node.id
    while place:
        frame, node_id = place
        graph, place = frame.flow.graph, frame.caller
        after = graph.onward[node_id] | graph.bit(node_id)
        rivals += (fails for other, fails in frame.fatal.items() if not after & graph.bit(other))
    return every([effect.is_made, some(rivals)])


def _remembered(version: Version) -> dict[str, Term]:
    return {
        name: version.top.read(Path("state", (name,)), None)
        for name in version.top.program.conversation_fields
    }


def _differ(one: Version, other: Version) -> Iterator[Term]:
    yield one.ending.fails != other.ending.fails
    pairs = (one.ending.fields, other.ending.fields), (_remembered(one), _remembered(other))
    outcomes = one.ending.outcomes, other.ending.outcomes
    results = [
        *(
            fields.get(name, MISSING_TERM) != others.get(name, MISSING_TERM)
            for fields, others in pairs
            for name in fields | others
        ),
        *(
            outcomes[0].get(name, FALSE) != outcomes[1].get(name, FALSE)
            for name in {**outcomes[0], **outcomes[1]}
        ),
    ]
    yield every([no(one.ending.fails), some(results)])
    for name, either in (one.effects | other.effects).items():
        if name in one.effects and name in other.effects:
            mine, theirs = one.effects[name], other.effects[name]
            yield some([mine.is_made != theirs.is_made, every([mine.is_made, mine.call != theirs.call])])
            yield _is_raced(mine) != _is_raced(theirs)
        else:
            yield either.is_made


def _differ_on_accepted_inputs(model: Model) -> Term:
    accept = (version.top.accepts for version in model.versions)
    within_limits = (no(is_over) for version in model.versions for is_over in version.over_limits)
    return every([*accept, *within_limits, some(_differ(*model.versions))])


def _behave_apart(one: Rehearsal | None, other: Rehearsal | None) -> bool:
    return bool(
        one
        and other
        and not (ended_alike(one.ending, other.ending) and one.trace.calls() == other.trace.calls())
    )


BEHAVE_APART = Question(_differ_on_accepted_inputs, _behave_apart)


def compare(prover: Prover) -> Equivalence:
    found = prover.settle(BEHAVE_APART)
    if not found.witness:
        accepted_by_one = Question(
            lambda model: z3.Xor(*(version.top.accepts for version in model.versions)),
            lambda one, other: (one is None) != (other is None),
        )
        contracts = prover.settle(accepted_by_one)
        found = contracts if contracts.witness or contracts.reason else found
    return Equivalence(**_judgement(found, "same", "different"))
