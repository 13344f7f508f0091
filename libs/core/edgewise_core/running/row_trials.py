"""Takes a row of a data set through two versions. Code is run; other results come from the row's columns."""

from collections import Counter, defaultdict, deque
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from edgewise_core.analysis.flow import Flow
from edgewise_core.canvas import ERROR, OK
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.nodes.containers import Iteration
from edgewise_core.nodes.data.code import CODE
from edgewise_core.nodes.declaration import Finished
from edgewise_core.nodes.sub_workflow import Call
from edgewise_core.running.backtest import REFUSED, Verdict
from edgewise_core.running.behaviour import Result, Trace, call_of, ended_alike
from edgewise_core.running.program import Program
from edgewise_core.running.results import Effect, Ending, Failed, RuleKey, StepKey
from edgewise_core.running.setup import Setup
from edgewise_core.running.stand_ins import without_secrets
from edgewise_core.running.walk import Walk
from edgewise_core.values import JsonObject, schemas
from edgewise_core.values.paths import Part, Path
from edgewise_core.values.schemas import Checker, summarise

OUTCOME = "outcome"


class Supplied(NamedTuple):
    """What a row says of one effect."""

    values: JsonObject
    """Its outputs, and its `outcome`."""
    places: Sequence[tuple[str, ...]]
    """Where in those a cell is."""


@dataclass(slots=True)
class Tried:
    """What one version made of a row."""

    result: Result | None = None
    """None if that cannot be told."""
    reason: str | None = None
    """Why it did not succeed."""
    ending: Ending | None = None
    stopped_at: StepKey | None = None
    calls: Counter[str] = field(default_factory=Counter)
    answered: dict[str, str] = field(default_factory=dict)
    """By node, the call that the row's columns answered."""
    assumed: set[str] = field(default_factory=set)

    @property
    def fired(self) -> Mapping[RuleKey, int]:
        return self.ending.fired if self.ending else {}


class RowVerdict(NamedTuple):
    verdict: Verdict
    old: Tried
    new: Tried

    @property
    def assumed(self) -> list[str]:
        """What the verdict rests on that the row does not say."""
        if self.verdict.name == "undetermined":
            return []
        unlike = (
            f"{node_id} gives both versions the same result, though they ask differently."
            for node_id, call in self.new.answered.items()
            if self.old.answered.get(node_id, call) != call
        )
        return sorted({*self.old.assumed, *self.new.assumed, *unlike})


class _Unknown(Exception):
    """The row does not say what an effect gives."""


