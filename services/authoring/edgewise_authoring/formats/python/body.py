"""The statements of one workflow's function."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace

from edgewise_authoring.formats.python.expressions import Reading
from edgewise_authoring.formats.python.layout import Arm, Block, Guarded, Layout, Placed
from edgewise_authoring.formats.python.meanings import branches_of, prepared
from edgewise_authoring.formats.python.rounds import Contents, Rounds, Surroundings
from edgewise_authoring.formats.python.signature import Signature
from edgewise_authoring.formats.python.source import CannotExport, call, comment, literal, suite
from edgewise_authoring.formats.python.steps import Step, if_chain
from edgewise_authoring.formats.python.variables import Lowered, Variables
from edgewise_core.analysis.graph import Level
from edgewise_core.analysis.sources import Reader
from edgewise_core.canvas import ERROR, OK
from edgewise_core.language.tree import Tree
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.nodes.containers import Container

_DEPTH_OF_A_ROUND = 3


class Body:
    def __init__(
        self,
        lowered: Lowered,
        variables: Variables,
        callees: Mapping[str, Signature],
        returning: Callable[[str, str], str],
    ) -> None:
        """`returning` makes the statement that returns an output and an outcome."""
        self.obstacles: dict[str, str] = {}
        """By node, why it cannot be exported."""
        self.binding_obstacles: dict[str, str] = {}
        flow, self._bindings = lowered.program.flow, lowered.program.binding_trees
        self._flow, self._variables, self._callees, self._returning = flow, variables, callees, returning
        self._written: dict[str, set[str]] = defaultdict(set)
        self._touched: dict[str, set[str]] = defaultdict(set)
        self._answering: set[str] = set()
        """These three are by node, and a container counts as doing what its nodes do."""
        for step in (step for step in flow.steps if step.id in flow.reachable):
            written = {path.head for _, path, _ in step.writes}
            read = {path.head for path in lowered.reads_by_node[step.id] if path.root == "state"}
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
        reading = Reading(self._variables, Reader(None), "state")
        for name, tree in self._bindings.items():
            try:
                lines.append(f"output[{literal(name)}] = {reading.value(tree)}")
            except CannotExport as obstacle:
                self.binding_obstacles[name] = str(obstacle)
        return lines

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
        outcome = self._variables.of(node.id, "outcome") if placed.arms[1:] else None
        step = Step(flow, node, reading, around, outcome)
        if node.type.kind == "end" and self._ends_return and (meaning := prepared(node, reading)):
            ending = meaning.for_outputs.value(meaning.outputs), meaning.for_outcome.value(meaning.outcome)
            return [*meaning.before, self._returning(*ending)], []
        if (choice := self._plain_choice(placed)) and (meaning := prepared(node, reading)):
            self._variables.note_set(node.id)
            return [*meaning.before, *step.gives(meaning)], list(map(meaning.for_outcome.test, choice))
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

    def _plain_choice(self, placed: Placed) -> list[Tree]:
        """The tests of a node that does nothing after them, if each has an arm of its own."""
        node, outcome = placed.node, self._variables.trees[placed.node.id].outcome
        if node.writes or node.type.kind != "step" or not (branches := outcome and branches_of(outcome)):
            return []
        tests, outcomes = branches
        return tests if [arm.outcomes for arm in placed.arms] == [[each] for each in outcomes] else []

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
