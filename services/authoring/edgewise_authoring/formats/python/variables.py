"""The variables of one workflow's function: its parameters, its nodes' outputs and its rounds."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from edgewise_authoring.formats.python.constants import Constants
from edgewise_authoring.formats.python.signature import Signature
from edgewise_authoring.formats.python.source import CannotExport, Names, call, dictionary, literal
from edgewise_core.analysis.graph import Level
from edgewise_core.analysis.sources import Reader
from edgewise_core.canvas import ERROR
from edgewise_core.language import tree as t
from edgewise_core.language.scope import REVISION
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.nodes.containers import Iteration
from edgewise_core.running.compiled import NodeTrees
from edgewise_core.running.program import Program
from edgewise_core.values.paths import Part, Path

FROM_THE_CALLER = ("run_id", "user", "started_at", "trigger", "triggered_at", "conversation_id")


class Variable(NamedTuple):
    code: str
    parts: tuple[Part, ...]
    """The way inside it."""
    is_set: bool
    """Otherwise it may be MISSING."""


def _paths_in(*trees: t.Tree | None) -> list[Path]:
    return [part.path for tree in trees if tree for part in t.parts_in(tree) if isinstance(part, t.Read)]


class Lowered:
    """The trees of a workflow's nodes that can run, and the paths that they read."""

    def __init__(self, program: Program) -> None:
        flow = program.flow
        self.program = program
        self.trees = {step.id: program.trees(step) for step in flow.steps if step.id in flow.reachable}
        self.reads_by_node = {
            node_id: _paths_in(
                *each.inputs.values(),
                *(tree for _, tree in each.writes),
                *(each.outputs, each.outcome, each.collect, each.while_, each.until),
            )
            for node_id, each in self.trees.items()
        }
        self.reads = _paths_in(*program.binding_trees.values())
        self.reads += (path for paths in self.reads_by_node.values() for path in paths)

    @property
    def needs_context(self) -> bool:
        return any(path.root == "context" and path.head in FROM_THE_CALLER for path in self.reads)


class Variables:
    def __init__(
        self,
        lowered: Lowered,
        signature: Signature,
        names: Names,
        methods: dict[str, str],
        constants: Constants,
    ) -> None:
        program = lowered.program
        self.trees: Mapping[str, NodeTrees] = lowered.trees
        self.constants = constants
        self.is_binary = program.is_binary(REVISION)
        self.methods = methods
        """Those of `effects`, by node type."""
        self.objects: dict[Level, dict[str, None]] = defaultdict(dict)
        """By level, the variables that hold objects of outputs."""
        self.maybe_unset: dict[Level, dict[str, None]] = defaultdict(dict)
        """By level, the variables that are read where their node may not have run."""
        self._program, self._signature, self._names = program, signature, names
        self._named: dict[tuple[str, str], str] = {}
        self._set: set[str] = set()
        self._outputs_read: dict[str, set[Part | None]] = defaultdict(set)
        for path in lowered.reads:
            if path.root == "nodes":
                self._outputs_read[path.head].add(path.parts[1] if path.parts[1:] else None)

    def of(self, node_id: str, purpose: str = "") -> str:
        """The variable with a node's outputs, or another that belongs to the node."""
        if (node_id, purpose) not in self._named:
            title = self._program.flow.nodes[node_id].title
            self._named[node_id, purpose] = self._names.take(f"{title[:28]} {purpose}")
        return self._named[node_id, purpose]

    def local(self, words: str) -> str:
        """A new one, for a name inside a tree."""
        return self._names.take(words, "value")

    def outputs_of(self, node: TypedNode) -> str:
        """The variable to assign its outputs to."""
        if self.bare_output(node) is None:
            self.objects[self._program.flow.level_of[node.id]][self.of(node.id)] = None
        return self.of(node.id)

    def is_read(self, node: TypedNode) -> bool:
        return bool(self._outputs_read[node.id])

    def bare_output(self, node: TypedNode) -> t.Tree | None:
        """Its one output, if its variable holds that itself, and not an object of outputs."""
        match self.trees[node.id].outputs if node.id in self.trees and node.type.kind == "step" else None:
            case t.ObjectOf(((name, output),), False) if self._outputs_read[node.id] <= {name}:
                return None if self._program.flow.handles(node.id, ERROR) else output
        return None

    def note_set(self, node_id: str) -> None:
        self._set.add(node_id)

    @contextmanager
    def in_a_branch(self) -> Iterator[None]:
        """What is set inside is not sure to be so afterwards."""
        before = set(self._set)
        yield
        self._set = before

    def locate(self, path: Path, reader: Reader) -> Variable:
        if path.root == "input":
            parameter = self._signature.parameters.get(path.head) if self._signature.takes_keywords else None
            if parameter is None:
                return Variable("inputs", path.parts, is_set=True)
            return Variable(parameter.name, path.parts[1:], parameter.is_set)
        if path.root == "context":
            return self._context(path, reader)
        flow, is_set = self._program.flow, path.head in self._set
        if not is_set:
            self.maybe_unset[flow.level_of[path.head]][self.of(path.head)] = None
        return Variable(
            self.of(path.head), path.parts[2 if self.bare_output(flow.nodes[path.head]) else 1 :], is_set
        )

    def round_of(self, container: str) -> dict[str, str]:
        """The variables of a container's round, by their names in the context."""
        is_iteration = isinstance(self._program.flow.nodes[container].config, Iteration)
        return {
            name: self.of(container, name)
            for name in (("index", "key", "item") if is_iteration else ("index",))
        }

    def _context(self, path: Path, reader: Reader) -> Variable:
        name, *inside = path.parts
        if name in self._program.ref._fields:
            return Variable(literal(self._program.ref.as_context()[name]), tuple(inside), is_set=False)
        if name in FROM_THE_CALLER:
            return Variable(call("effects.context", literal(name)), tuple(inside), is_set=True)
        around = [*self._program.flow.containers_around(reader.node_id or "")]
        around = [reader.node_id, *around] if reader.node_id and reader.moment.startswith("round") else around
        if name == "rounds" and inside[1:]:
            return Variable(self.round_of(str(inside[0]))[str(inside[1])], tuple(inside[2:]), is_set=True)
        if name == "rounds":
            rounds = dictionary((each, dictionary(self.round_of(each).items())) for each in around)
            return Variable(rounds, tuple(inside), is_set=True)
        if around and name in self.round_of(around[0]):
            return Variable(self.round_of(around[0])[path.head], tuple(inside), is_set=True)
        raise CannotExport(f"It reads {path}, which only the engine knows")
