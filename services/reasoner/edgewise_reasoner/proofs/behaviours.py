"""Each kind of node as terms."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import z3

from edgewise_core.canvas.context import RunContext
from edgewise_core.language.expressions import ArrayExpression
from edgewise_core.nodes.answer import ANSWER_FIELD
from edgewise_core.nodes.calculation import Calculation
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.nodes.condition import Choice
from edgewise_core.nodes.containers import Container
from edgewise_core.nodes.data.assignment import Assignments
from edgewise_core.nodes.declaration import PureConfig
from edgewise_core.nodes.end import End
from edgewise_core.nodes.markers import Marker
from edgewise_core.nodes.pause import Pause
from edgewise_core.nodes.sub_workflow import Call
from edgewise_core.nodes.trigger import TRIGGER
from edgewise_core.running.program import Program
from edgewise_core.values import Json, NodeFailure, canonical
from edgewise_core.values.limits import Limits
from edgewise_core.values.paths import MISSING, Path
from edgewise_reasoner.proofs import evaluating
from edgewise_reasoner.proofs.arithmetic import calculation
from edgewise_reasoner.proofs.fitting import fits
from edgewise_reasoner.proofs.frames import Behaviour, Frame
from edgewise_reasoner.proofs.terms import (
    FALSE,
    TRUE,
    J,
    Term,
    Terms,
    choose,
    every,
    is_a,
    is_absent,
    no,
    some,
    unknown,
)

_OF_A_ROUND = ("item", "index", "key", "rounds")
_BEHAVIOUR_FIELDS = {"id", "sorts_as", "parent", "inputs", "writes", "join"}


@dataclass(frozen=True, slots=True)
class Assumed:
    """An effect, or a container with effects inside."""

    node: TypedNode
    frame: Frame
    is_made: Term
    call: Term
    behaviour: Behaviour


@dataclass(frozen=True, slots=True)
class _Known:
    """A scope in which each path that a node reads has a given value."""

    values: dict[Path, Json]
    max_value_bytes: int = Limits().max_value_bytes

    def read(self, path: Path) -> Json:
        return self.values.get(path, MISSING)


class Version:
    """All the runs of one program, on the input that every version shares."""

    def __init__(self, terms: Terms, program: Program, given: Term, context: RunContext) -> None:
        self.terms = terms
        self.context = context
        self.effects: dict[str, Assumed] = {}
        """By a name that the same call has in another version too."""
        self.calm: list[Term] = []
        """No effect fails, and nobody says no."""
        self._seen: Counter[str] = Counter()
        self.top = Frame(self, program, given, TRUE)
        self.ending = self.top.ending

    def behaviour(self, frame: Frame, node: TypedNode, runs: Term) -> Behaviour:
        read = partial(frame.read, reader=node.id)
        inputs = {
            name: evaluating.evaluate(self.terms, each, read) for name, each in node.node.inputs.items()
        }
        unreadable = some(map(is_absent, inputs.values()))
        behaviour = self._given(frame, node, inputs, every([runs, no(unreadable)]))
        return replace(behaviour, fails=some([unreadable, behaviour.fails]))

    def _given(self, frame: Frame, node: TypedNode, inputs: dict[str, Term], runs: Term) -> Behaviour:  # noqa: C901, PLR0911 - one for each kind
        terms, config, read = self.terms, node.config, partial(frame.read, reader=node.id)
        if node.is_effect:
            return self._effect(frame, node, inputs, runs)
        if isinstance(config, Call):
            callee = frame.program.callees[config.workflow_id]
            return Frame(self, callee, terms.record(inputs), runs, (frame, node.id)).ending
        if isinstance(config, Container):
            return self._container(frame, node, runs)
        if isinstance(config, Marker):
            return Behaviour(terms.record({}))
        if node.type is TRIGGER:
            return Behaviour(
                terms.record({name: read(Path("context", (name,))) for name in node.ports.outputs})
            )
        if isinstance(config, Choice):
            return self._choice(config, read)
        if isinstance(config, End):
            cast = {name: evaluating.cast(terms, inputs[name], to) for name, to in config.cast.items()}
            return Behaviour(
                terms.record(inputs | cast), {config.outcome: TRUE}, some(map(is_absent, cast.values()))
            )
        if node.type.kind == "answer":
            text = evaluating.cast(terms, inputs["text"], "string")
            return Behaviour(terms.record({ANSWER_FIELD: text}), answer=text)
        if isinstance(config, Calculation) and (operands := self._operands(node, inputs, read)) is not None:
            if config.count_booleans:
                operands = list(map(self._counted, operands))
            result, fails = calculation(terms, config.operator, operands)
            return Behaviour(terms.record({"result": result}), fails=fails)
        if isinstance(config, Assignments) and all(each.operation == "set" for each in config.assignments):
            return self._set(config, read)
        return self._computed(node, inputs, read)

    def _set(self, config: Assignments, read: evaluating.Read) -> Behaviour:
        fields: dict[str, Term] = {}

        def read_so_far(path: Path) -> Term:
            is_set = path.root == "state" and path.head in fields
            return self.terms.part(fields[path.head], *path.parts[1:]) if is_set else read(path)

        fails = []
        for each in config.assignments:
            fields[each.field] = (
                evaluating.evaluate(self.terms, each.value, read_so_far) if each.value else J.null
            )
            fails.append(is_absent(fields[each.field]))
        return Behaviour(self.terms.record(fields), fails=some(fails))

    def _operands(self, node: TypedNode, inputs: dict[str, Term], read: evaluating.Read) -> list[Term] | None:
        if isinstance(written := node.node.inputs["operands"], ArrayExpression):
            return [evaluating.evaluate(self.terms, item, read) for item in written.array]
        return self.terms.items_of(inputs["operands"])

    def _counted(self, operand: Term) -> Term:
        return choose(
            is_a(operand, "boolean"), J.number(z3.If(J.truth(operand), z3.RealVal(1), 0), FALSE), operand
        )

    def _choice(self, config: Choice, read: evaluating.Read) -> Behaviour:
        outcomes, undecided, fails = dict.fromkeys(config.outcomes(), FALSE), TRUE, FALSE
        for branch in config.branches:
            test = evaluating.test(self.terms, branch.when, read)
            fails = some([fails, every([undecided, test.fails])])
            outcomes[branch.outcome] = some([outcomes[branch.outcome], every([undecided, test.holds])])
            undecided = every([undecided, no(test.holds)])
        outcomes[config.otherwise] = some([outcomes[config.otherwise], undecided])
        return Behaviour(self.terms.record({}), outcomes, fails)

    def _computed(self, node: TypedNode, inputs: dict[str, Term], read: evaluating.Read) -> Behaviour:
        """Any other pure node: an unknown function of all that it reads."""
        config, paths = (
            node.config,
            list(dict.fromkeys(r.path for field, r in node.reads if field == "config")),
        )
        assert isinstance(config, PureConfig)  # noqa: S101 - every other kind has been dealt with

        def run(*values: Json) -> Json:
            if any(value is MISSING for value in values[: len(inputs)]):
                raise NodeFailure("missing_value", "An input has no value.")
            scope = _Known(dict(zip(paths, values[len(inputs) :], strict=True)))
            return config.run(dict(zip(inputs, values, strict=False)), scope).outputs

        name = f"{node.settings} of {list(inputs)}"
        outputs = self.terms.call(name, [*inputs.values(), *map(read, paths)], run)
        return Behaviour(outputs, self._one_of(node, name, [outputs]), is_a(outputs, "broken"))

    def _one_of(self, node: TypedNode, name: str, arguments: list[Term]) -> dict[str, Term]:
        outcomes, chosen = node.outcomes or (), unknown(f"outcome of {name}", arguments, z3.IntSort())
        self.terms.facts.append(z3.And(chosen >= 0, chosen < len(outcomes)))
        return {outcome: chosen == place if outcomes[1:] else TRUE for place, outcome in enumerate(outcomes)}

    def _named(self, settings: str) -> str:
        """Two nodes that make the same call may get different results."""
        self._seen[settings] += 1
        return f"{settings} #{self._seen[settings]}"

    def _effect(self, frame: Frame, node: TypedNode, inputs: dict[str, Term], runs: Term) -> Behaviour:
        name, call = self._named(node.settings), self.terms.record(dict(sorted(inputs.items())))
        outputs, outcomes = J.object(unknown(name, [call], z3.IntSort())), self._one_of(node, name, [call])
        fails = (
            FALSE if isinstance(node.config, Pause) else unknown(f"failure of {name}", [call], z3.BoolSort())
        )
        refuses = some(outcomes.get(outcome, FALSE) for outcome in node.type.refusals)
        is_typed = fits(self.terms, node.output_schema, outputs)
        self.terms.facts.append(some([refuses, is_typed]))
        self.terms.guess(is_typed)
        self.calm += [no(fails), no(refuses)]
        behaviour = Behaviour(
            outputs, outcomes, fails, cause=unknown(f"cause of {name}", [call], z3.IntSort())
        )
        self.effects[name] = Assumed(node, frame, runs, call, behaviour)
        return behaviour

    def _container(self, frame: Frame, node: TypedNode, runs: Term) -> Behaviour:
        """An unknown function of all that it reads from outside, so an unchanged one compares as the same."""
        flow = frame.flow
        inner = [step for step in flow.steps if node.id in flow.containers_around(step.id)]
        ids = {step.id for step in inner}
        written = sorted({target.head for step in inner for _, target, _ in step.writes})
        paths = [
            read.path
            for step in (node, *inner)
            for field, read in step.reads
            if not (step is node and field.startswith("writes."))
            and not (read.path.root == "nodes" and read.path.head in ids)
            and not (read.path.root == "context" and read.path.head in _OF_A_ROUND)
        ]
        arguments = [
            frame.read(path, node.id) for path in (*paths, *(Path("state", (each,)) for each in written))
        ]
        edges = [edge.route for step in inner for edge in flow.outgoing[step.id]]
        described = [_described(frame.program, step) for step in (node, *inner)]
        name = self._named(canonical([described, sorted(map(canonical, edges)), flow.canvas.contract.state]))
        outputs = J.object(unknown(name, arguments, z3.IntSort()))
        answer = (
            unknown(f"answer of {name}", arguments)
            if any(s.type.kind == "answer" for s in inner)
            else J.missing
        )
        self.terms.facts += [fits(self.terms, node.output_schema, outputs), is_a(answer, "string", "missing")]
        has_effects = any(step.is_effect or isinstance(step.config, Call) for step in inner)
        behaviour = Behaviour(
            outputs,
            fails=unknown(f"failure of {name}", arguments, z3.BoolSort()),
            vetoes=unknown(f"veto in {name}", arguments, z3.BoolSort()) if has_effects else FALSE,
            rewrites={each: unknown(f"{each} after {name}", arguments) for each in written},
            answer=answer,
        )
        self.calm += [no(behaviour.fails), no(behaviour.vetoes)]
        if has_effects:
            self.effects[name] = Assumed(node, frame, runs, self.terms.array(arguments), behaviour)
        return behaviour


def _described(program: Program, node: TypedNode) -> Json:
    callee = program.callees[node.config.workflow_id] if isinstance(node.config, Call) else None
    return [node.settings, node.node.model_dump(include=_BEHAVIOUR_FIELDS), callee and list(_pinned(callee))]


def _pinned(program: Program) -> Iterator[Json]:
    yield [program.ref, [node.settings for node in program.flow.steps if node.is_effect]]
    for callee in program.callees.values():
        yield from _pinned(callee)
