"""The templates of Clouisle's gallery. Their nodes are sketches, so each is drawn in full first."""

import re

from pydantic import Field

from edgewise.formats.building import given
from edgewise_authoring.formats.clouisle.records import Box, Record, Resource, Text, Variable, either
from edgewise_authoring.formats.clouisle.step import REFERENCE
from edgewise_core.values import Json, JsonObject, as_text

_SKETCHED_KEYS = ("model_id", "knowledge_base_id")
_COMPARISON = re.compile(r"""\s*([\w.-]+)\s*(==|!=|>=|<=|>|<)\s*(?:'([^']*)'|"([^"]*)"|([\w.-]+))\s*""")
_OPERATORS = {"==": "equals", "!=": "not_equals"}
_ONLY_JOIN_ROUTES = ("parallel", "merge")


class _Blank(Variable):
    """What the user of a template fills in."""

    default: Json = either("default", "default_value", default=None)


class _Case(Record):
    condition: Text = ""
    target: Text = ""


class _Cases(Record):
    conditions: list[_Case] = Field(default_factory=list)


class _Template(Resource):
    blanks: list[_Blank] = Field(default_factory=list, alias="variables")


def is_template(document: JsonObject) -> bool:
    if not isinstance(nodes := document.get("nodes"), list) or "contract" in document:
        return False
    if not nodes or not all(isinstance(node, dict) and isinstance(node.get("data"), dict) for node in nodes):
        return False
    if any("config" in node or "inputs" in node for node in nodes):
        return False
    is_listed = "template_id" in document or {"author_id", "visibility"} <= document.keys()
    return is_listed or any(key in node["data"] for node in nodes for key in _SKETCHED_KEYS)


def redrawn(document: JsonObject) -> JsonObject:
    sketch = _Sketch(_Template.model_validate(document))
    nodes = [sketch.node(box) for box in sketch.template.nodes]
    inputs = [{"name": name, "required": True} for name in sketch.inputs]
    for node in nodes:
        node["data"] |= {"parameters": inputs} if node["type"] == "user_input" else {}
    edges = [
        link.model_dump(by_alias=True, exclude_unset=True)
        | given(sourceHandle=link.target if sketch.kinds.get(link.source) == "condition" else None)
        for link in sketch.template.edges
    ]
    return {
        "name": sketch.template.name,
        "description": sketch.template.description,
        "nodes": nodes,
        "edges": edges,
    }


class _Sketch:
    def __init__(self, template: _Template) -> None:
        self.template = template
        self.kinds = {box.id: box.kind for box in template.nodes}
        self.inputs: dict[str, None] = {}
        self._first = {kind: node_id for node_id, kind in reversed(self.kinds.items())}
        self._blanks = {each.name: each.default for each in template.blanks}
        self._sources: dict[str, list[str]] = {}
        for link in template.edges:
            self._sources.setdefault(link.target, []).append(link.source)

    def node(self, box: Box) -> JsonObject:
        data = {key: self._filled(value) for key, value in box.data.items()}
        shown, kind = {key: data.pop(key) for key in ("label", "description") if key in data}, box.kind
        if kind == "start":
            kind = "user_input"
        elif kind in _ONLY_JOIN_ROUTES:
            kind = "loop_start"  # a node that does nothing
        elif kind == "end":
            said = [
                {"sourceVariable": self._reference(f"{each}.output")}
                for each in self._sources.get(box.id, ())
            ]
            kind, data = "answer", {"outputs": said}
        elif kind == "llm":
            data = self._llm(data)
        elif kind == "knowledge_retrieval":
            data = {"query_variable_ref": self._reference("input.query")} | data
        elif kind == "condition":
            data = {"branches": list(map(self._branch, _Cases.model_validate(data).conditions))}
        drawn = box.model_dump(by_alias=True, exclude_unset=True)
        return drawn | {"type": kind, "data": shown | {"config": data}}

    def _llm(self, data: JsonObject) -> JsonObject:
        """A prompt that reads nothing is an instruction, for what the user asks."""
        prompt = as_text(data.pop("prompt", ""))
        data["modelId"] = data.pop("model_id", "")
        if REFERENCE.search(prompt):
            return data | {"userPrompt": prompt}
        return data | {"systemPrompt": prompt, "userPrompt": self._reference("input.query")}

    def _branch(self, case: _Case) -> JsonObject:
        if case.condition.strip().lower() == "true":
            return {"id": case.target, "type": "else"}
        if not (found := _COMPARISON.fullmatch(case.condition)):  # reported, as an operator that is unknown
            return {"id": case.target, "conditions": [{"operator": case.condition}]}
        name, operator, *spellings = found.groups()
        test = {"variable": self._reference(name), "operator": _OPERATORS.get(operator, operator)}
        return {"id": case.target, "conditions": [test | {"value": "".join(filter(None, spellings))}]}

    def _filled(self, value: Json) -> Json:
        """A blank gets its default. With none it keeps its name, as the model or knowledge base to supply."""
        if not isinstance(value, str):
            return value
        if (alone := REFERENCE.fullmatch(value)) and "." not in alone[1]:
            return alone[1] if self._blanks.get(alone[1]) is None else self._blanks[alone[1]]
        return REFERENCE.sub(lambda found: self._reference(found[1]), value)

    def _reference(self, written: str) -> str:
        owner, _, name = written.partition(".")
        if self._blanks.get(written) is not None:
            return as_text(self._blanks[written])
        if owner == "input" or written in self._blanks:
            owner, name = self._first.get("start", owner), name or written
            self.inputs[name.partition(".")[0]] = None
        owner = owner if owner in self.kinds else self._first.get(owner, owner)
        if name == "output":
            name = {"llm": "response", "knowledge_retrieval": "context"}.get(self.kinds.get(owner, ""), name)
        return f"{{{{{owner}.{name}}}}}"
