"""One workflow as terms: which nodes run, what they see, and how it ends. This mirrors the walk's `Frame`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol

import z3

from edgewise_core.canvas import ERROR, OK
from edgewise_core.canvas.context import RunContext
from edgewise_core.language.reducers import REPLACE, apply_write, reducer_of
from edgewise_core.nodes.answer import ANSWER_FIELD
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.running.program import Program
from edgewise_core.values import schemas
from edgewise_core.values.paths import MISSING, Path
from edgewise_reasoner.proofs.arithmetic import Sums
from edgewise_reasoner.proofs.evaluating import evaluate, joined
from edgewise_reasoner.proofs.fitting import fits
from edgewise_reasoner.proofs.terms import (
    FALSE,
    TRUE,
    J,
    Mode,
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
    answer: Term = field(default_factory=lambda: J.missing)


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
    terms: Terms
    context: RunContext

    def behaviour(self, frame: "Frame", node: TypedNode, runs: Term) -> Behaviour: ...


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
        self._terms = terms = nodes.terms
        self._inputs = with_defaults(terms, program, given)
        self._context_keys: dict[tuple[str | None, str], Term] = {}
        self.accepts = fits(terms, flow.canvas.contract.input, self._inputs)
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

    def _add(self, node: TypedNode, runs: Term) -> None:
        behaviour = self._nodes.behaviour(self, node, runs)
        refusals = [taken for name, taken in behaviour.outcomes.items() if self.flow.is_veto(node.id, name)]
        vetoes, fails = (
            every([runs, some([behaviour.vetoes, every([no(behaviour.fails), some(refusals)])])]),
            [behaviour.fails],
        )
        self._vetoes.append(vetoes)
        self.steps[node.id] = Ran(runs, TRUE, FALSE, behaviour, [])  # its writes may read its outputs
        read = partial(self.read, reader=node.id, rewrites=behaviour.rewrites)
        writes = [(target, evaluate(self._terms, expression, read)) for _, target, expression in node.writes]
        for name in dict.fromkeys(target.head for target, _ in writes):
            after = self._written(name, read(Path("state", (name,))), writes)
            fails += [is_absent(after), no(self._fits_state(name, after))]
        failing = some([*fails, *(is_absent(value) for _, value in writes)])
        goes_on = every([runs, no(vetoes)])
        ran = Ran(runs, every([goes_on, no(failing)]), every([goes_on, failing]), behaviour, writes)
        self.steps[node.id] = ran
        self.fatal[node.id] = some([vetoes, FALSE if self.flow.handles(node.id, ERROR) else ran.fails])

    def read(self, path: Path, reader: str | None, rewrites: Mapping[str, Term] | None = None) -> Term:
        if path.root == "input":
            return self._terms.part(self._inputs, *path.parts)
        if path.root == "state":
            whole = (
                rewrites[path.head] if rewrites and path.head in rewrites else self._state(path.head, reader)
            )
            return choose(is_a(whole, "broken"), J.broken, self._terms.part(whole, *path.parts[1:]))
        if path.root == "context":
            return self._terms.part(self._context(path.head, reader), *path.parts[1:])
        if (ran := self.steps.get(path.head)) is None:
            return J.missing
        found = self._terms.part(ran.behaviour.outputs, *path.parts[1:])
        if reader and self.flow.certainty.ancestors(reader) & self.flow.graph.bit(path.head):
            return found
        # Only an effect's failure is known to be the same in another version.
        cause = ran.behaviour.cause if not ran.writes and ran.behaviour.cause is not None else z3.FreshInt()
        error = self._terms.record(
            {name: J.string(unknown(name, [cause], z3.IntSort())) for name in ("code", "message")}
        )
        failed = self._terms.part(self._terms.record({ERROR: error}), *path.parts[1:])
        return choose(ran.succeeds, found, choose(ran.fails, failed, J.missing))

    def _context(self, key: str, reader: str | None) -> Term:
        known: Mapping[str, object] = self._nodes.context
        if key in self.program.ref._fields:
            return self._terms.literal(getattr(self.program.ref, key))
        if key in known and self._terms.mode is Mode.SEARCH:
            return self._terms.literal(known[key])
        value = unknown(f"context {key}", []) if key in known else z3.FreshConst(J)
        self._terms.facts.append(is_a(value, "string", "null"))
        return self._context_keys.setdefault((reader, key), value)

    def _state(self, name: str, reader: str | None) -> Term:
        """After the writes of the reader's ancestors, in the fixed order."""
        value, graph = self._terms.literal(self.program.state_default(name)), self.flow.graph
        if (
            not self.caller
            and name in self.program.conversation_fields
            and self._terms.mode is not Mode.SEARCH
        ):
            value = unknown(f"remembered {name}", [value])
        earlier, is_concurrent = 0, False
        for writer, ran in self.steps.items():
            is_seen = reader is None or graph.ancestors[reader] & graph.bit(writer)
            if is_seen and (name in ran.behaviour.rewrites or any(t.head == name for t, _ in ran.writes)):
                is_beside = bool(earlier & ~graph.ancestors[writer])
                held = ran.behaviour.rewrites.get(name, value)
                if is_beside and name in ran.behaviour.rewrites:  # its rounds did not see the others
                    held = unknown("merged rounds", [value, held])
                after = choose(is_a(value, "broken"), value, self._written(name, held, ran.writes))
                value = choose(ran.succeeds, after, value)
                earlier, is_concurrent = earlier | graph.bit(writer), is_concurrent or is_beside
        # Concurrent writes are put together only when they are read, and may not go together.
        is_sound = some([is_a(value, "missing"), self._fits_state(name, value)]) if is_concurrent else TRUE
        return choose(is_sound, value, J.broken)

    def _fits_state(self, name: str, value: Term) -> Term:
        written = self.flow.canvas.contract.state
        schema = schemas.properties(written).get(name, self.program.state_fields[name])
        return fits(self._terms, schema, value, root=written)

    def _written(self, name: str, held: Term, writes: list[tuple[Path, Term]]) -> Term:
        reducer = reducer_of(self.program.state_fields[name])
        for target, new in (write for write in writes if write[0].head == name):
            if reducer == REPLACE and not target.parts[1:]:
                held = new
                continue
            apply = partial(_apply, target=target, reducer=reducer)
            general = self._terms.call(f"write {reducer} {target.parts[1:]}", [held, new], apply)
            held = choose(
                self._are_numbers(reducer, target, held, new), self._combined(reducer, held, new), general
            )
        return held

    def _are_numbers(self, reducer: str, target: Path, *values: Term) -> Term:
        is_modelled = reducer in ("add", "max") and not target.parts[1:]
        return every(is_a(value, "number") for value in values) if is_modelled else FALSE

    def _combined(self, reducer: str, held: Term, new: Term) -> Term:
        if reducer != "add":
            return choose(J.amount(new) > J.amount(held), new, held)
        is_float, total = z3.Or(J.is_float(held), J.is_float(new)), J.amount(held) + J.amount(new)
        return J.number(z3.If(is_float, Sums(self._terms).rounded(total), total), is_float)

    def _ending(self) -> Ending:
        terms, contract = self._terms, self.flow.canvas.contract
        output: dict[str, Term] = {}
        outcomes = {OK: TRUE}
        for node_id, ran in self.steps.items():
            if (node := self.flow.nodes[node_id]).type.kind == "end":
                for name in node.node.inputs:
                    output[name] = choose(
                        ran.succeeds, terms.part(ran.behaviour.outputs, name), output.get(name, J.missing)
                    )
                outcomes = {
                    name: choose(
                        ran.succeeds, ran.behaviour.outcomes.get(name, FALSE), outcomes.get(name, FALSE)
                    )
                    for name in {**outcomes, **ran.behaviour.outcomes}
                }
        if self.program.has_answers:
            said = [choose(ran.succeeds, ran.behaviour.answer, J.missing) for ran in self.steps.values()]
            said = [text for text in said if not text.eq(J.missing)]
            has_spoken = some(is_a(text, "string") for text in said)
            output[ANSWER_FIELD] = choose(
                has_spoken, joined(terms, said), output.get(ANSWER_FIELD, J.missing)
            )
        bound = {
            name: evaluate(terms, expression, partial(self.read, reader=None))
            for name, expression in contract.output_bindings.items()
        }
        whole = terms.record(output | bound)
        is_bad = some([*map(is_absent, bound.values()), no(fits(terms, contract.output, whole))])
        fails = some([no(self.accepts), *self.fatal.values(), is_bad])
        return Ending(
            whole, outcomes, fails, some(self._vetoes), fields=output | bound, has_bad_output=is_bad
        )


def _apply(held: object, new: object, target: Path, reducer: str) -> object:
    return apply_write(held, target.parts[1:], None if new is MISSING else new, reducer)
