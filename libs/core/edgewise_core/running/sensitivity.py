"""Where the sensitive fields of a workflow can get to.

It follows from the program alone, so a run pays nothing for it, and no way of computing on a value hides it.
The route that a run takes and the rules that fire are its decision, and are not sensitive.
"""

# ruff: noqa: SLF001 - that of a workflow and those of its sub-workflows work as one

from collections.abc import Iterable, Mapping
from typing import TypeAlias

from edgewise_core.analysis.sensitive_fields import marked_in_contract, marked_inputs, marked_outputs
from edgewise_core.analysis.sources import Reader, Sources
from edgewise_core.canvas import ERROR
from edgewise_core.language import tree as t
from edgewise_core.language.expressions import reads_in
from edgewise_core.nodes.answer import ANSWER_FIELD
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.nodes.containers import Container
from edgewise_core.nodes.sub_workflow import Call
from edgewise_core.running.compiled import NodeTrees
from edgewise_core.running.program import Program
from edgewise_core.values import schemas
from edgewise_core.values.paths import Path
from edgewise_core.values.sensitive import Marks, by_field, joined, of_any_field, placed, within

_Names: TypeAlias = Mapping[str, Marks]

_MOST_PASSES = 12


def _possible_values(tree: t.Tree) -> Iterable[t.Tree]:
    """Its parts, without the tests that only choose among them."""
    if isinstance(tree, t.If):
        return (*(then for _, then in tree.branches), tree.otherwise)
    return t.children(tree)


class _Marked:
    """Marks by name. They only grow."""

    def __init__(self) -> None:
        self._marks: dict[str, Marks] = {}
        self.changes = 0

    def __getitem__(self, name: str) -> Marks:
        return self._marks.get(name, False)

    def add(self, name: str, marks: Marks) -> None:
        if marks and (grown := joined(self[name], marks)) != self[name]:
            self._marks[name] = grown
            self.changes += 1


