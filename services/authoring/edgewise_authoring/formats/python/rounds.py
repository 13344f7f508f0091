"""Iterations and loops as `for` statements."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from edgewise_authoring.formats.python.expressions import Reading
from edgewise_authoring.formats.python.source import call, dictionary, enclosed, literal, suite
from edgewise_core.analysis.sources import Reader
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.nodes.containers import Container, Iteration, Loop
from edgewise_core.nodes.declaration import Moment


class Surroundings(NamedTuple):
    """The variables that the steps of one level work with."""

    state: str
    answers: str | None = None
    stop: str | None = None
    """Is set by an exit."""
    place: str | None = None
    """Names the node that is running, for the record of a round that fails."""


class Contents(NamedTuple):
    """What a container's nodes do, at any depth, and (an exit) directly inside it."""

    writes: bool
    answers: bool
    exits: bool


class Rounds:
    def __init__(self, node: TypedNode, config: Container, reading: Reading, contents: Contents) -> None:
        self._node, self._config, self._reading = node, config, reading
        self._trees = reading.variables.trees[node.id]
        self._on_error = config.on_error if isinstance(config, Iteration) else "fail"
        self.states = self._name("rounds") if contents.writes else None
        self.answers = self._name("answers") if contents.answers else None
        self._inside = Surroundings(
            self._name("state") if contents.writes else reading.state,
            self._name("round answers") if contents.answers else None,
            self._name("exits") if contents.exits else None,
            self._name("step") if self._on_error == "collect" else None,
        )

    def _name(self, purpose: str = "") -> str:
        return self._reading.variables.of(self._node.id, purpose)

    def lines(self, body: Callable[[Surroundings, Callable[[], list[str]]], list[str]]) -> list[str]:
        """`body` writes the nodes inside, and after them the lines of the function that it is given."""
        config, reading = self._config, self._reading
        outputs = reading.variables.outputs_of(self._node)
        variables = ", ".join(reading.variables.round_of(self._node.id).values())
        if isinstance(config, Loop):
            most = config.max_rounds + (not config.has_own_limit)
            over, at_first = f"range({most})", {"rounds": 0, "stopped_by": "max_rounds"}
        else:
            over, at_first = (
                call("rounds_over", reading.value(self._trees.inputs["items"])),
                {"errors": []},
            )
        before = [f"{outputs} = {literal({'results': []} | at_first)}"]
        if self.states:
            before.append(f"{self.states} = RoundStates({reading.state}, in_turn={config.is_sequential})")
        if self.answers:
            before.append(f"{self.answers}: list[str] = []")
        with reading.variables.in_a_branch():
            inside = [*self._opening(), *self._guarded(body(self._inside, self._keeping))]
        return before + suite(f"for {variables} in {over}", inside)

    def _at(self, moment: Moment) -> Reading:
        return replace(self._reading, reader=Reader(self._node.id, moment), state=self._inside.state)

    def _stop(self, condition: str, cause: str) -> list[str]:
        noted = [f'{self._name()}["stopped_by"] = "{cause}"'] if isinstance(self._config, Loop) else []
        return suite(f"if {condition}", [*noted, "break"])

    def _opening(self) -> list[str]:
        inside, test = self._inside, self._trees.while_
        lines = [f"{inside.state} = {self.states}.begin()"] if self.states else []
        if test:
            lines += self._stop(f"not {enclosed(self._at('round_start').test(test))}", "while")
        if isinstance(self._config, Loop) and not self._config.has_own_limit:
            index = self._reading.variables.round_of(self._node.id)["index"]
            lines.append(call("fail_at", index, str(self._config.max_rounds)))
        lines += [f"{inside.answers}: list[str] = []"] if inside.answers else []
        lines += [f"{inside.place}: str | None"] if inside.place else []
        return lines + ([f"{inside.stop} = False"] if inside.stop else [])

    def _keeping(self) -> list[str]:
        inside, config, outputs = self._inside, self._config, self._name()
        lines = [f"{inside.place} = None"] if inside.place else []
        result = self._at("round_end").value(self._trees.collect) if self._trees.collect else None
        if self.states:  # either can fail, and then the round gives nothing
            lines += [f"{self._name('result')} = {result}"] if result else []
            lines.append(f"{self.states}.keep({inside.state})")
            result = result and self._name("result")
        if result:
            lines.append(
                f'{outputs}["results"].'
                + (f"extend(spread({result}))" if config.flatten else f"append({result})")
            )
        lines += [f"{self.answers} += {inside.answers}"] if self.answers else []
        lines += [f'{outputs}["rounds"] += 1'] if isinstance(config, Loop) else []
        return lines + self._closing()

    def _guarded(self, work: list[str]) -> list[str]:
        if self._on_error == "fail":
            return work
        if not self._inside.place:
            return suite("try", work) + suite("except Failure", ["continue"])
        record = dictionary(
            (self._reading.variables.round_of(self._node.id) | {"node_id": self._inside.place}).items()
        )
        noted = f'{self._name()}["errors"].append({record} | details_of(failure))'
        return suite("try", work) + suite("except Failure as failure", [noted])

    def _closing(self) -> list[str]:
        lines = self._stop(self._inside.stop, "exit") if self._inside.stop else []
        if self._trees.until:
            lines += self._stop(self._at("round_end").test(self._trees.until), "until")
        return lines
