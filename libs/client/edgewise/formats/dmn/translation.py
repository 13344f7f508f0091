"""From a DMN file to a canvas: each element becomes a node, and each requirement an input and an edge."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from pydantic import ValidationError

from edgewise.formats.building import FreeNames, Losses, given
from edgewise.formats.dmn import camunda, signavio
from edgewise.formats.dmn import nodes as n
from edgewise.formats.dmn.boxes import Boxes
from edgewise.formats.dmn.imports import ImportedModel
from edgewise.formats.dmn.markup import INTERNAL, KEY, Document, read_xml, text_of, tidy
from edgewise.formats.dmn.services import service_canvas
from edgewise.formats.dmn.type_refs import TypeRefs
from edgewise.formats.format import Translation
from edgewise.refusals import Invalid
from edgewise_core.analysis.graph import Graph, reachable_from
from edgewise_core.canvas import Canvas
from edgewise_core.language.feel.scanner import spelt_name
from edgewise_core.language.operators.standard import BUILT_IN_KINDS
from edgewise_core.language.types import Type
from edgewise_core.nodes.dmn.decision import Decision, Knowledge
from edgewise_core.nodes.dmn.element import mistakes_in
from edgewise_core.nodes.dmn.items import needed_by
from edgewise_core.nodes.dmn.unbound import unbound
from edgewise_core.values import Json, JsonObject
from edgewise_core.values.limits import Limits
from edgewise_core.values.model import faults

_TYPES = {
    "inputData": n.INPUT,
    "decision": n.DECISION,
    "businessKnowledgeModel": n.KNOWLEDGE,
    "decisionService": n.SERVICE,
}
_MEMBERS = {"outputs": "outputDecision", "input_data": "inputData", "input_decisions": "inputDecision"}
_LONGEST_ID = 200
_MOST_SERVICES = 100
_MOST_MISTAKES = 10
_FARTHEST = 10**9


@dataclass(frozen=True, slots=True)
class XmlFormat:
    name: str
    has_own_models: bool = False


DMN = XmlFormat("dmn")


@dataclass(frozen=True, slots=True)
class _Part:
    """One of the file's own elements."""

    source: Element
    node: JsonObject
    boxes: Boxes

    @property
    def id(self) -> str:
        return str(self.node["id"])

    @property
    def element(self) -> JsonObject:
        return n.element_in(self.node)

    @property
    def variable(self) -> str:
        """What formulas call it."""
        variable = self.source.find("variable")
        return tidy((variable is not None and variable.get("name")) or self.source.get("name"))


def translate(content: bytes, limits: Limits, models: Mapping[str, Canvas]) -> Translation:
    """`models` has, by namespace, those that the file imports."""
    return _Translator(read_xml(content), limits, models).translation()


