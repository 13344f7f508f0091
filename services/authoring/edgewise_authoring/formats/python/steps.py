"""One node as statements: what it does, what it writes, and how it ends."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import takewhile

from edgewise_authoring.formats.python.expressions import Reading
from edgewise_authoring.formats.python.meanings import Prepared, branches_of, prepared
from edgewise_authoring.formats.python.protocol import has_outcomes, is_delegated
from edgewise_authoring.formats.python.rounds import Rounds, Surroundings
from edgewise_authoring.formats.python.signature import Signature
from edgewise_authoring.formats.python.source import call, dictionary, literal, suite
from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.sources import Reader
from edgewise_core.canvas import ERROR, OK
from edgewise_core.language import tree as t
from edgewise_core.nodes.answer import ANSWER_FIELD
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.nodes.sub_workflow import Call
from edgewise_core.values.wire import as_plain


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
        failed = (
            [f'{self._outputs} = {{"error": details_of(failure)}}'] if variables.is_read(self.node) else []
        )
        failed += [f'{self.outcome} = "{ERROR}"'] if self.outcome else []
        return suite("try", lines) + suite(
            f"except Failure{' as failure' * variables.is_read(self.node)}", failed
        )

    def ends_with(self, outcome: str) -> list[str]:
        return [f"{self.outcome} = {literal(outcome)}"] if self.outcome else []

    def action(self, callees: Mapping[str, Signature]) -> list[str]:
        node, config, reading = self.node, self.node.config, self.reading
        if meaning := prepared(node, reading):
            return [*meaning.before, *self.gives(meaning), *self._chooses(meaning)]
        inputs = {name: reading.value(tree) for name, tree in reading.variables.trees[node.id].inputs.items()}
        if isinstance(config, Call):
            callee = callees[config.workflow_id]
            code = callee.call_with(f"{callee.name}.all_digits", inputs)
            return self._called(code, gives_outcome=callee.has_outcomes)
        method = f"effects.{reading.variables.methods[node.type.name]}"
        code = call(method, literal(node.id), literal(as_plain(config)), dictionary(inputs.items()))
        return self._called(code, gives_outcome=has_outcomes(node))

    def gives(self, meaning: Prepared) -> list[str]:
        """Works out the outputs, even if nothing reads them, as that may fail."""
        node, value = self.node, meaning.for_outputs.value
        match node.type.kind, meaning.outputs:
            case "end", outputs:
                lines = self._adds("output.update({})", value(outputs))
                if self.flow.canvas.contract.outcomes != [OK]:
                    self._afterwards.append(f"outcome = {meaning.for_outcome.value(meaning.outcome)}")
                return lines
            case "answer", t.ObjectOf(((_, text),)):
                return self._adds(f"{self.around.answers}.append({{}})", value(text), ANSWER_FIELD)
            case "exit", _:
                self._afterwards.append(f"{self.around.stop} = True")
        code = value(self.reading.variables.bare_output(node) or meaning.outputs)
        return self._gives(code) if code == "{}" else [f"{self._outputs} = {code}"]

    def _chooses(self, meaning: Prepared) -> list[str]:
        reading = meaning.for_outcome
        if self.node.type.refusals or not (branches := branches_of(meaning.outcome)):
            outcome = reading.variables.of(self.node.id, "outcome")
            return [f"{outcome} = {reading.value(meaning.outcome)}", *self._vetoes(outcome)]
        tests, outcomes = branches
        *cases, otherwise = map(self.ends_with, outcomes)
        return (
            if_chain(list(zip(map(reading.test, tests), cases, strict=True)), otherwise)
            if tests
            else otherwise
        )

    def _gives(self, outputs: str) -> list[str]:
        return [f"{self._outputs} = {outputs}"] if self.reading.variables.is_read(self.node) else []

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
        return [f"{self._outputs}, {outcome} = {code}", *self._vetoes(outcome)]

    def _vetoes(self, outcome: str) -> list[str]:
        node, lines = self.node, []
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
        writes += [
            f"({literal(list(path.parts))}, {reading.value(value)})"
            for path, value in reading.variables.trees[node.id].writes
        ]
        return lines + ([call(f"{self.reading.state}.write", literal(node.id), *writes)] if writes else [])
