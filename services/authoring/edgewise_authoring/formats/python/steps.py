"""One node as statements: what it does, what it writes, and how it ends."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import takewhile

from edgewise_authoring.formats.python import actions
from edgewise_authoring.formats.python.expressions import Reading
from edgewise_authoring.formats.python.protocol import has_outcomes, is_delegated
from edgewise_authoring.formats.python.rounds import Rounds, Surroundings
from edgewise_authoring.formats.python.signature import Signature
from edgewise_authoring.formats.python.source import CannotExport, call, dictionary, literal, suite
from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.sources import Reader
from edgewise_core.canvas import ERROR, OK
from edgewise_core.nodes.answer import ANSWER_FIELD, Answer
from edgewise_core.nodes.calculation import Calculation
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.nodes.condition import Choice
from edgewise_core.nodes.data.aggregator import Aggregation
from edgewise_core.nodes.data.assignment import Assignments
from edgewise_core.nodes.data.lists import ListOperation
from edgewise_core.nodes.end import End
from edgewise_core.nodes.markers import Marker
from edgewise_core.nodes.sub_workflow import Call
from edgewise_core.nodes.trigger import Trigger


def if_chain(cases: list[tuple[str, list[str]]], otherwise: list[str]) -> list[str]:
    """An `else` that holds nothing but another chain continues this one."""
    lines = [
        line
        for i, (test, body) in enumerate(cases)
        for line in suite(f"{'elif' if i else 'if'} {test}", body)
    ]
    notes = list(takewhile(lambda line: line.startswith("#"), otherwise))
    first, *rest = otherwise[len(notes) :] or [""]
    if first.startswith("if ") and all(line.startswith((" ", "#", "elif ", "else:")) for line in rest):
        return [*lines, *notes, f"el{first}", *rest]
    return lines + (suite("else", otherwise) if otherwise else [])


@dataclass(slots=True)
class Step:
    flow: Flow
    node: TypedNode
    reading: Reading
    around: Surroundings
    outcome: str | None
    """The variable for its outcome, if the route depends on that."""
    _afterwards: list[str] = field(default_factory=list)
    """What counts only once the node has succeeded, and cannot fail."""

    @property
    def _outputs(self) -> str:
        return self.reading.variables.outputs_of(self.node)

    def lines(self, action: list[str], rounds: Rounds | None = None) -> list[str]:
        variables = self.reading.variables
        variables.note_set(self.node.id)
        if rounds and rounds.answers:
            self._afterwards.append(f"{self.around.answers} += {rounds.answers}")
        lines = [*action, *self._writes(rounds), *self._afterwards]
        if not self.flow.handles(self.node.id, ERROR):
            return lines
        failed = [f'{self._outputs} = {{"error": failure.details}}'] if variables.is_read(self.node) else []
        failed += [f'{self.outcome} = "{ERROR}"'] if self.outcome else []
        return suite("try", lines) + suite(
            f"except Failure{' as failure' * variables.is_read(self.node)}", failed
        )

    def ends_with(self, outcome: str) -> list[str]:
        return [f"{self.outcome} = {literal(outcome)}"] if self.outcome else []

    def action(self, callees: Mapping[str, Signature]) -> list[str]:
        node, config = self.node, self.node.config
        if isinstance(config, Call):
            callee = callees[config.workflow_id]
            return self._called(
                callee.call_with(actions.inputs_of(node, self.reading)), gives_outcome=callee.has_outcomes
            )
        if is_delegated(node):
            inputs = dictionary(actions.inputs_of(node, self.reading).items())
            settings = literal(config.model_dump(mode="json"))
            method = f"effects.{self.reading.variables.methods[node.type.name]}"
            return self._called(
                call(method, literal(node.id), settings, inputs), gives_outcome=has_outcomes(node)
            )
        if isinstance(config, Choice):
            cases = [
                (self.reading.condition(each.when), self.ends_with(each.outcome)) for each in config.branches
            ]
            return if_chain(cases, self.ends_with(config.otherwise)) + self._gives("{}")
        return self._computed() + self.ends_with((node.outcomes or (OK,))[0])

    def _computed(self) -> list[str]:  # noqa: PLR0911 - one for each type
        node, reading = self.node, self.reading
        match config := node.config:
            case Calculation():
                return self._result(actions.calculation(node, config, reading))
            case Aggregation():
                return self._result(actions.aggregation(node, config, reading))
            case Assignments():
                return list(actions.assignments(node, config, reading))
            case ListOperation():
                return list(actions.list_operation(node, config, reading))
            case Answer():
                code, kind, _ = reading.operand(node.node.inputs["text"])
                text = code if kind == "string" else call("as_text", code)
                return self._adds(f"{self.around.answers}.append({{}})", text, ANSWER_FIELD)
            case End():
                before, outputs = actions.ending(node, config, reading)
                lines = before + self._adds("output.update({})", outputs)
                self._afterwards += [f"outcome = {literal(config.outcome)}"] * (
                    self.flow.canvas.contract.outcomes != [OK]
                )
                return lines
            case Trigger():
                return self._gives(
                    dictionary((name, call("effects.context", literal(name))) for name in node.ports.outputs)
                )
            case Marker():
                self._afterwards += [f"{self.around.stop} = True"] if node.type.kind == "exit" else []
                return self._gives("{}")
        raise CannotExport(f"The type {node.type.name} has no form in Python yet")

    def _gives(self, outputs: str) -> list[str]:
        return [f"{self._outputs} = {outputs}"] if self.reading.variables.is_read(self.node) else []

    def _result(self, code: str) -> list[str]:
        is_bare = self.reading.variables.is_bare(self.node)
        return [f"{self._outputs} = {code if is_bare else dictionary([('result', code)])}"]

    def _adds(self, statement: str, code: str, output: str | None = None) -> list[str]:
        """To the run's answer or output."""
        if not (self.reading.variables.is_read(self.node) or self.node.writes):
            return [statement.format(code)]
        self._afterwards.append(
            statement.format(f"{self._outputs}[{literal(output)}]" if output else self._outputs)
        )
        return [f"{self._outputs} = {dictionary([(output, code)]) if output else code}"]

    def _called(self, code: str, *, gives_outcome: bool) -> list[str]:
        node, variables = self.node, self.reading.variables
        if not gives_outcome:
            return (self._gives(code) or [code]) + self.ends_with(OK)
        outcome = variables.of(node.id, "outcome")
        if is_delegated(node) and node.outcomes:  # an outcome that is misspelt must not pass for an approval
            code = call("one_of", code, *map(literal, node.outcomes))
        lines = [f"{self._outputs}, {outcome} = {code}"]
        for refusal in node.type.refusals:
            if refusal in (node.outcomes or ()) and not self.flow.handles(node.id, refusal):
                lines += suite(f"if {outcome} == {literal(refusal)}", [f"raise Veto({outcome})"])
        return lines

    def _writes(self, rounds: Rounds | None) -> list[str]:
        node, states = self.node, rounds and rounds.states
        reading, lines = replace(self.reading, reader=Reader(node.id, "finished")), []
        if states and node.writes:
            reading = replace(reading, state=reading.variables.of(node.id, "merged"))
            lines.append(f"{reading.state} = {states}.merged()")
        writes = [f"*{states}.writes"] if states else []
        writes += [f"({literal(list(path.parts))}, {reading.value(value)})" for _, path, value in node.writes]
        return lines + ([call(f"{self.reading.state}.write", literal(node.id), *writes)] if writes else [])
