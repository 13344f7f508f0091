"""One workflow as terms: which nodes run, what they see, and how it ends. This mirrors the walk's `Frame`."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Protocol

import z3

from edgewise_core.canvas import ERROR, OK
from edgewise_core.canvas.context import RunContext
from edgewise_core.language.feel.lowering import STARTED_AT
from edgewise_core.language.operators.calculations import model_changed_by
from edgewise_core.language.reducers import REPLACE, apply_write, reducer_of
from edgewise_core.language.scope import REVISION
from edgewise_core.nodes.answer import ANSWER_FIELD
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.running.compiled import NodeTrees
from edgewise_core.running.program import Program
from edgewise_core.values import schemas
from edgewise_core.values.paths import MISSING, Path
from edgewise_reasoner.proofs.applying import Operators
from edgewise_reasoner.proofs.fitting import as_declared, fits
from edgewise_reasoner.proofs.terms import Mode, Terms
from edgewise_reasoner.proofs.theory import Theory
from edgewise_reasoner.proofs.translating import Load, Translator, joined
from edgewise_reasoner.proofs.trees import trees_of
from edgewise_reasoner.proofs.values import (
    BROKEN,
    FALSE,
    JSON,
    MISSING_TERM,
    TRUE,
    Term,
    amount,
    choose,
    every,
    is_a,
    is_absent,
    make,
    no,
    present,
    some,
    unknown,
)

_OF_THE_STATE = JSON | {"missing"}


@dataclass(frozen=True, slots=True)
class Behaviour:
    """What a node does if it runs."""

    outputs: Term
    outcomes: Mapping[str, Term] = field(default_factory=lambda: {OK: TRUE})
    fails: Term = field(default_factory=lambda: FALSE)
    vetoes: Term = field(default_factory=lambda: FALSE)
    """It fails by a person's no, which nothing can catch."""
    rewrites: Mapping[str, Term] = field(default_factory=dict)
    """The fields of the state that its rounds change, with their new values."""
    cause: Term | None = None
    """Stands for why it fails."""
    answer: Term = field(default_factory=lambda: MISSING_TERM)


@dataclass(frozen=True, slots=True, kw_only=True)
class Ending(Behaviour):
    fields: dict[str, Term]
    has_bad_output: Term


@dataclass(frozen=True, slots=True)
class Ran:
    runs: Term
    succeeds: Term
    fails: Term
    behaviour: Behaviour
    writes: list[tuple[Path, Term]]

    def takes(self, outcome: str) -> Term:
        return (
            self.fails
            if outcome == ERROR
            else every([self.succeeds, self.behaviour.outcomes.get(outcome, FALSE)])
        )


class Nodes(Protocol):
    theory: Theory
    context: RunContext
    loads: list[Load]

    def behaviour(
        self, frame: "Frame", node: TypedNode, trees: NodeTrees, translator: Translator, runs: Term
    ) -> Behaviour: ...

    def is_over_a_limit(self, loads: list[Load]) -> Term: ...


def with_defaults(terms: Terms, program: Program, given: Term) -> Term:
    if not (defaults := schemas.defaults(program.flow.input_schema)):
        return given
    parts = {name: terms.part(given, name) for name in defaults}
    filled = {
        name: choose(is_a(part, "missing"), terms.literal(defaults[name]), part)
        for name, part in parts.items()
    }
    return terms.extended(f"with defaults {defaults}", given, filled)


