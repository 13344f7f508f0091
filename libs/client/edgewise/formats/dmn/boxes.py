"""From one element's XML to its boxed expression."""

from collections.abc import Callable
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from edgewise.formats.building import FreeNames, given
from edgewise.formats.dmn import camunda
from edgewise.formats.dmn.markup import KEY, attribute, text_of, tidy
from edgewise.formats.dmn.type_refs import TypeRefs
from edgewise_core.nodes.dmn.boxed import LISTING
from edgewise_core.values import Json, JsonObject

_LONGEST_NAME = 240
_RANKING = ("priority", "output_order")


@dataclass
class Boxes:
    types: TypeRefs
    language: str
    """The file's own, for a formula that names none."""
    is_camunda: bool
    falls_back_on_juel: bool
    needs: str | None = None
    """A language that was met and is not FEEL."""
    texts: list[str] = field(default_factory=list)
    """Every formula and test that was met."""
    column_types: dict[str, str] = field(default_factory=dict)
    """By the formula of each input column."""

    def within(self, holder: Element | None) -> Json:
        """The expression that an element holds, or None."""
        for child in () if holder is None else holder:
            if read := _READERS.get(child.tag):
                box = read(self, child)
                is_listing = "table" in box and box["table"]["hit_policy"] in LISTING
                # Tools disagree on whether the type of these is that of the whole, or of what it gives.
                wanted = None if "body" in box or is_listing else self.types.of(child)
                return box["text"] if "text" in box and not wanted else box | given(type=wanted)
        return None

    def _needed(self, holder: Element | None) -> Json:
        return "null" if (found := self.within(holder)) is None else found

    def _text(self, element: Element | None, *, is_test: bool = False) -> str:
        if element is None or not (text := text_of(element)):
            return ""
        language = element.get("expressionLanguage") or self.language
        if language and "feel" not in language.lower():
            if is_test or not camunda.is_constant(text):
                self.needs = language[:100]
        elif self.is_camunda:
            may_be_juel = self.falls_back_on_juel and not element.get("expressionLanguage")
            self.needs = camunda.language_needed(text, is_test=is_test, may_be_juel=may_be_juel) or self.needs
        self.needs = "Java" if camunda.calls_java(text) else self.needs
        self.texts.append(text)
        return text

    def _variable(self, element: Element | None) -> JsonObject:
        return {"name": "" if element is None else tidy(element.get("name"))} | given(
            type=self.types.of(element)
        )

    def literal(self, element: Element) -> JsonObject:
        return {"text": self._text(element) or "null"}

    def context(self, element: Element) -> JsonObject:
        box: JsonObject = {"context": []}
        for entry in element.iterfind("contextEntry"):
            if (variable := entry.find("variable")) is None:
                box["result"] = self._needed(entry)
                continue
            value = self._needed(entry)
            if isinstance(value, dict) and "body" in value:
                box["context"].append({"name": tidy(variable.get("name")), "value": value})
            else:
                box["context"].append(self._variable(variable) | {"value": value})
        return box

    def _each_in(self, element: Element) -> list[Json]:
        holders = [Element("holder") for _ in element]
        for holder, child in zip(holders, element, strict=True):
            holder.append(child)
        return [found for found in map(self.within, holders) if found is not None]

    def listed(self, element: Element) -> JsonObject:
        return {"items": self._each_in(element)}

    def relation(self, element: Element) -> JsonObject:
        return {
            "columns": list(map(self._variable, element.iterfind("column"))),
            "rows": list(map(self._each_in, element.iterfind("row"))),
        }

    def function(self, element: Element) -> JsonObject:
        kind = element.get("kind") or attribute(element, "kind") or "FEEL"
        if not kind.upper().startswith("F"):
            self.needs = {"J": "Java", "P": "PMML"}.get(kind[0], kind[:100])
        parameters = list(map(self._variable, element.iterfind("formalParameter")))
        return {"parameters": parameters, "body": self._needed(element)} | given(
            returns=self.types.result_of(element)
        )

    def invocation(self, element: Element) -> JsonObject:
        arguments = [
            {"name": self._variable(each.find("parameter"))["name"], "value": self._needed(each)}
            for each in element.iterfind("binding")
        ]
        called = self._needed(element)
        is_typed_name = isinstance(called, dict) and "text" in called  # some tools give it the result's type
        return {"call": called["text"] if is_typed_name else called, "arguments": arguments}

    def conditional(self, element: Element) -> JsonObject:
        return {key: self._needed(element.find(key)) for key in ("if", "then", "else")}

    def filtered(self, element: Element) -> JsonObject:
        return {"filter": self._needed(element.find("in")), "match": self._needed(element.find("match"))}

    def iterator(self, element: Element) -> JsonObject:
        key, tag = ("return", "return") if element.tag == "for" else (element.tag, "satisfies")
        return {
            "each": tidy(element.get("iteratorVariable")),
            "in": self._needed(element.find("in")),
            key: self._needed(element.find(tag)),
        }

    def table(self, element: Element) -> JsonObject:
        policy = (element.get("hitPolicy") or "unique").lower().replace(" ", "_")
        aggregation = element.get("aggregation", "").lower() if policy == "collect" else None
        columns, ids = element.findall("input"), FreeNames(set())
        variables = [tidy(attribute(each, "inputVariable")) for each in columns]
        input_names, output_names = FreeNames(set()), FreeNames(set())
        inputs = [self._input(*each, input_names) for each in zip(columns, variables, strict=True)]
        outputs = [self._output(each, output_names, policy) for each in element.iterfind("output")]
        rules = [self._rule(each, variables, ids) for each in element.iterfind("rule")]
        for at, column in enumerate(inputs):
            # Camunda 7's dates have a time.
            if self.column_types.get(column["formula"]) == "date" and any(
                "date and time(" in cell for rule in rules for cell in rule["when"][at : at + 1]
            ):
                self.column_types[column["formula"]] = "date and time"
            if self.is_camunda:
                column["formula"] = camunda.as_typed(
                    column["formula"], self.column_types.get(column["formula"])
                )
        grid = {"hit_policy": policy, "inputs": inputs, "outputs": outputs, "rules": rules}
        return {"table": grid | given(aggregation=aggregation)}

    def _allowed(self, values: Element | None, *, is_enforced: bool) -> JsonObject:
        """Camunda only offers a column's values to the author."""
        if not (text := self._text(values, is_test=True) if is_enforced else text_of(values)):
            return {}
        return {"allowed": text} if is_enforced else {"note": f"Usual values: {text}"}

    def _input(self, column: Element, variable: str, names: FreeNames) -> JsonObject:
        expression = column.find("inputExpression")
        formula = self._text(expression) or variable or "null"
        if wanted := self.types.of(expression):
            self.column_types[formula] = wanted
        name = names.take((tidy(column.get("label")) or tidy(formula))[:_LONGEST_NAME])
        allowed = self._allowed(column.find("inputValues"), is_enforced=not self.is_camunda)
        return {"name": name, "formula": formula} | allowed | given(note=text_of(column, "description"))

    def _output(self, column: Element, names: FreeNames, policy: str) -> JsonObject:
        name = names.take((tidy(column.get("name")) or tidy(column.get("label")) or "result")[:_LONGEST_NAME])
        is_enforced = not self.is_camunda or policy in _RANKING
        return (
            {"name": name}
            | self._allowed(column.find("outputValues"), is_enforced=is_enforced)
            | given(
                default=self._text(column.find("defaultOutputEntry")), note=text_of(column, "description")
            )
        )

    def _rule(self, rule: Element, variables: list[str], ids: FreeNames) -> JsonObject:
        when = [self._text(each, is_test=True) or "-" for each in rule.iterfind("inputEntry")]
        if self.is_camunda and len(when) == len(variables):
            when = list(map(camunda.as_tests, when, variables))
        notes = [text_of(rule, "description"), *map(text_of, rule.iterfind("annotationEntry"))]
        return {
            "id": ids.take(tidy(rule.get(KEY) or rule.get("id"))[:_LONGEST_NAME] or "rule"),
            "when": when,
            "then": [self._text(each) or "null" for each in rule.iterfind("outputEntry")],
        } | given(note="\n".join(filter(None, notes)))


_READERS: dict[str, Callable[[Boxes, Element], JsonObject]] = {
    "literalExpression": Boxes.literal,
    "decisionTable": Boxes.table,
    "context": Boxes.context,
    "list": Boxes.listed,
    "relation": Boxes.relation,
    "functionDefinition": Boxes.function,
    "encapsulatedLogic": Boxes.function,
    "invocation": Boxes.invocation,
    "conditional": Boxes.conditional,
    "filter": Boxes.filtered,
    "for": Boxes.iterator,
    "some": Boxes.iterator,
    "every": Boxes.iterator,
}
