"""A model as XML, with its diagram."""

import re
from collections import Counter
from typing import Any

from lxml import etree

from edgewise.formats.building import FreeNames
from edgewise.formats.dmn.markup import EXPORTER, OURS, tidy
from edgewise_authoring.formats.dmn.gathering import gather
from edgewise_authoring.formats.dmn.model import Model, Part, unsayable
from edgewise_authoring.formats.dmn.older import as_context
from edgewise_core.analysis.flow import Flow
from edgewise_core.language.tables.grid import Grid
from edgewise_core.nodes.dmn import boxed as b
from edgewise_core.nodes.dmn.items import Item

_NAMESPACES = {
    None: "https://www.omg.org/spec/DMN/20191111/MODEL/",
    "dmndi": "https://www.omg.org/spec/DMN/20191111/DMNDI/",
    "dc": "http://www.omg.org/spec/DMN/20180521/DC/",
    "di": "http://www.omg.org/spec/DMN/20180521/DI/",
    "edgewise": OURS,
}
_ID = re.compile(r"[A-Za-z_][A-Za-z0-9_.-]*")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_WIDTH, _HEIGHT, _GAP = 180, 80, 60

Xml = Any


def export_dmn(flow: Flow, namespace: str) -> bytes:
    """The canvas is valid. Raises Invalid for what DMN cannot say."""
    root = _Writer(gather(flow), namespace).root
    written: bytes = etree.tostring(root, xml_declaration=True, encoding="UTF-8", pretty_print=True)
    return written


def _qualified(name: str) -> str:
    prefix, _, local = name.rpartition(":")
    return f"{{{_NAMESPACES[prefix or None]}}}{local}"


def _checked(text: str) -> str:
    if _NOT_XML.search(text):
        raise unsayable(f"the control character in {text[:60]!r}", "Remove it.")
    return text


def _add(parent: Xml, tag: str, text: str | None = None, /, **attributes: object) -> Xml:
    stated = {name: _checked(str(value)) for name, value in attributes.items() if value is not None}
    child = etree.SubElement(parent, _qualified(tag), stated)
    child.text = text and _checked(text)
    return child


def _describe(element: Xml, description: str) -> None:
    if description:
        _add(element, "description", description)


def _mark(element: Xml, name: str, value: str) -> None:
    element.set(_qualified(f"edgewise:{name}"), _checked(value))