class Sensitivity:
    """Of one workflow of a program. A sub-workflow has one for all the nodes that call it."""

    def __init__(
        self, program: Program, also: Mapping[str, Marks], shared: dict[Program, "Sensitivity"] | None = None
    ) -> None:
        """`also` has, by workflow, marks to count as if its contract had them."""
        shared = {} if shared is None else shared
        shared[program] = self
        self.program = program
        self._flow = flow = program.flow
        self._sources = Sources(flow)
        self._trees = {step.id: NodeTrees.with_tables(step, self._sources) for step in flow.steps}
        self._callees = {
            name: shared.get(callee) or Sensitivity(callee, also, shared)
            for name, callee in program.callees.items()
        }
        self._roots, self._inputs, self._outputs, self._touched = _Marked(), _Marked(), _Marked(), _Marked()
        self._declared, self._declared_outputs = _Marked(), _Marked()
        """What is sensitive in its own right, and not only because of something that may be put there."""
        self._settled_at = -1
        own = joined(marked_in_contract(flow.canvas), also.get(program.ref.workflow_id, False))
        for root in ("input", "state", "output"):
            self._declared.add(root, within(own, [root]))
        self._settle()

    @property
    def input(self) -> Marks:
        return self._roots["input"]

    @property
    def state(self) -> Marks:
        return self._roots["state"]

    @property
    def output(self) -> Marks:
        return self._roots["output"]

    def inputs_of(self, node_id: str) -> Marks:
        return self._inputs[node_id]

    def outputs_of(self, node_id: str) -> Marks:
        return self._outputs[node_id]

    def touches(self, node_id: str | None) -> bool:
        """Whether a message about the node, or (None) about the run, may quote something sensitive."""
        if node_id is None:
            return bool(self._roots.changes or self._touched.changes)
        return bool(self._touched[node_id])

    def inside(self, calls: Iterable[str]) -> "Sensitivity":
        """That of the sub-workflow that these nodes lead to."""
        found = self
        for node_id in calls:
            found = found._callee_of(found._flow.nodes[node_id]) or found
        return found

    def columns_of(self, node_id: str) -> Marks:
        """Of the input columns of the tables that a node uses."""
        tables = list(self._flow.nodes[node_id].config.tables())
        if not tables or self._flow.nodes[node_id].node.inputs:  # in DMN, one may be anywhere
            return self.touches(node_id)
        return by_field(
            (column.name, bool(column.value and self._of(column.value, node_id, {})))
            for table in tables
            for column in table.inputs
        )

    def at(self, path: Path, reader: str | None) -> Marks:
        """`reader` is a node, which tells what the context holds."""
        if path.root == "nodes":
            failure = placed([ERROR, "message"], self.touches(path.head) and self._handles_errors(path.head))
            is_of_failure = failure and path.parts[1:2] == (ERROR,)
            return within(
                failure if is_of_failure else joined(self._outputs[path.head], failure), path.parts[1:]
            )
        return within(self._context(reader) if path.root == "context" else self._roots[path.root], path.parts)

    def _handles_errors(self, node_id: str) -> bool:
        return node_id in self._flow.nodes and self._flow.handles(node_id, ERROR)

    def _callee_of(self, node: TypedNode) -> "Sensitivity | None":
        return self._callees.get(node.config.workflow_id) if isinstance(node.config, Call) else None

    @property
    def _changes(self) -> int:
        parts = (
            self._roots,
            self._inputs,
            self._outputs,
            self._touched,
            self._declared,
            self._declared_outputs,
        )
        return sum(part.changes for part in parts)

    def _settle(self) -> None:
        passes = 0
        while self._settled_at != self._changes:
            self._settled_at, passes = self._changes, passes + 1
            if passes == _MOST_PASSES:  # only a loop that hands a value down a long line of fields gets here
                self._roots.add("state", marks=True)
            self._trace_back()
            for root in ("input", "state", "output"):
                self._roots.add(root, self._declared[root])
            self._follow_level(None)
            for name, binding in self.program.binding_trees.items():
                self._roots.add("output", placed([name], self._of(binding, None, {})))

    def _trace_back(self) -> None:
        """What is copied into a sensitive field is sensitive where it came from, too."""
        for name, binding in self.program.binding_trees.items():
            self._declare(binding, None, within(self._declared["output"], [name]))
        for node in reversed(self._flow.steps):
            trees, kind, around = self._trees[node.id], node.type.kind, self._flow.level_of[node.id]
            for target, new in trees.writes:
                self._declare(new, around, within(self._declared["state"], target.parts))
            self._declared_outputs.add(node.id, marked_outputs(node))
            if kind in ("end", "answer"):
                self._declared_outputs.add(node.id, self._given_by(node))
            inputs = self._declare_sources(node, self._declared_outputs[node.id])
            for name, tree in trees.inputs.items():
                self._inputs.add(node.id, placed([name], marks := within(inputs, [name])))
                self._declare(tree, around, marks)

    def _declare_sources(self, node: TypedNode, outputs: Marks) -> Marks:
        """Of these outputs. Returns the marks of the node's inputs."""
        if callee := self._callee_of(node):
            callee._declared.add("output", outputs)
            callee._settle()
            return callee._declared["input"]
        if node.type.kind == "answer":
            return placed(["text"], bool(outputs))
        if node.type.kind == "end" or node.config.passes_on_inputs():
            return outputs
        trees = self._trees[node.id]
        self._declare(trees.collect or t.NULL, node.id, within(outputs, ["results"]))
        self._declare(trees.outputs or t.NULL, node.id, outputs)
        return marked_inputs(node)

    def _given_by(self, node: TypedNode) -> Marks:
        names = [ANSWER_FIELD] if node.type.kind == "answer" else node.node.inputs
        return by_field((name, within(self._declared["output"], [name])) for name in names)

    def _declare(self, tree: t.Tree, reader: str | None, marks: Marks) -> None:
        match tree:
            case _ if not marks:
                return
            case t.Read(path):
                self._declare_path(path, reader, marks)
            case t.Member(whole, name):
                self._declare(whole, reader, placed([name], marks))
            case t.ObjectOf(fields) | t.Assigning(fields):
                for name, field in fields:
                    self._declare(field, reader, within(marks, [name]))
            case t.Typed() | t.Formula() | t.First() | t.ListOf() | t.Apply("node:assign") | t.If():
                for child in _possible_values(tree):
                    self._declare(child, reader, marks)
            case t.Text():
                for read in reads_in(tree):
                    self._declare_path(read.path, reader, marks=True)

    def _declare_path(self, path: Path, reader: str | None, marks: Marks) -> None:
        if path.root == "nodes":
            self._declared_outputs.add(path.head, placed(path.parts[1:], marks))
        elif path.root != "context":
            self._declared.add(path.root, placed(path.parts, marks))
        elif path.head == "item" and (around := self._containers(reader)):
            container, outer = around[0], self._flow.level_of[around[0]]
            if items := self._trees[container].inputs.get("items"):
                inner = placed(path.parts[1:], marks)
                self._declare(items, outer, inner if self._goes_over_list(container) else True)

    def _follow_level(self, level: str | None) -> None:
        for node in self._flow.steps_in.get(level, ()):
            self._follow(node)

    def _follow(self, node: TypedNode) -> None:
        trees = self._trees[node.id]
        around = self._flow.level_of[node.id]  # a container's own inputs are read outside its rounds
        for name, tree in trees.inputs.items():
            self._inputs.add(node.id, placed([name], self._of(tree, around, {})))
        inputs = self._inputs[node.id]
        reads = bool(inputs) or any(
            self.at(read.path, node.id) for place, read in node.reads if place == "config"
        )
        if callee := self._callee_of(node):
            callee._roots.add("input", inputs)
            callee._settle()
            outputs, reads = callee.output, callee.touches(None)
        elif isinstance(node.config, Container):
            self._follow_level(node.id)
            reads = reads or any(self.touches(step.id) for step in self._flow.steps_in.get(node.id, ()))
            results = self._of(trees.collect or t.NULL, node.id, {})
            outputs = by_field([("results", results), ("errors", reads)])
        elif trees.outputs:
            outputs = self._of(
                trees.outputs, node.id, {name: within(inputs, [name]) for name in trees.inputs}
            )
        else:  # a reply may repeat anything that was sent
            outputs = reads
        self._outputs.add(node.id, outputs := joined(outputs, self._declared_outputs[node.id]))
        if node.type.kind in ("end", "answer"):
            self._roots.add("output", outputs)
        for target, new in trees.writes:
            self._roots.add("state", placed(target.parts, self._of(new, around, {})))
            reads = reads or bool(within(self.state, [target.head]))
        self._touched.add(node.id, reads or bool(outputs))

    def _containers(self, reader: str | None) -> list[str]:
        """Innermost first. A container reads the context of its own rounds."""
        if reader is None:
            return []
        own = [reader] if isinstance(self._flow.nodes[reader].config, Container) else []
        return [*own, *self._flow.containers_around(reader)]

    def _goes_over_list(self, container: str) -> bool:
        items = self._flow.nodes[container].node.inputs.get("items")
        schema = self._sources.type_of(items, Reader(container)) if items else {}
        return schemas.json_types(schema) == {"array"}

    def _context(self, reader: str | None) -> Marks:
        rounds: dict[str, Marks] = {}
        for container in self._containers(reader):
            items = within(self._inputs[container], ["items"])
            if items and not self._goes_over_list(container):
                rounds[container] = by_field(
                    [("item", joined(items, of_any_field(items))), ("key", items is True)]
                )
            else:
                rounds[container] = placed(["item"], items)
        return joined(next(iter(rounds.values()), False), placed(["rounds"], by_field(rounds.items())))

    def _of(self, tree: t.Tree, reader: str | None, names: _Names) -> Marks:  # noqa: PLR0911 - one for each construct
        def of(part: t.Tree) -> Marks:
            return self._of(part, reader, names)

        match tree:
            case t.Read(path):
                return self.at(path, reader)
            case t.Name(name):
                return names.get(name, False)
            case t.Member(whole, name):
                return within(of(whole), [name])
            case t.Typed() | t.Formula() | t.First() | t.ListOf():
                return joined(*map(of, t.children(tree)))
            case t.ObjectOf(fields, binds_names=False) | t.Assigning(fields):
                return by_field((name, of(field)) for name, field in fields)
            case t.Let(bound, body):
                inner = dict(names)
                for name, value in bound:
                    inner[name] = self._of(value, reader, inner)
                return self._of(body, reader, inner)
            case t.Table():
                return self._of_table(tree, reader, names)
        return any(map(of, t.children(tree)))

    def _of_table(self, table: t.Table, reader: str | None, names: _Names) -> Marks:
        """A result that is written in its cell is no copy of what the rule tested."""
        columns: dict[str, Marks] = {}
        for at, column in enumerate(table.outputs):
            cells = [*(row.then[at] for row in table.rows), *filter(None, [column.value])]
            columns[column.name] = joined(*(self._of(cell, reader, names) for cell in cells))
        return by_field(columns.items()) if table.outputs[1:] else joined(*columns.values())