class _Translator:
    def __init__(self, document: Document, limits: Limits, models: Mapping[str, Canvas]) -> None:
        self._document, self._root, self._limits = document, document.root, limits
        self._is_camunda = camunda.wrote(document)
        self._has_own_functions = self._is_camunda or signavio.wrote(document)
        self._losses = Losses()
        self._nodes: dict[str, JsonObject] = {}
        self._ids = FreeNames(set())
        self._names = {is_input: FreeNames(set()) for is_input in (False, True)}
        self._prefixes = dict(self._imports())
        self._imported = {
            namespace: ImportedModel.of(models[namespace], prefix)
            for namespace, prefix in self._prefixes.items()
            if namespace in models
        }
        types = {name: item for model in self._imported.values() for name, item in model.types.items()}
        self._types = TypeRefs(document, types, self._prefixes)
        self._positions = dict(reversed(list(self._shapes())))
        self._parts: dict[str, _Part] = {}
        self._by_element_id: dict[str, _Part] = {}
        self._required: dict[str, list[str]] = {}
        self._inputs: dict[str, str] = {}
        """Node ids, by the names that formulas read."""

    def translation(self) -> Translation:
        self._report_unknown_types(None)
        self._refuse_too_many()
        for source in (each for each in self._root if each.tag in _TYPES):
            self._add(source)
        for part in self._parts.values():
            self._require(part)
        self._break_cycles()
        odd_names = self._odd_names()
        for part in self._parts.values():
            self._finish(part, odd_names)
        services = {
            part.source.get("name") or part.id: service_canvas(part.node, self._nodes)
            for part in self._parts.values()
            if part.node["type"] == n.SERVICE
        }
        self._add_comments()
        name, description = self._root.get("name", ""), text_of(self._root, "description")
        canvas = n.canvas_of(self._nodes, self._outputs(), name=tidy(name), description=description)
        origin_id = self._root.get("namespace")
        return Translation(
            canvas, origin_id, self._losses.listed(), imports=list(self._prefixes), services=services
        )

    def _refuse_too_many(self) -> None:
        tags = [each.tag for each in self._root if each.tag in _TYPES]
        for count, most, what in (
            (len(tags), self._limits.max_nodes, "elements"),
            (tags.count("decisionService"), _MOST_SERVICES, "decision services"),
        ):
            if count > most:
                raise Invalid("invalid_file", f"A model may have {most:,} {what}, and this has {count:,}.")

    def _imports(self) -> Iterator[tuple[str, str]]:
        for each in self._root.iterfind("import"):
            namespace, name = each.get("namespace", ""), tidy(each.get("name"))
            if "/spec/DMN" in (each.get("importType") or "/spec/DMN"):
                yield namespace, f"{name}." if name else ""
            else:
                self._losses.add(None, "unknown_import", f"{namespace!r} is no DMN model, so it is left out.")

    def _shapes(self) -> Iterator[tuple[str, JsonObject]]:
        """By element id. Camunda's DMN 1.1 has them in each element."""
        shapes = [
            (each.get("dmnElementRef"), each.find("{*}Bounds"))
            for each in self._root.iterfind(".//{*}DMNShape")
        ]
        shapes += [(each.get("id"), each.find("extensionElements/{*}bounds")) for each in self._root]
        for element_id, bounds in shapes:
            try:
                if element_id and bounds is not None:
                    place = {axis: Decimal(bounds.get(axis, "0")) for axis in "xy"}
                    if all(each.copy_abs() < _FARTHEST for each in place.values()):
                        yield element_id.rpartition(":")[2], {axis: round(at) for axis, at in place.items()}
            except InvalidOperation:  # the console lays out what has no position
                continue

    def _report_unknown_types(self, node_id: str | None) -> None:
        """Camunda takes any word for a type."""
        missing = {prefix: space for space, prefix in self._prefixes.items() if space not in self._imported}
        while self._types.unknown:
            name = self._types.unknown.pop(0)
            if namespace := next(
                (space for prefix, space in missing.items() if name.startswith(prefix)), None
            ):
                for each in [node_id] if node_id else ():
                    self._lacks_model(self._parts[each], namespace)
            if not self._is_camunda:
                self._losses.add(
                    node_id, "unknown_type", f"There is no type {name!r}, so any value is allowed."
                )

    def _lacks_model(self, part: _Part, namespace: str) -> None:
        part.element["needs"] = f"a part of the model {namespace}"
        message = (
            f"It needs a part of {namespace!r} that is not here. Import that model, and then this file again."
        )
        self._losses.add(part.id, "unknown_import", message)

    def _add(self, source: Element) -> None:
        kind, written = _TYPES[source.tag], source.get("name") or source.get("id") or source.tag
        name = self._names[kind == n.INPUT].take(written)
        node_id = self._ids.take(tidy(name)[:_LONGEST_ID] or source.tag)
        if name != written:
            self._losses.add(
                node_id, "renamed", f"Another element is called {written!r}, so this is {name!r}."
            )
        variable = source.find("variable")
        wanted = (
            self._types.result_of(variable) if kind in (n.KNOWLEDGE, n.SERVICE) else self._types.of(variable)
        )
        element = {"name": name} | given(id=source.get("id"), type=wanted)
        node: JsonObject = {"id": node_id, "type": kind, "config": {"dmn": element}, "inputs": {}}
        if kind == n.INPUT:
            node = n.input_node(node_id, element, source.get(KEY, written))
        node |= given(
            description=text_of(source, "description"), position=self._positions.get(source.get("id", ""))
        )
        is_old = "20151101" in self._document.namespace
        boxes = Boxes(self._types, self._root.get("expressionLanguage", ""), self._is_camunda, is_old)
        part = self._parts[node_id] = _Part(source, node, boxes)
        self._nodes[node_id], self._by_element_id[source.get("id", "")] = node, part
        if kind == n.INPUT:
            self._inputs |= {tidy(written): node_id, part.variable: node_id}
        elif (logic := boxes.within(source)) is not None:
            node["config"]["logic"] = (
                logic | given(returns=element.pop("type", None)) if kind == n.KNOWLEDGE else logic
            )
        self._report_unknown_types(node_id)

    def _referred(self, reference: Element, by: _Part) -> tuple[str, str] | None:
        """What formulas call an element, and its node's id."""
        namespace, _, element_id = reference.get("href", "").rpartition("#")
        is_own = namespace in ("", self._root.get("namespace"))
        if is_own and (
            part := self._by_element_id.get(element_id) or self._by_element_id.get(unquote(element_id))
        ):
            return part.variable, part.id
        model = self._imported.get(namespace)
        if model and (node_id := model.take(element_id, self._nodes, self._ids)):
            return tidy(n.element_in(self._nodes[node_id])["name"]), node_id
        if namespace in self._prefixes or not is_own:
            self._lacks_model(by, namespace)
        else:
            self._losses.add(
                by.id, "unknown_requirement", f"It requires {element_id!r}, which the file lacks."
            )
        return None

    def _require(self, part: _Part) -> None:
        if part.node["type"] == n.SERVICE:
            for key, tag in _MEMBERS.items():
                found = filter(None, (self._referred(each, part) for each in part.source.iterfind(tag)))
                part.node["config"][key] = [
                    n.element_in(self._nodes[node_id])["name"] for _, node_id in found
                ]
            if not part.node["config"]["outputs"]:
                part.node.update(type=n.DECISION, config={"dmn": part.element})
        references = [*part.source.iterfind("informationRequirement/*[@href]")]
        references += part.source.iterfind("knowledgeRequirement/*[@href]")
        found = filter(None, (self._referred(each, part) for each in references))
        required = {name: node_id for name, node_id in found if node_id != part.id}
        part.node["inputs"] |= {name: n.value_of(node_id) for name, node_id in required.items()}
        self._required[part.id] = list(required.values())

    def _break_cycles(self) -> None:
        links = [(source, target) for target, sources in self._required.items() for source in sources]
        for source, target in sorted(Graph(self._nodes, links).back_links):
            node = self._nodes[target]
            node["inputs"] = {
                name: each for name, each in node["inputs"].items() if each != n.value_of(source)
            }
            self._required[target] = [each for each in self._required[target] if each != source]
            self._losses.add(
                target, "cycle", f"It and {source} require each other, so it reads {source} as null."
            )

    def _odd_names(self) -> set[str]:
        """Of all the fields that a value may have, those that the parser must be told of."""
        tags = ("itemComponent", "variable", "column", "output")
        names = {tidy(each.get("name")) for tag in tags for each in self._root.iter(tag)}
        names |= {
            name for item in self._types.items.values() for part in item.parts() for name in part.fields
        }
        return {name for name in names if name and spelt_name(name) != name}

    def _finish(self, part: _Part, odd_names: set[str]) -> None:
        node, element, config = part.node, part.element, part.node["config"]
        written = tidy(" ".join(part.boxes.texts))
        element |= given(
            fields=sorted(name for name in odd_names if name in written and name not in node["inputs"])
        )
        named = [
            name for name in self._types.items if name in written and re.search("instance|function", written)
        ]
        types = needed_by([element.get("type"), *_types_in(config.get("logic")), *named], self._types.items)
        element |= given(types={name: item.model_dump() for name, item in types.items()})
        if needs := part.boxes.needs or signavio.logic_needed(part.source):
            self._stop(part, needs)
        if node["type"] in (n.DECISION, n.KNOWLEDGE):
            self._check(part)
        logic = node["config"].get("logic")
        is_table = node["type"] == n.DECISION and isinstance(logic, dict) and "table" in logic
        if (is_table and logic.get("type") in (None, element.get("type"))) or (
            is_table and "type" not in element
        ):
            node.update(
                type=n.TABLE, config={"dmn": element | given(type=logic.get("type"))} | logic["table"]
            )

    def _stop(self, part: _Part, needs: str) -> None:
        part.element["needs"] = needs
        self._losses.add(
            part.id, "foreign_language", f"It needs {needs}, so a run fails here. Write it in FEEL."
        )

    def _check(self, part: _Part) -> None:
        node = part.node
        try:
            config = (Knowledge if node["type"] == n.KNOWLEDGE else Decision).model_validate(node["config"])
        except ValidationError as error:
            _, why = next(faults(error.errors()))
            if "logic" in node["config"]:  # it could not be kept, and the file is the only copy
                part.element.setdefault("needs", "logic that could not be read")
            self._losses.add(part.id, "invalid_logic", f"Its logic cannot be read: {why}.")
            node.update(type=n.DECISION, config={"dmn": part.element})
            return
        if config.dmn.needs:
            return
        tree = config.lowered(node["inputs"])
        for _, message in zip(range(_MOST_MISTAKES), mistakes_in(tree), strict=False):
            self._losses.add(part.id, "invalid_expression", f"It is always null. {message}")
        found = unbound(
            tree, config.logic, {*node["inputs"], *[config.dmn.name] * (node["type"] == n.KNOWLEDGE)}
        )
        for name in found.called:
            if self._has_own_functions:  # the tool may well have it, so null would be another result
                self._stop(part, f"the function {name[:100]!r}")
            else:
                self._losses.add(
                    part.id, "unknown_name", f"It calls {name!r}, which is no function, and gets null."
                )
        # Signavio's formulas read an element's own name, and its variable has the label.
        required = (self._parts[each] for each in self._required[part.id] if each in self._parts)
        own_names = {tidy(each.source.get("name")): each.id for each in required}
        node["inputs"] |= {name: n.value_of(own_names[name]) for name in found.names if name in own_names}
        unknown = [name for name in found.sure if name not in own_names]
        if self._is_camunda and node["type"] == n.DECISION:
            node["inputs"] |= {
                name: self._as_camunda_reads(name, part) for name in (*found.names, *found.built_in)
            }
        elif node["type"] == n.DECISION and self._root.find("inputData") is None:
            node["inputs"] |= {name: self._as_camunda_reads(name, part) for name in unknown}
        else:
            for name in unknown:
                self._losses.add(
                    part.id, "unknown_name", f"It reads {name!r} without requiring it, and gets null."
                )

    def _as_camunda_reads(self, name: str, reader: _Part) -> JsonObject:
        """A decision that is required, however indirectly, or one of its columns. Failing that, an input."""
        earlier = reachable_from(self._required[reader.id], lambda node_id: self._required.get(node_id, ()))
        nearest_first = [*self._required[reader.id], *sorted(earlier)]
        for part in (self._parts[each] for each in nearest_first if each in self._parts):
            if name in (part.variable, part.source.get("id"), tidy(part.source.get("name"))):
                return n.value_of(part.id)
            columns = [tidy(each.get("name")) for each in part.source.iterfind("decisionTable/output")]
            if columns == [name]:
                return n.value_of(part.id)
            if name in columns:  # of a list of results, it is a list
                return {"formula": f"get or else(nodes.{spelt_name(part.id)}.value.{spelt_name(name)}, null)"}
        if name not in self._inputs:
            self._inputs[name] = node_id = self._ids.take(name[:_LONGEST_ID])
            self._nodes[node_id] = n.input_node(node_id, {"name": self._names[True].take(name)}, name)
        # JSON has no times, so an input that is compared with one needs the column's type.
        wanted, element = reader.boxes.column_types.get(name), n.element_in(self._nodes[self._inputs[name]])
        if Type(BUILT_IN_KINDS.get(wanted or "", frozenset())).has_times and element.get("type") in (
            None,
            "date",
        ):
            element["type"] = wanted
        return n.value_of(self._inputs[name])

    def _outputs(self) -> JsonObject:
        return {
            part.source.get(KEY, str(part.element["name"])): n.value_of(part.id)
            for part in self._parts.values()
            if part.source.tag == "decision" and not part.source.get(INTERNAL)
        }

    def _add_comments(self) -> None:
        def add(wanted_id: str, text: str, **fields: Json) -> None:
            node_id = self._ids.take(wanted_id[:_LONGEST_ID])
            self._nodes[node_id] = {"id": node_id, "type": "comment", "config": {"text": text}} | given(
                **fields
            )

        for each in self._root:
            position = self._positions.get(each.get("id", ""))
            if each.tag == "textAnnotation":
                add("note", text_of(each), position=position)
            elif each.tag == "knowledgeSource":
                name = tidy(each.get("name")) or "source"
                add(
                    name,
                    f"Knowledge source: {name}\n{text_of(each, 'description')}".strip(),
                    position=position,
                )
        used = {name for part in self._parts.values() for name in part.element.get("types", ())}
        if spare := {name: item.model_dump() for name, item in self._types.items.items() if name not in used}:
            add("types", f"Types for other models to import: {', '.join(spare)}", data={n.SPARE_TYPES: spare})


def _types_in(logic: Json) -> Iterator[str]:
    if isinstance(logic, list):
        for each in logic:
            yield from _types_in(each)
    elif isinstance(logic, dict):
        for key, each in logic.items():
            if key in ("type", "returns"):
                yield each
            elif key != "table":
                yield from _types_in(each)