class _Writer:
    def __init__(self, model: Model, namespace: str) -> None:
        self._free_ids, self._type_names = FreeNames(set()), FreeNames(set(model.types))
        self._ids = {part: self._id(part.id or part.name[:60], part.tag) for part in model.parts}
        self._edges: list[tuple[str, Part, Part]] = []
        self._signatures: dict[str, str] = {}
        """By the type that a function gives, the name of the function's own type."""
        self.root = root = etree.Element(_qualified("definitions"), nsmap=_NAMESPACES)
        about = {"name": model.name or "Model", "namespace": namespace, "exporter": EXPORTER}
        root.attrib.update(
            {"id": self._id("definitions"), **{key: _checked(each) for key, each in about.items()}}
        )
        _describe(root, model.description)
        for name, item in model.types.items():
            self._item(_add(root, "itemDefinition", name=name), item)
        self._first_part = len(root)
        for part in sorted(model.parts, key=lambda each: each.tag == "textAnnotation"):
            self._part(part)
        self._diagram(model.parts)

    def _id(self, wanted: str, otherwise: str = "") -> str:
        plain = wanted.replace(" ", "_")
        return self._free_ids.take(plain if _ID.fullmatch(plain) else otherwise)

    def _item(self, element: Xml, item: Item) -> None:
        if item.is_collection:
            element.set("isCollection", "true")
        if item.allowed and (item.fields or item.type == "function"):
            raise unsayable(
                "allowed values of a context or a function", "Put them on a type that names this one."
            )
        for name, field in item.fields.items():
            self._item(_add(element, "itemComponent", name=name), field)
        if item.type == "function":
            _add(element, "functionItem")
        elif not item.fields:
            _add(element, "typeRef", item.type or "Any")
            self._text(element, "allowedValues", item.allowed)

    def _signature(self, result: str | None) -> str | None:
        if result and result not in self._signatures:
            name = self._signatures[result] = self._type_names.take(f"function giving {result}")
            _add(
                definition := _add(self.root, "itemDefinition", name=name),
                "functionItem",
                outputTypeRef=result,
            )
            self.root.insert(self._first_part, definition)
        return result and self._signatures[result]

    def _part(self, part: Part) -> None:
        if part.tag == "textAnnotation":
            _add(_add(self.root, part.tag, id=self._ids[part]), "text", part.name)
            return
        element = _add(self.root, part.tag, id=self._ids[part], name=part.name)
        if part.key not in (None, part.name):
            _mark(element, "key", str(part.key))
        if part.tag == "decision" and part.key is None:
            _mark(element, "internal", "true")
        _describe(element, part.description)
        wanted = self._signature(part.type) if part.is_function else part.type
        _add(element, "variable", id=self._id("variable"), name=tidy(part.name), typeRef=wanted)
        if part.tag == "businessKnowledgeModel" and isinstance(part.logic, b.FunctionBox):
            self._function(element, "encapsulatedLogic", part.logic)
        for source in sorted(part.required, key=lambda each: each.is_function):
            tag = "knowledgeRequirement" if source.is_function else "informationRequirement"
            kind = "Knowledge" if source.is_function else "Input" if source.tag == "inputData" else "Decision"
            self._edges.append((edge_id := self._id("requirement"), source, part))
            _add(_add(element, tag, id=edge_id), f"required{kind}", href=f"#{self._ids[source]}")
        for tag, members in part.members.items():
            for member in members:
                _add(element, tag, href=f"#{self._ids[member]}")
        if part.tag == "decision" and part.logic is not None:
            self._logic(element, part.logic)

    def _text(self, parent: Xml, tag: str, text: str | None, wanted: str | None = None) -> None:
        if text is not None:
            _add(_add(parent, tag, id=self._id(tag), typeRef=wanted), "text", text)

    def _logic(self, parent: Xml, box: b.Logic) -> None:  # noqa: C901, PLR0912 - one for each kind of box
        match box:
            case str():
                self._text(parent, "literalExpression", box)
            case b.LiteralBox():
                self._text(parent, "literalExpression", box.text, box.type)
            case b.TableBox():
                self._table(_add(parent, "decisionTable", id=self._id("table"), typeRef=box.type), box.table)
            case b.ContextBox():
                context = _add(parent, "context", typeRef=box.type)
                for entry in box.context:
                    _add(
                        written := _add(context, "contextEntry"),
                        "variable",
                        name=entry.name,
                        typeRef=entry.type,
                    )
                    self._logic(written, entry.value)
                if box.result is not None:
                    self._logic(_add(context, "contextEntry"), box.result)
            case b.ListBox():
                self._each(_add(parent, "list", typeRef=box.type), box.items)
            case b.RelationBox():
                relation = _add(parent, "relation", typeRef=box.type)
                for column in box.columns:
                    _add(relation, "column", name=column.name, typeRef=column.type)
                for row in box.rows:
                    self._each(_add(relation, "row"), row)
            case b.FunctionBox():
                self._function(parent, "functionDefinition", box)
            case b.InvocationBox():
                self._logic(invocation := _add(parent, "invocation", typeRef=box.type), box.call)
                for entry in box.arguments:
                    _add(
                        binding := _add(invocation, "binding"),
                        "parameter",
                        name=entry.name,
                        typeRef=entry.type,
                    )
                    self._logic(binding, entry.value)
            case _:
                self._logic(parent, as_context(box))

    def _each(self, parent: Xml, boxes: list[b.Logic]) -> None:
        for box in boxes:
            self._logic(parent, box)

    def _function(self, parent: Xml, tag: str, box: b.FunctionBox) -> None:
        function = _add(parent, tag, typeRef=self._signature(box.returns))
        for each in box.parameters:
            _add(function, "formalParameter", name=each.name, typeRef=each.type)
        self._logic(function, box.body)

    def _table(self, table: Xml, grid: Grid) -> None:
        table.set("hitPolicy", grid.hit_policy.upper().replace("_", " "))
        if grid.aggregation:
            table.set("aggregation", grid.aggregation.upper())
        for tested in grid.inputs:
            _describe(column := _add(table, "input", id=self._id("input"), label=tested.name), tested.note)
            self._text(column, "inputExpression", tested.formula)
            self._text(column, "inputValues", tested.allowed)
        for result in grid.outputs:
            _describe(column := _add(table, "output", id=self._id("output"), name=result.name), result.note)
            self._text(column, "outputValues", result.allowed)
            self._text(column, "defaultOutputEntry", result.default)
        for rule in grid.rules:
            row = _add(table, "rule", id=self._id(rule.id, "rule"))
            if row.get("id") != rule.id:
                _mark(row, "key", rule.id)
            _describe(row, rule.note)
            for tag, cells in (("inputEntry", rule.when), ("outputEntry", rule.then)):
                for cell in cells:
                    self._text(row, tag, cell)

    def _diagram(self, parts: list[Part]) -> None:
        places = _places(parts)
        diagram = _add(_add(self.root, "dmndi:DMNDI"), "dmndi:DMNDiagram", id=self._id("diagram"))
        for part, (x, y) in places.items():
            shape = _add(diagram, "dmndi:DMNShape", id=self._id("shape"), dmnElementRef=self._ids[part])
            _add(shape, "dc:Bounds", x=x, y=y, width=_WIDTH, height=_HEIGHT)
        for edge_id, source, target in self._edges:
            edge = _add(diagram, "dmndi:DMNEdge", id=self._id("edge"), dmnElementRef=edge_id)
            (x, y), (to_x, to_y) = places[source], places[target]
            _add(edge, "di:waypoint", x=x + _WIDTH // 2, y=y + _HEIGHT * (to_y > y))
            _add(edge, "di:waypoint", x=to_x + _WIDTH // 2, y=to_y + _HEIGHT * (to_y <= y))


def _places(parts: list[Part]) -> dict[Part, tuple[int, int]]:
    """What has no place of its own is drawn to the right of the rest, and above what it requires."""
    places: dict[Part, tuple[int, int]] = {}
    taken: set[tuple[int, int]] = set()
    for part in parts:
        if part.position and (place := (round(part.position.x), round(part.position.y))) not in taken:
            taken.add(places.setdefault(part, place))
    heights: dict[Part, int] = {}
    for part in parts:
        heights[part] = 1 + max((heights[each] for each in part.required), default=-1)
    left, top = max((x + _WIDTH for x, _ in taken), default=0) + _GAP, max(heights.values(), default=0)
    used: Counter[int] = Counter()
    for part in (each for each in parts if each not in places):
        height = heights[part]
        places[part] = left + used[height] * (_WIDTH + _GAP), _GAP + (top - height) * 2 * _HEIGHT
        used[height] += 1
    return places
