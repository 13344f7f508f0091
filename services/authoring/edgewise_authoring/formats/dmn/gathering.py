"""From a valid canvas to the elements of a model."""

import re
from functools import cached_property

from edgewise.formats.building import FreeNames
from edgewise.formats.dmn.imports import spare_types
from edgewise.formats.dmn.markup import tidy
from edgewise_authoring.formats.dmn.formulas import Formulas, literal
from edgewise_authoring.formats.dmn.model import Model, Part, unsayable
from edgewise_core.analysis.flow import Flow
from edgewise_core.canvas import ERROR, OK
from edgewise_core.language.expressions import DefaultedPathExpression, Expression, PathExpression
from edgewise_core.language.feel.scanner import spelt_name
from edgewise_core.language.operators.standard import BUILT_IN_KINDS
from edgewise_core.language.schema_types import type_from
from edgewise_core.language.tables.grid import Grid
from edgewise_core.language.types import with_times
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.nodes.compute import Computation
from edgewise_core.nodes.decision_table import DecisionTable
from edgewise_core.nodes.dmn import boxed as b
from edgewise_core.nodes.dmn.decision import Decision, InputData, Knowledge
from edgewise_core.nodes.dmn.element import VALUE, Element
from edgewise_core.nodes.dmn.items import Item
from edgewise_core.nodes.dmn.service import Service, element_of
from edgewise_core.nodes.end import End
from edgewise_core.nodes.markers import Comment, Marker
from edgewise_core.values import JsonObject, schemas
from edgewise_core.values.paths import Path

_RESERVED = (
    "true",
    "false",
    "null",
    "if",
    "for",
    "some",
    "every",
    "function",
    "not",
    "item",
    "partial",
    "key",
)
_ONLY = "An export takes decision tables, compute nodes and DMN nodes, with a start and ends."
_KINDS = {kinds: name for name, kinds in BUILT_IN_KINDS.items()}


def gather(flow: Flow) -> Model:
    return _Gathering(flow).done()


