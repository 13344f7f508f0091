"""The statements of one workflow's function."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace

from edgewise_authoring.formats.python import actions
from edgewise_authoring.formats.python.expressions import Reading
from edgewise_authoring.formats.python.layout import Arm, Block, Guarded, Layout, Placed
from edgewise_authoring.formats.python.rounds import Contents, Rounds, Surroundings
from edgewise_authoring.formats.python.signature import Signature
from edgewise_authoring.formats.python.source import CannotExport, call, comment, literal, suite
from edgewise_authoring.formats.python.steps import Step, if_chain
from edgewise_authoring.formats.python.variables import Variables
from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.graph import Level
from edgewise_core.analysis.sources import Reader
from edgewise_core.canvas import ERROR, OK
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.nodes.condition import Choice
from edgewise_core.nodes.containers import Container
from edgewise_core.nodes.end import End

_DEPTH_OF_A_ROUND = 3


class Body:
    def __init__(
        self,
        flow: Flow,
        variables: Variables,
        callees: Mapping[str, Signature],
        returning: Callable[[str, str], str],
    ) -> None:
        """`returning` makes the statement that returns an output and an outcome."""
        self.obstacles: dict[str, str] = {}
        """By node, why it cannot be exported."""
        self._flow, self._variables, self._callees, self._returning = flow, variables, callees, returning
        self._written: dict[str, set[str]] = defaultdict(set)
        self._touched: dict[str, set[str]] = defaultdict(set)
        self._answering: set[str] = set()
        """These three are by node, and a container counts as doing what its nodes do."""
        for step in (step for step in flow.steps if step.id in flow.reachable):
            written = {path.head for _, path, _ in step.writes}
            read = {read.path.head for _, read in step.reads if read.path.root == "state"}
            for node_id in (step.id, *flow.containers_around(step.id)):
                self._written[node_id] |= written
                self._touched[node_id] |= written | read
                self._answering |= {node_id} if step.type.kind == "answer" else set()
        self._top = Layout(flow, None, 0)
        ends = [step for step in flow.steps if step.type.kind == "end"]
        self._ends_return = (
            self._top.is_one_route
            and not (self._answering or flow.canvas.contract.output_bindings)
            and not any(end.writes or flow.handles(end.id, ERROR) for end in ends)
        )
        """Otherwise the output is gathered, and returned after the last step."""

    def lines(self) -> list[str]:
        contract, around = self._flow.canvas.contract, Surroundings("state", "answers")
        if self._ends_return:
            self._top.drop_needless_guards()
            lines = self._level(self._top, None, around)
            is_over = self._top.always_leaves(self._top.root.statements)
            return lines + ([] if is_over else [self._returning("{}", literal(OK))])
        lines = ["output: JsonObject = {}", *[f'outcome = "{OK}"'] * (contract.outcomes != [OK])]
        lines += ["answers: list[str] = []"] if self._answering else []
        lines += self._level(self._top, None, around, self._last_lines)
        return [*lines, self._returning("output", "outcome")]

    def _last_lines(self) -> list[str]:
        lines = suite("if answers", ['output["answer"] = "".join(answers)']) if self._answering else []
        reading, bindings = (
            Reading(self._variables, Reader(None), "state"),
            self._flow.canvas.contract.output_bindings,
        )
        return lines + [f"output[{literal(name)}] = {reading.value(each)}" for name, each in bindings.items()]

    def _level(
        self, layout: Layout, level: Level, around: Surroundings, then: Callable[[], list[str]] = list
    ) -> list[str]:
        """`then` gives the last lines, which may read the level's nodes."""
        lines = self._block(layout, layout.root, around) + then()
        unset = self._variables.maybe_unset[level]
        declared = [f"{name}: Json = MISSING" for name in unset]
        declared += [f"{name}: JsonObject" for name in self._variables.objects[level] if name not in unset]
        guards = [
            f"{self._guard(each)} = {0 if each.edges_needed > 1 else False}"
            for each in layout.guards.values()
        ]
        return [*declared, *guards, *lines]

    def _guard(self, guard: Guarded) -> str:
        return self._variables.of(guard.node_id, "arrivals" if guard.edges_needed > 1 else "reached")

    def _block(self, layout: Layout, block: Block, around: Surroundings) -> list[str]:
        lines = []
        for each in block.statements:
            if isinstance(each, Placed):
                lines += self._placed(layout, each, around, block.depth)
            elif each.node_id in layout.guards:
                test = self._guard(each) + (f" == {each.edges_needed}" if each.edges_needed > 1 else "")
                with self._variables.in_a_branch():
                    lines += suite(f"if {test}", self._block(layout, each.block, around))
            else:
                lines += self._block(layout, each.block, around)
        return lines

    def _arm(self, layout: Layout, placed: Placed, arm: Arm, around: Surroundings) -> list[str]:
        guards = (layout.guards[target] for target in arm.targets if target in layout.guards)
        lines = [f"{self._guard(each)} {'+= 1' if each.edges_needed > 1 else '= True'}" for each in guards]
        if not placed.arms[1:]:
            return lines
        with self._variables.in_a_branch():
            return lines + self._block(layout, arm.block, around)

    def _placed(self, layout: Layout, placed: Placed, around: Surroundings, depth: int) -> list[str]:
        node = placed.node
        is_named = node.node.label and node.type.kind != "entry"
        lines = comment(node.title if is_named else "") + comment(node.node.description)
        lines += [f"{around.place} = {literal(node.id)}"] if around.place else []
        reading = Reading(self._variables, Reader(node.id), around.state)
        if view := None if layout.is_one_route else self._own_view(node, around.state):
            reading = replace(reading, state=self._variables.of(node.id, "sees"))
            lines.append(f"{reading.state} = {view}")
        tests: list[str] = []
        try:
            own, tests = self._work(placed, reading, around, depth)
            lines += own
        except CannotExport as obstacle:
            self.obstacles[node.id] = str(obstacle)
        *arms, last = (self._arm(layout, placed, arm, around) for arm in placed.arms)
        return lines + (if_chain(list(zip(tests, arms, strict=False)), last) if tests else last)

    def _work(
        self, placed: Placed, reading: Reading, around: Surroundings, depth: int
    ) -> tuple[list[str], list[str]]:
        """The node's own statements, and the test for each of its arms but the last."""
        node, config, flow = placed.node, placed.node.config, self._flow
        if isinstance(config, End) and self._ends_return:
            before, outputs = actions.ending(node, config, reading)
            return [*before, self._returning(outputs, literal(config.outcome))], []
        is_plain = not (node.writes or flow.handles(node.id, ERROR) or self._variables.is_read(node))
        if isinstance(config, Choice) and is_plain and len(placed.arms) > len(config.branches):
            return [], [reading.condition(branch.when) for branch in config.branches]
        outcome = self._variables.of(node.id, "outcome") if placed.arms[1:] else None
        step = Step(flow, node, reading, around, outcome)
        tests = [
            f"{outcome} in {literal(arm.outcomes)}"
            if arm.outcomes[1:]
            else f"{outcome} == {literal(arm.outcomes[0])}"
            for arm in placed.arms[:-1]
        ]
        if not isinstance(config, Container):
            return step.lines(step.action(self._callees)), tests
        inside = [each for each in flow.steps_in[node.id] if each.id in flow.reachable]
        writes, exits = (
            any(self._written[each.id] for each in inside),
            any(each.type.kind == "exit" for each in inside),
        )
        rounds = Rounds(node, config, reading, Contents(writes, node.id in self._answering, exits))
        layout = Layout(flow, node.id, depth + _DEPTH_OF_A_ROUND)
        action = rounds.lines(lambda inner, then: self._level(layout, node.id, inner, then))
        return step.lines(action + step.ends_with(OK), rounds), tests

    def _own_view(self, node: TypedNode, state: str) -> str | None:
        """None unless a concurrent node has, by now, written a field that this one touches."""
        flow, touched = self._flow, self._touched[node.id]
        seen: list[str] = []
        unseen: list[str] = []
        for other in flow.steps_in[flow.level_of[node.id]] if touched else ():
            if flow.graph.rank[other.id] < flow.graph.rank[node.id] and self._written[other.id] & touched:
                (seen if flow.graph.ancestors[node.id] & flow.graph.bit(other.id) else unseen).append(
                    literal(other.id)
                )
        if not unseen:
            return None
        return (
            call(f"{state}.seen", *seen)
            if len(seen) <= len(unseen)
            else call(f"{state}.seen", *unseen, apart="True")
        )