class Frame:
    def __init__(
        self,
        nodes: Nodes,
        program: Program,
        given: Term,
        starts: Term,
        caller: "tuple[Frame, str] | None" = None,
    ) -> None:
        self.program = program
        self.caller = caller
        """The frame and the node that call this one."""
        self.flow = flow = program.flow
        self.steps: dict[str, Ran] = {}
        self.fatal: dict[str, Term] = {}
        """By node, whether it fails the workflow."""
        self._vetoes: list[Term] = []
        self._nodes = nodes
        self._theory = nodes.theory
        self._terms = terms = nodes.theory.terms
        self._is_binary = program.is_binary(REVISION)
        self._inputs = with_defaults(terms, program, given)
        self._context_keys: dict[tuple[str | None, str], Term] = {}
        self.accepts = fits(nodes.theory, flow.canvas.contract.input, self._inputs)
        halted: dict[str, Term] = {}
        for node in (node for node in flow.steps_in[None] if node.id in flow.reachable):
            edges = flow.live_incoming[node.id]
            halted[node.id] = some(some([halted[edge.source], self.fatal[edge.source]]) for edge in edges)
            taken = [
                some(source.takes(o) for o in (*source.behaviour.outcomes, ERROR) if flow.takes(edge, o))
                for edge in edges
                for source in [self.steps[edge.source]]
            ]
            if node.id in flow.entries[None]:
                runs = every([starts, self.accepts])
            else:
                joins = every([*taken, z3.BoolVal(len(edges) == len(flow.incoming[node.id]))])
                runs = every([no(halted[node.id]), joins if node.node.join == "all" else some(taken)])
            self._add(node, runs)
        self.ending = self._ending()

    def translator(self, reader: str | None) -> Translator:
        self._terms.node_id = reader
        self._nodes.loads.append(load := Load())
        return Translator(self._theory, self._is_binary, partial(self.read, reader=reader), load=load)

    def _add(self, node: TypedNode, runs: Term) -> None:
        trees, loads_before = trees_of(self.program, node), len(self._nodes.loads)
        behaviour = self._nodes.behaviour(self, node, trees, self.translator(node.id), runs)
        refusals = [taken for name, taken in behaviour.outcomes.items() if self.flow.is_veto(node.id, name)]
        vetoes, fails = (
            every([runs, some([behaviour.vetoes, every([no(behaviour.fails), some(refusals)])])]),
            [behaviour.fails],
        )
        self._vetoes.append(vetoes)
        self.steps[node.id] = Ran(runs, TRUE, FALSE, behaviour, [])  # its writes may read its outputs
        read = partial(self.read, reader=node.id, rewrites=behaviour.rewrites)
        translator = replace(self.translator(node.id), read=read)
        values = [(target, translator.value(tree)) for target, tree in trees.writes]
        writes = [(target, present(value)) for target, value in values]
        for name in dict.fromkeys(target.head for target, _ in writes):
            after = self._written(name, read(Path("state", (name,))), writes)
            fails += [is_absent(after), no(self._fits_state(name, after))]
            translator.load.measured.append(after)
        if self.flow.handles(node.id, ERROR):  # otherwise a limit only ends the run early
            fails.append(self._nodes.is_over_a_limit(self._nodes.loads[loads_before:]))
        failing = some([*fails, *(is_absent(value) for _, value in values)])
        goes_on = every([runs, no(vetoes)])
        ran = Ran(runs, every([goes_on, no(failing)]), every([goes_on, failing]), behaviour, writes)
        self.steps[node.id] = ran
        self.fatal[node.id] = some([vetoes, FALSE if self.flow.handles(node.id, ERROR) else ran.fails])

    def read(self, path: Path, reader: str | None, rewrites: Mapping[str, Term] | None = None) -> Term:
        if path.root == "input":
            schema = self.flow.input_schema
            for part in path.parts:
                schema = (
                    schemas.property_schema(schema, part) if isinstance(part, str) else schemas.items(schema)
                )
            return as_declared(
                self._theory, schema, self._terms.part(self._inputs, *path.parts), self.accepts
            )
        if path.root == "state":
            whole = (
                rewrites[path.head] if rewrites and path.head in rewrites else self._state(path.head, reader)
            )
            return choose(is_a(whole, "broken"), BROKEN, self._terms.part(whole, *path.parts[1:]))
        if path.root == "context":
            return self._terms.part(self._context(path.head, reader), *path.parts[1:])
        if (ran := self.steps.get(path.head)) is None:
            return MISSING_TERM
        found = self._terms.part(ran.behaviour.outputs, *path.parts[1:])
        if reader and self.flow.certainty.ancestors(reader) & self.flow.graph.bit(path.head):
            return found
        # Only an effect's failure is known to be the same in another version.
        cause = ran.behaviour.cause if not ran.writes and ran.behaviour.cause is not None else z3.FreshInt()
        error = self._terms.record(
            {name: make("string", unknown(name, [cause], z3.IntSort())) for name in ("code", "message")}
        )
        failed = self._terms.part(self._terms.record({ERROR: error}), *path.parts[1:])
        return choose(ran.succeeds, found, choose(ran.fails, failed, MISSING_TERM))

    def _context(self, key: str, reader: str | None) -> Term:
        known: Mapping[str, object] = self._nodes.context
        if key in self.program.ref._fields:
            return self._terms.literal(self.program.ref.as_context()[key])
        if key in known and self._terms.mode is Mode.SEARCH:
            return self._terms.literal(known[key])
        if (reader, key) not in self._context_keys:
            arguments = [] if key in known else [z3.FreshInt()]
            value = self._terms.unknown(f"context {key}", arguments, ["string", "null"])
            if key == STARTED_AT.head:
                self._terms.facts.append(self._theory.times.is_instant_of_a_run(value))
                self._theory.times.clock = value
            else:
                self._terms.doubt(value, f"context.{key}")
            self._context_keys[reader, key] = value
        return self._context_keys[reader, key]

    def _state(self, name: str, reader: str | None) -> Term:
        """After the writes of the reader's ancestors, in the fixed order."""
        value, graph = self._terms.literal(self.program.state_default(name)), self.flow.graph
        if (
            not self.caller
            and name in self.program.conversation_fields
            and self._terms.mode is not Mode.SEARCH
        ):
            remembered = self._terms.unknown(f"remembered {name}", [value], _OF_THE_STATE)
            value = self._terms.doubt(remembered, f"what the conversation remembers of {name}")
        earlier, is_concurrent = 0, False
        for writer, ran in self.steps.items():
            is_seen = reader is None or graph.ancestors[reader] & graph.bit(writer)
            if is_seen and (name in ran.behaviour.rewrites or any(t.head == name for t, _ in ran.writes)):
                is_beside = bool(earlier & ~graph.ancestors[writer])
                held = ran.behaviour.rewrites.get(name, value)
                if is_beside and name in ran.behaviour.rewrites:  # its rounds did not see the others
                    held = self._terms.unknown("merged rounds", [value, held], _OF_THE_STATE | {"broken"})
                after = choose(is_a(value, "broken"), value, self._written(name, held, ran.writes))
                value = choose(ran.succeeds, after, value)
                earlier, is_concurrent = earlier | graph.bit(writer), is_concurrent or is_beside
        # Concurrent writes are put together only when they are read, and may not go together.
        is_sound = some([is_a(value, "missing"), self._fits_state(name, value)]) if is_concurrent else TRUE
        return choose(is_sound, value, BROKEN)

    def _fits_state(self, name: str, value: Term) -> Term:
        written = self.flow.canvas.contract.state
        schema = schemas.properties(written).get(name, self.program.state_fields[name])
        return fits(self._theory, schema, value, root=written)

    def _written(self, name: str, held: Term, writes: list[tuple[Path, Term]]) -> Term:
        reducer = reducer_of(self.program.state_fields[name])
        for target, new in (write for write in writes if write[0].head == name):
            if reducer == REPLACE and not target.parts[1:]:
                held = new
                continue
            held = self._reduced(reducer, target, held, new)
        return held

    def _reduced(self, reducer: str, target: Path, held: Term, new: Term) -> Term:
        def general() -> Term:
            apply = partial(_apply, target=target, reducer=reducer, is_binary=self._is_binary)
            detail = f"{target.parts[1:]} {self._is_binary}"
            return self._terms.call(f"the reducer {reducer}", [held, new], apply, JSON | {"broken"}, detail)

        are_numbers = every(is_a(value, "number") for value in (held, new))
        if reducer not in ("add", "max") or target.parts[1:] or are_numbers.eq(FALSE):
            return general()
        if reducer == "max":
            found = choose(amount(new) > amount(held), new, held)
        else:
            found = Operators(self._theory, self._is_binary).by_model(
                lambda logic: model_changed_by(logic, "+", held, new, is_binary=self._is_binary)
            )
        found = choose(is_a(held, "missing", "null"), new, found)
        is_modelled = every([is_a(held, "number", "missing", "null"), is_a(new, "number")])
        return found if is_modelled.eq(TRUE) else choose(is_modelled, found, general())

    def _ending(self) -> Ending:
        terms, contract = self._terms, self.flow.canvas.contract
        output: dict[str, Term] = {}
        outcomes = {OK: TRUE}
        for node_id, ran in self.steps.items():
            if (node := self.flow.nodes[node_id]).type.kind == "end":
                for name in node.node.inputs:
                    output[name] = choose(
                        ran.succeeds, terms.part(ran.behaviour.outputs, name), output.get(name, MISSING_TERM)
                    )
                outcomes = {
                    name: choose(
                        ran.succeeds, ran.behaviour.outcomes.get(name, FALSE), outcomes.get(name, FALSE)
                    )
                    for name in {**outcomes, **ran.behaviour.outcomes}
                }
        if self.program.has_answers:
            said = [choose(ran.succeeds, ran.behaviour.answer, MISSING_TERM) for ran in self.steps.values()]
            said = [text for text in said if not text.eq(MISSING_TERM)]
            has_spoken = some(is_a(text, "string") for text in said)
            output[ANSWER_FIELD] = choose(
                has_spoken, joined(terms, said), output.get(ANSWER_FIELD, MISSING_TERM)
            )
        translator = self.translator(None)
        bound = {name: translator.value(tree) for name, tree in self.program.binding_trees.items()}
        fields = output | {name: present(value) for name, value in bound.items()}
        translator.load.measured.append(whole := terms.record(fields))
        is_bad = some([*map(is_absent, bound.values()), no(fits(self._theory, contract.output, whole))])
        fails = some([no(self.accepts), *self.fatal.values(), is_bad])
        return Ending(whole, outcomes, fails, some(self._vetoes), fields=fields, has_bad_output=is_bad)


def _apply(held: object, new: object, target: Path, reducer: str, *, is_binary: bool) -> object:
    return apply_write(held, target.parts[1:], None if new is MISSING else new, reducer, is_binary=is_binary)
