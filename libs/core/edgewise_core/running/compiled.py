"""A node's expressions as resolved trees, and as the closures that the walk calls."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

from edgewise_core.analysis.sources import Reader, Sources
from edgewise_core.language import tree as t
from edgewise_core.language.closures import Closure, compile_tree
from edgewise_core.language.expressions import Written
from edgewise_core.language.scope import Scope
from edgewise_core.language.tables.expansion import without_tables
from edgewise_core.language.tree import Tree
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.nodes.containers import Container, Loop
from edgewise_core.nodes.data.assignment import Assignments
from edgewise_core.nodes.declaration import Finished, Moment
from edgewise_core.values import Json, JsonObject
from edgewise_core.values.paths import Path


@dataclass(frozen=True, slots=True)
class NodeTrees:
    inputs: Mapping[str, Tree]
    writes: list[tuple[Path, Tree]]
    outputs: Tree | None
    """An object, for a pure node that has a meaning. In it, and in the outcome, each input is a name."""
    outcome: Tree | None
    collect: Tree | None
    while_: Tree | None
    until: Tree | None

    @classmethod
    def of(cls, node: TypedNode, sources: Sources) -> Self:
        """Tables are spelt out in the tree's other constructs."""
        trees = cls.with_tables(node, sources)
        return replace(trees, outputs=trees.outputs and without_tables(trees.outputs))

    @classmethod
    def with_tables(cls, node: TypedNode, sources: Sources) -> Self:
        def resolved(written: Written | None, moment: Moment) -> Tree | None:
            return sources.resolved(written.tree, Reader(node.id, moment)) if written else None

        config, at_start = node.config, partial(sources.resolved, reader=Reader(node.id))
        meaning = node.pure_config and node.pure_config.meaning(node.node.inputs.keys())
        outputs = meaning and meaning.outputs
        if meaning and isinstance(outputs, Mapping):
            outputs = t.ObjectOf(tuple(outputs.items()))
        return cls(
            {name: at_start(expression.tree) for name, expression in node.node.inputs.items()},
            [(to, sources.resolved(new.tree, Reader(node.id, "finished"))) for _, to, new in node.writes],
            at_start(outputs) if isinstance(outputs, Tree) else None,
            at_start(meaning.outcome) if meaning else None,
            resolved(config.collect, "round_end") if isinstance(config, Container) else None,
            resolved(config.while_, "round_start") if isinstance(config, Loop) else None,
            resolved(config.until, "round_end") if isinstance(config, Loop) else None,
        )


class CompiledNode:
    def __init__(self, node: TypedNode, trees: NodeTrees) -> None:
        self.inputs = [(name, compile_tree(tree)) for name, tree in trees.inputs.items()]
        self.writes = [(target, _compile_write(target, tree)) for target, tree in trees.writes]
        extended = node.config.extended_fields() if isinstance(node.config, Assignments) else set()
        extended |= {target.head for target, tree in trees.writes if _added_by(tree, target)}
        written = [target.head for target, _ in trees.writes]
        self.extended = {name for name in extended if written.count(name) == 1}
        """Where one of these fields holds a list, what the node writes to it begins with that list."""
        self.collect, self.while_, self.until = (
            compile_tree(tree) if tree else None for tree in (trees.collect, trees.while_, trees.until)
        )
        self.run: Callable[[JsonObject, Scope], Finished] | None = (
            node.pure_config.run if node.pure_config else None
        )
        """None unless the walk computes the node by itself."""
        if trees.outputs and isinstance(trees.outcome, t.Literal):
            outputs, outcome = compile_tree(trees.outputs), trees.outcome.value
            self.run = lambda inputs, scope: Finished(outputs(scope, inputs), outcome)
        elif trees.outputs and trees.outcome:
            self.run = partial(_run, compile_tree(trees.outputs), compile_tree(trees.outcome))


def _added_by(tree: Tree, target: Path) -> Tree | None:
    """For a formula like `append(state.seen, x)` that is written to `state.seen`: `append([], x)`."""
    match tree:
        case t.Formula(body=t.Apply("append" | "concatenate", (t.Read(path), *more)) as body):
            if path == target and not (target.parts[1:] or tree.is_lenient):
                return replace(tree, body=replace(body, arguments=(t.Literal([]), *more)))
    return None


def _compile_write(target: Path, tree: Tree) -> Closure:
    """A formula is charged for each list that it goes through, so one that only adds is spared that."""
    whole = compile_tree(tree)
    if not (added_tree := _added_by(tree, target)):
        return whole
    added = compile_tree(added_tree)

    def extend(scope: Scope, names: JsonObject) -> Json:
        held = scope.read(target)
        return held + added(scope, names) if type(held) is list else whole(scope, names)

    return extend


def _run(outputs: Closure, outcome: Closure, inputs: JsonObject, scope: Scope) -> Finished:
    return Finished(outputs(scope, inputs), outcome(scope, inputs))
