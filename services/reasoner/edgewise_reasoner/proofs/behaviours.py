"""Each kind of node as terms."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import z3

from edgewise_core.canvas.context import RunContext
from edgewise_core.nodes.answer import ANSWER_FIELD
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.nodes.declaration import PureConfig
from edgewise_core.nodes.pause import Pause
from edgewise_core.nodes.sub_workflow import Call
from edgewise_core.running.compiled import NodeTrees
from edgewise_core.running.program import Program
from edgewise_core.values import Json, NodeFailure, canonical
from edgewise_core.values.meter import Meter
from edgewise_core.values.paths import MISSING, Path
from edgewise_reasoner.proofs.fitting import fits
from edgewise_reasoner.proofs.frames import Behaviour, Frame
from edgewise_reasoner.proofs.terms import Mode
from edgewise_reasoner.proofs.theory import Theory
from edgewise_reasoner.proofs.translating import Known, Load, Translator
from edgewise_reasoner.proofs.values import (
    FALSE,
    JSON,
    MISSING_TERM,
    TRUE,
    Term,
    every,
    is_absent,
    make,
    no,
    present,
    some,
    unknown,
)

_MOST_STEPS_PER_PART = 150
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


class Version:
    """All the runs of one program, on the input that every version shares."""

    def __init__(self, theory: Theory, program: Program, given: Term, context: RunContext) -> None:
        self.theory = theory
        self.terms = theory.terms
        self.context = context
        self.effects: dict[str, Assumed] = {}
        """By a name that the same call has in another version too."""
        self.calm: list[Term] = []
        """No effect fails, and nobody says no."""
        self.loads: list[Load] = []
        self.over_limits: list[Term] = []
        """For each node with an error edge, whether a limit of the run fails it."""
        self._seen: Counter[str] = Counter()
        self.top = Frame(self, program, given, TRUE)
        self.ending = self.top.ending

    def behaviour(
        self, frame: Frame, node: TypedNode, trees: NodeTrees, translator: Translator, runs: Term
    ) -> Behaviour:
        values = {name: translator.value(tree) for name, tree in trees.inputs.items()}
        inputs = {name: present(value) for name, value in values.items()}
        translator.load.measured += inputs.values()
        unreadable = some(map(is_absent, values.values()))
        runs, translator = every([runs, no(unreadable)]), replace(translator, names=inputs)
        if trees.outputs and trees.outcome:
            behaviour = self._meant(node, translator.value(trees.outputs), translator.value(trees.outcome))
        elif node.pure_config:
            behaviour = self._computed(node, node.pure_config, translator)
        elif isinstance(node.config, Call):
            callee = frame.program.callees[node.config.workflow_id]
            behaviour = Frame(self, callee, self.terms.record(inputs), runs, (frame, node.id)).ending
        elif node.is_effect:
            behaviour = self._effect(frame, node, inputs, runs)
        else:
            translator.load.worked_on.append(None)
            behaviour = self._container(frame, node, runs)
        if node.type.kind == "answer":
            behaviour = replace(behaviour, answer=self.terms.part(behaviour.outputs, ANSWER_FIELD))
        return replace(behaviour, fails=some([unreadable, behaviour.fails]))

    def is_over_a_limit(self, loads: list[Load]) -> Term:
        """It may be, unless the sizes of these values and the work of all the run's formulas are bounded."""
        terms, limits = self.terms, self.theory.limits
        if terms.mode is Mode.SEARCH:
            return FALSE
        self.over_limits.append(
            is_over := terms.doubt(z3.FreshBool(), "the limits on a run's values and work")
        )

        def size(value: Term | None) -> float:
            return math.inf if value is None else terms.most_bytes(value)

        def facts() -> Iterator[Term]:
            values = (value for load in loads for value in (*load.measured, *load.worked_on))
            steps = (
                _MOST_STEPS_PER_PART + 2 * size(value) for load in self.loads for value in load.worked_on
            )
            has_fuel = not any(load.worked_on for load in loads) or sum(steps) < limits.max_formula_steps
            if has_fuel and all(size(value) < limits.max_value_bytes for value in values):
                yield no(is_over)

        terms.at_the_end.append(facts)
        return is_over

    def _meant(self, node: TypedNode, outputs: Term, outcome: Term) -> Behaviour:
        terms = self.terms
        outcomes = {name: terms.equal(present(outcome), terms.literal(name)) for name in node.outcomes or ()}
        return Behaviour(present(outputs), outcomes, some(map(is_absent, (outputs, outcome))))

    def _computed(self, node: TypedNode, config: PureConfig, translator: Translator) -> Behaviour:
        """A pure node with no meaning as a tree: an unknown function of all that it reads."""
        inputs, is_binary = translator.names, translator.is_binary
        paths = list(dict.fromkeys(read.path for field, read in node.reads if field == "config"))

        def run(*values: Json) -> Json:
            if any(value is MISSING for value in values[: len(inputs)]):
                raise NodeFailure("missing_value", "An input has no value.")
            scope = Known(
                dict(zip(paths, values[len(inputs) :], strict=True)), Meter(self.theory.limits), is_binary
            )
            return config.run(dict(zip(inputs, values, strict=False)), scope).outputs

        translator.load.worked_on.append(None)
        name, arguments = (
            f"{node.settings} of {list(inputs)} {is_binary}",
            [*inputs.values(), *map(translator.read, paths)],
        )
        outputs = self.terms.call(
            f"a {node.type.name} node", arguments, run, ["context", "broken", "missing"], name
        )
        return Behaviour(present(outputs), self._one_of(node, name, arguments), is_absent(outputs))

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
        outputs, outcomes = (
            make("context", unknown(name, [call], z3.IntSort())),
            self._one_of(node, name, [call]),
        )
        fails = (
            FALSE if isinstance(node.config, Pause) else unknown(f"failure of {name}", [call], z3.BoolSort())
        )
        setbacks = node.type.setbacks
        refuses = some(outcomes.get(outcome, FALSE) for outcome in (*node.type.refusals, *setbacks))
        # One that no edge names is among the ways to fail.
        self.terms.facts += [no(outcomes[each]) for each in setbacks if not frame.flow.handles(node.id, each)]
        is_typed = fits(self.theory, node.output_schema, outputs)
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
        contract = [flow.canvas.contract.state, flow.canvas.numbers]
        name = self._named(canonical([described, sorted(map(canonical, edges)), contract]))

        def guessed(what: str, sort: Term) -> Term:
            return self.terms.doubt(unknown(f"{what} {name}", arguments, sort), "the rounds of a container")

        def value(what: str, kinds: Iterable[str]) -> Term:
            found = self.terms.unknown(f"{what} {name}", arguments, {*kinds, "missing"})
            return self.terms.doubt(found, "the rounds of a container")

        outputs = make("context", guessed("outputs of", z3.IntSort()))
        has_answer = any(step.type.kind == "answer" for step in inner)
        self.terms.facts.append(fits(self.theory, node.output_schema, outputs))
        has_effects = any(step.is_effect or isinstance(step.config, Call) for step in inner)
        behaviour = Behaviour(
            outputs,
            fails=guessed("failure of", z3.BoolSort()),
            vetoes=guessed("veto in", z3.BoolSort()) if has_effects else FALSE,
            rewrites={each: value(f"{each} after", JSON) for each in written},
            answer=value("answer of", ["string"]) if has_answer else MISSING_TERM,
        )
        self.calm += [no(behaviour.fails), no(behaviour.vetoes)]
        if has_effects:
            self.effects[name] = Assumed(node, frame, runs, self.terms.array(arguments), behaviour)
        return behaviour


def _described(program: Program, node: TypedNode) -> Json:
    callee = program.callees[node.config.workflow_id] if isinstance(node.config, Call) else None
    trees = repr(program.trees(node))  # they have the types that the contract gives to what it reads
    return [
        node.settings,
        node.node.model_dump(include=_BEHAVIOUR_FIELDS),
        trees,
        callee and list(_pinned(callee)),
    ]


def _pinned(program: Program) -> Iterator[Json]:
    yield [program.ref, [node.settings for node in program.flow.steps if node.is_effect]]
    for callee in program.callees.values():
        yield from _pinned(callee)