class _Gathering:
    def __init__(self, flow: Flow) -> None:
        self._flow = flow
        self._steps = [step for step in flow.steps if step.id in flow.reachable]
        self._model = Model(flow.canvas.name, flow.canvas.description, types=spare_types(flow.canvas))
        self._names = FreeNames(set(_RESERVED))
        self._type_names = FreeNames(
            {name for step in self._steps for name in _types_of(step)} | {*self._model.types}
        )
        self._inputs: dict[str, Part] = {}
        self._parts: dict[tuple[str, str | None], Part] = {}
        """By node and output; None stands for all the outputs of a table, as a context."""

    def done(self) -> Model:
        self._refuse_the_rest()
        outputs = self._outputs()
        own = self._claim_names(outputs)
        for key in schemas.properties(self._flow.input_schema):
            if key not in self._keys_of_input_data:
                self._input(key)
        for step in self._steps:
            self._add(step, own)
        for step in self._steps:
            if isinstance(step.config, Service):
                self._add_members(step, step.config)
        for key, (node_id, expression) in outputs.items():
            if (None, key) in own:
                self._decision(Part("decision", own[None, key], key), node_id, expression)
        for node in self._flow.nodes.values():
            if isinstance(node.config, Comment) and not node.node.data:
                self._model.parts.append(
                    Part("textAnnotation", node.config.text, position=node.node.position)
                )
        return self._model

    def _refuse_the_rest(self) -> None:
        if self._flow.canvas.numbers == "binary":
            raise unsayable("binary arithmetic", "Remove the canvas's `numbers`, and check its results.")
        for step in self._steps:
            config = step.config
            if not element_of(config) and not isinstance(config, Marker | End | Computation | DecisionTable):
                raise unsayable(f"what a {step.type.name} node does", _ONLY, step.id)
            if step.writes:
                raise unsayable("a write to the state", "Read the node's outputs instead.", step.id)
            if self._flow.handles(step.id, ERROR):
                raise unsayable("an error edge", "Remove it.", step.id)
            if isinstance(config, End) and (config.outcome != OK or config.cast):
                raise unsayable("an end's outcome or cast", "Give it as an output, with a formula.", step.id)
            if (element := element_of(config)) and element.needs:
                raise unsayable(f"what is done with {element.needs}", "Replace that part first.", step.id)

    def _outputs(self) -> dict[str, tuple[str | None, Expression]]:
        """Each with the end that gives it."""
        ends = (step for step in self._steps if isinstance(step.config, End))
        bound = self._flow.canvas.contract.output_bindings
        return {
            **{key: (end.id, each) for end in ends for key, each in end.node.inputs.items()},
            **{key: (None, each) for key, each in bound.items()},
        }

    def _claim_names(
        self, outputs: dict[str, tuple[str | None, Expression]]
    ) -> dict[tuple[str | None, str], str]:
        """Outputs choose first. One that is just a decision's result lends that decision its name."""
        names: dict[tuple[str | None, str], str] = {}
        self._keys: dict[tuple[str | None, str], str] = {}
        for key, (_, expression) in outputs.items():
            place, element = self._giver(expression), None
            if place is None or place in names:
                place = None, key
            elif place[0]:
                element = element_of(self._flow.nodes[place[0]].config)
            names[place], self._keys[place] = self._names.take(element.name if element else _plain(key)), key
        return names

    def _giver(self, expression: Expression) -> tuple[str | None, str] | None:
        paths = [read.path for read in expression.reads()]
        is_bare = type(expression) is PathExpression or [getattr(expression, "formula", None)] == list(
            map(str, paths)
        )
        match paths:
            case [Path("nodes", (str(node_id), str(output)))] if is_bare:
                config = self._flow.nodes[node_id].config
                if isinstance(config, DecisionTable):
                    return (node_id, output) if config.dmn or not config.outputs[1:] else None
                return (node_id, output) if type(config) in (Computation, Decision) else None
        return None

    @cached_property
    def _keys_of_input_data(self) -> set[str]:
        given = (step for step in self._steps if isinstance(step.config, InputData))
        return {read.path.head for step in given for _, read in step.reads}

    def _input(self, key: str) -> Part:
        if key not in self._inputs:
            schema = schemas.properties(self._flow.input_schema).get(key, {})
            part = Part(
                "inputData", self._names.take(_plain(key)), key, description=schema.get("description", "")
            )
            item = _item(schema)
            part.type = item.type
            if item.fields or item.is_collection:
                part.type = self._type_names.take(f"t{part.name[:1].upper()}{part.name[1:]}")
                self._model.types[part.type] = item
            self._model.parts.append(part)
            if schema.get("default") is not None:
                default = literal(with_times(schema["default"], type_from(schema)))
                logic = f"if {part.name} = null then {default} else {part.name}"
                part = Part("decision", self._names.take(f"{part.name} filled"), logic=logic, required=[part])
                self._model.parts.append(part)
            self._inputs[key] = part
        return self._inputs[key]

    def _find(self, path: Path, reader: str | None) -> tuple[Part, int]:
        if path.root == "input" and path.parts:
            return self._input(path.head), 1
        if (
            path.root == "nodes"
            and path.parts[1:]
            and (part := self._parts.get((path.head, str(path.parts[1]))))
        ):
            return part, 2
        if path.root == "nodes" and (part := self._parts.get((path.head, None))):
            return part, 1
        raise unsayable(f"the path {path}", "Read a field of the input, or one output of a node.", reader)

    @cached_property
    def _total(self) -> Part:
        logic = b.FunctionBox(
            parameters=[b.Variable(name="list")], body="if count(list) = 0 then 0 else sum(list)"
        )
        self._model.parts.append(
            part := Part("businessKnowledgeModel", self._names.take("sum from zero"), logic=logic)
        )
        return part

    def _formulas(self, node_id: str | None) -> Formulas:
        return Formulas(node_id, self._find, lambda: self._total, self._names)

    def _decision(self, part: Part, node_id: str | None, written: Expression | Grid) -> None:
        formulas = self._formulas(node_id)
        logic = formulas.table(written) if isinstance(written, Grid) else formulas.of(written)
        part.logic, part.required = formulas.with_aliases(logic), list(formulas.required)
        self._model.parts.append(part)

    def _add(self, step: TypedNode, own: dict[tuple[str | None, str], str]) -> None:
        def new(output: str | None, wanted: str) -> Part:
            place = step.id, output or ""
            part = Part("decision", own.get(place) or self._names.take(wanted), self._keys.get(place))
            part.description, part.position = step.node.description, step.node.position
            self._parts[step.id, output] = part
            return part

        config = step.config
        if element := element_of(config):
            self._add_element(new(VALUE, element.name), step, element)
        elif isinstance(config, DecisionTable):
            output = None if config.outputs[1:] else config.outputs[0].name
            self._decision(new(output, _plain(step.title)), step.id, config)
        elif isinstance(config, Computation):
            for name, expression in step.node.inputs.items():
                self._decision(new(name, _plain(name)), step.id, expression)

    def _add_element(self, part: Part, step: TypedNode, element: Element) -> None:
        config, part.id, part.type = step.config, element.id, element.type
        for name, item in element.types.items():
            if self._model.types.setdefault(name, item) != item:
                raise unsayable(f"two types called {name!r}", "Rename one, or make them the same.", step.id)
        if isinstance(config, InputData):
            read = step.node.inputs[VALUE]
            is_plain = isinstance(read, DefaultedPathExpression) and read.default is None
            if not (
                is_plain
                and isinstance(read, PathExpression)
                and read.parsed == Path.of("input", read.parsed.head)
            ):
                raise unsayable(
                    "input data that is not one of the run's inputs", "Make it a decision.", step.id
                )
            part.tag, part.key = "inputData", read.parsed.head
        elif isinstance(config, Service):
            part.tag = "decisionService"
        else:
            part.tag = "businessKnowledgeModel" if isinstance(config, Knowledge) else "decision"
            self._add_logic(part, step, element)
        self._model.parts.append(part)

    def _add_logic(self, part: Part, step: TypedNode, element: Element) -> None:
        config, formulas = step.config, self._formulas(step.id)
        texts = {name: formulas.of(each) for name, each in step.node.inputs.items()}
        if isinstance(config, Knowledge):
            texts = texts | {element.bare(element.name): tidy(part.name)}
        part.required = list(formulas.required)
        aliases = {name: text for name, text in texts.items() if name != text}
        if any(tidy(each.name) in aliases for each in part.required) and len(texts) > 1:
            raise unsayable("an input with the name of another element that is read", "Rename it.", step.id)
        if isinstance(config, Knowledge) and not all(each.is_function for each in part.required):
            raise unsayable("a knowledge model that reads a decision", "Pass it as a parameter.", step.id)
        logic = config.logic if isinstance(config, Decision) else None
        if isinstance(config, DecisionTable):
            logic = b.TableBox(table=_with_columns_bound(config, aliases))
        if aliases and isinstance(config, Knowledge):
            hidden = {each.name for each in config.logic.parameters}
            entries = [b.Entry(name=name, value=text) for name, text in aliases.items() if name not in hidden]
            body = formulas.with_aliases(b.ContextBox(context=entries, result=config.logic.body))
            logic = config.logic.model_copy(update={"body": body})
        elif aliases and logic is not None:
            entries = [b.Entry(name=name, value=text) for name, text in aliases.items()]
            logic = formulas.with_aliases(b.ContextBox(context=entries, result=logic))
        elif logic is not None:
            logic = formulas.with_aliases(logic)
        part.logic = logic

    def _add_members(self, step: TypedNode, service: Service) -> None:
        def named(names: list[str], tag: str) -> list[Part]:
            found = {each.name: each for each in self._model.parts if each.tag == tag}
            if service.dmn.prefix or not found.keys() >= set(names):
                raise unsayable(
                    "a service whose members need other names", "Make it a knowledge model.", step.id
                )
            return [found[name] for name in names]

        outputs, given = named(service.outputs, "decision"), named(service.input_decisions, "decision")
        inner: dict[Part, None] = dict.fromkeys(outputs)
        for part in reversed(self._model.parts):
            if part in inner:
                inner |= dict.fromkeys(
                    each for each in part.required if each.tag == "decision" and each not in given
                )
        self._parts[step.id, VALUE].members = {
            "outputDecision": outputs,
            "encapsulatedDecision": [each for each in inner if each not in outputs],
            "inputDecision": given,
            "inputData": named(service.input_data, "inputData"),
        }