class RowTrials:
    def __init__(self, old: Program, new: Program) -> None:
        self._old, self._new = old, new
        contracts = {each: schemas.inline_refs(each.flow.canvas.contract.input or {}) for each in (old, new)}
        self._known = {
            program: set(schemas.property_names(contract))
            for program, contract in contracts.items()
            if not schemas.takes_any_field(contract)
        }
        """A version that names all its inputs is not given those of the other."""
        self._reads: dict[Flow, dict[str, set[tuple[Part, ...]]]] = {}
        self._checkers: dict[tuple[Flow, str, tuple[str, ...]], Checker] = {}

    def judge(
        self, inputs: JsonObject, supplied: Mapping[str, Supplied], setup: Setup
    ) -> Generator[Effect, Finished | Failed, RowVerdict]:
        """Yields each code node that has to be run, and is sent what it gives."""
        ran: dict[str, Finished | Failed] = {}

        def attempt(
            program: Program, trace: Trace | None = None
        ) -> Generator[Effect, Finished | Failed, Tried]:
            return self._attempt(program, inputs, supplied, setup, ran, trace)

        new = yield from attempt(self._new)
        old = new if self._old is self._new else (yield from attempt(self._old))
        if not (old.result and new.result) or old.result == new.result == REFUSED:
            return RowVerdict(Verdict("undetermined", step=new.stopped_at or old.stopped_at), old, new)
        if not (old.ending and new.ending):
            return RowVerdict(Verdict("changed", new.result, fired=new.fired), old, new)
        if old is new or (ended_alike(old.ending, new.ending) and old.calls == new.calls):
            return RowVerdict(Verdict("unchanged", new.result, fired=new.fired), old, new)
        # A trace costs more than a walk, and only a row that has changed needs one.
        yield from attempt(self._old, before := Trace())
        yield from attempt(self._new, after := Trace())
        return RowVerdict(Verdict("changed", new.result, after.first_difference(before), new.fired), old, new)

    def _attempt(
        self,
        program: Program,
        inputs: JsonObject,
        supplied: Mapping[str, Supplied],
        setup: Setup,
        ran: dict[str, Finished | Failed],
        trace: Trace | None,
    ) -> Generator[Effect, Finished | Failed, Tried]:
        if (known := self._known.get(program)) is not None:
            inputs = {name: value for name, value in inputs.items() if name in known}
        if violations := program.input_violations(inputs):
            return Tried(REFUSED, f"The inputs break the contract: {summarise(violations)}.")
        walk, calls = Walk(program, inputs, setup, trace), Counter[str]()
        answered: dict[str, str] = {}
        assumed: set[str] = set()
        due = deque(walk.advance())
        while not walk.ending:
            if (effect := due.popleft()).key not in walk.pending:
                continue
            node, call = effect.node, call_of(effect.node, effect.inputs)
            given = supplied.get(node.id)
            if node.type is CODE and not given and without_secrets(effect).inputs == effect.inputs:
                result = ran[call] = ran.get(call) or (yield effect)
            else:
                if given and answered.setdefault(node.id, call) != call:
                    reason = f"{node.title} is asked several things, and the row has one result for it."
                    return Tried(reason=reason, stopped_at=effect.key)
                try:
                    result = self._result(program, effect, given or Supplied({}, ()), assumed)
                except _Unknown as unknown:
                    return Tried(reason=str(unknown), stopped_at=effect.key)
                calls.update([call] * (node.type is not CODE))
            walk.settle(effect.key, result)
            due += walk.advance()
        failure = walk.ending.result.message if isinstance(walk.ending.result, Failed) else None
        return Tried(
            Result.of(walk.ending), failure, walk.ending, calls=calls, answered=answered, assumed=assumed
        )

    def _result(
        self, program: Program, effect: Effect, given: Supplied, assumed: set[str]
    ) -> Finished | Failed:
        """The row must have whatever the workflow decides by. What else it leaves open goes in `assumed`."""
        node, outputs = effect.node, dict(given.values)
        outcomes = node.outcomes or (OK,)
        outcome = None if has_outcome_port(node) else outputs.pop(OUTCOME, None)
        if outcome == ERROR:
            return Failed("stand_in_failure", f"The row says that {node.title} failed.")
        is_decisive = outcomes[1:] or (not given.values and _handles_failure(program, effect.key))
        if outcome not in outcomes and (outcome is not None or is_decisive):
            raise _Unknown(f"It needs nodes.{node.id}.outcome to be one of: {', '.join((*outcomes, ERROR))}.")
        places = [(name,) for name in outputs] if () in given.places else given.places
        places = [place for place in places if place[0] in outputs]
        if effect.flow not in self._reads:
            self._reads[effect.flow] = _outputs_read(effect.flow)
        for read in sorted(self._reads[effect.flow].get(node.id, ()), key=str):
            if not any(place[: len(read)] == read[: len(place)] for place in places):
                raise _Unknown(f"It needs a value for {Path('nodes', (node.id, *read))}.")
            if not any(place == read[: len(place)] for place in places):
                assumed.add(f"{Path('nodes', (node.id, *read))} has no more fields than the row gives.")
        self._check_types(effect, outputs, places)
        if not given.values:
            assumed.add(f"{node.id} succeeds.")
        return Finished(outputs, outcome or outcomes[0])

    def _check_types(self, effect: Effect, outputs: JsonObject, places: Sequence[tuple[str, ...]]) -> None:
        node = effect.node
        for place in places:
            if (key := (effect.flow, node.id, place)) not in self._checkers:
                declared = schemas.look_up(schemas.inline_refs(node.output_schema), place)
                self._checkers[key] = _checker(declared.schema if declared else {})
            value = outputs
            for part in place:
                value = value[part]
            if violations := self._checkers[key].violations(value):
                raise _Unknown(f"{Path('nodes', (node.id, *place))} does not fit: {summarise(violations)}.")


def _handles_failure(program: Program, key: StepKey) -> bool:
    """Whether the run would go on another way if this step failed."""
    for node_id in (*key.calls, key.node_id):
        flow = program.flow
        for each in (node_id, *flow.containers_around(node_id)):
            config = flow.nodes[each].config
            if flow.handles(each, ERROR) or (isinstance(config, Iteration) and config.on_error != "fail"):
                return True
        if isinstance(config := flow.nodes[node_id].config, Call):
            program = program.callees[config.workflow_id]
    return False


def has_outcome_port(node: TypedNode) -> bool:
    return OUTCOME in node.ports.outputs


def _checker(schema: JsonObject) -> Checker:
    try:
        return Checker(schema)
    except schemas.SchemaError:  # it refers to a part outside itself
        return Checker({})


def _outputs_read(flow: Flow) -> dict[str, set[tuple[Part, ...]]]:
    def paths() -> Iterator[Path]:
        yield from (read.path for step in flow.steps if step.id in flow.reachable for _, read in step.reads)
        for binding in flow.canvas.contract.output_bindings.values():
            yield from (read.path for read in binding.reads())

    found: dict[str, set[tuple[Part, ...]]] = defaultdict(set)
    for path in paths():
        if path.root == "nodes" and path.parts[1:2] != (ERROR,):
            found[path.head].add(path.parts[1:])
    return found