def _types_of(step: TypedNode) -> dict[str, Item]:
    return element.types if (element := element_of(step.config)) else {}


def _with_columns_bound(table: DecisionTable, aliases: dict[str, str]) -> Grid:
    """Takes out the aliases that only stand for a whole column, so that no context is needed for them."""
    cells = [cell for rule in table.rules for cell in (*rule.when, *rule.then)]
    cells += [each.formula for each in table.inputs if each.formula not in aliases]
    cells += [each.allowed or "" for each in table.inputs]
    cells += [f"{each.allowed} {each.default}" for each in table.outputs]
    elsewhere = tidy(" ".join(cells))
    bound = {name: aliases.pop(name) for name in list(aliases) if name not in elsewhere}
    inputs = [
        each.model_copy(update={"formula": bound.get(each.formula, each.formula)}) for each in table.inputs
    ]
    return table.model_copy(update={"inputs": inputs})


def _plain(name: str) -> str:
    """A name that any engine's FEEL can read."""
    if name and spelt_name(name) == name and "?" not in name and name.split(maxsplit=1)[0] not in _RESERVED:
        return name
    word = re.sub(r"\W+", "_", name)
    return word if re.fullmatch(r"[^\W\d]\w*_\w*", word) else f"_{word}"


def _item(schema: JsonObject, depth: int = 0) -> Item:
    """A DMN context has all its fields, so one that may lack some is typed only for its times."""
    known = type_from(schema, depth)
    kinds = known.kinds - {"null"}
    if kinds == {"list"}:
        inner = _item(schemas.items(schema), depth + 1)
        if not inner.is_collection:
            return inner.model_copy(update={"is_collection": True})
    elif (
        kinds == {"context"}
        and (fields := schemas.properties(schema))
        and not (known.others and known.others.has_times)
    ):
        if known.has_times or schemas.required(schema) >= fields.keys():
            return Item(fields={name: _item(each, depth + 1) for name, each in fields.items()})
    elif kinds in _KINDS and kinds != {"context"}:
        return Item(type=_KINDS[kinds])
    if known.has_times:
        raise unsayable(f"the type {known} of an input with times", "Give it one plain type.")
    return Item()
