"""n8n's workflow files. Their nodes are external: versioned, searched and learnt from, but not run."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel, to_snake

from edgewise.formats.format import Format, Translation
from edgewise.intake import assemble, refuse_oversized
from edgewise.models.workflows import Loss
from edgewise_authoring.formats.credentials import is_credential, set_aside
from edgewise_core.canvas import ERROR, CanvasFields, Edge, Node, Number, Position
from edgewise_core.canvas.ports import Port, Ports
from edgewise_core.language.expressions import ArrayExpression, Expression, FirstExpression, path_to
from edgewise_core.values import Json, JsonObject
from edgewise_core.values.limits import Limits
from edgewise_core.values.model import Name, is_name
from edgewise_platform.redaction import is_secret_name

_MAIN = "main"
_EXPRESSION = re.compile(r"^=.*\{\{", re.DOTALL)
_LEFT_BEHIND = {"pinData": "pinned data", "staticData": "static data", "settings": "settings"}


class _Record(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, extra="allow", coerce_numbers_to_str=True)


class _Step(_Record):
    id: str | None = None
    name: Name
    type: Name
    type_version: float = 1
    position: tuple[Number, Number] | None = None
    parameters: JsonObject = Field(default_factory=dict)
    notes: str = ""
    on_error: str | None = None

    @property
    def kind(self) -> str:
        """The type without its package, as in `if`."""
        return self.type.rpartition(".")[2]


class _Target(_Record):
    node: str
    index: int | None = None


class _Tag(_Record):
    name: str


class _File(_Record):
    id: str | None = None
    name: str | None = None
    description: str | None = None
    tags: list[_Tag | str] | None = None
    nodes: list[_Step]
    connections: dict[str, dict[Name, list[list[_Target] | None]]]
    """By the source's name, then by the kind of link, then by output slot."""


class _Link(NamedTuple):
    source: str
    outcome: str | None
    target: str
    port: str
    slot: int
    """Which of the target's inputs, as a merge has several."""


def _recognises(document: JsonObject) -> bool:
    return isinstance(document.get("nodes"), list) and isinstance(document.get("connections"), dict)


def _translate(document: JsonObject, limits: Limits) -> Translation:
    refuse_oversized(document, limits)
    file = _File.model_validate(document)
    losses = [Loss(code="does_not_run", message="n8n's nodes are kept with their settings, but do not run.")]
    losses += [
        Loss(code="setting_ignored", message=f"Not kept: the workflow's {what}.")
        for key, what in _LEFT_BEHIND.items()
        if document.get(key)
    ]
    links = list(dict.fromkeys(_links(file, losses)))
    refuse_oversized({"edges": links}, limits)
    secrets: dict[str, str] = {}
    touching, slots = defaultdict(list), defaultdict(set)
    for link in links:
        slots[link[:3]].add(link.slot)
        for end in {link.source, link.target}:
            touching[end].append(link)
    canvas = CanvasFields(
        name=file.name or "",
        description=file.description or "",
        tags=list(dict.fromkeys(tag if isinstance(tag, str) else tag.name for tag in file.tags or ())),
        nodes=[_node(step, touching[_id(step)], losses, secrets) for step in file.nodes],
        edges=[
            Edge(source=source, outcome=outcome, target=target, data=_entry(entered))
            for (source, outcome, target), entered in slots.items()
        ],
    )
    return Translation(assemble(canvas), file.id, losses, secrets)


def _entry(slots: set[int]) -> JsonObject | None:
    return {"inputs": sorted(slots)} if any(slots) else None


def _id(step: _Step) -> str:
    return step.id if step.id and is_name(step.id) else step.name


def _links(file: _File, losses: list[Loss]) -> Iterator[_Link]:
    steps = {step.name: step for step in file.nodes if step.kind != "stickyNote"}
    for name, times in Counter(step.name for step in file.nodes if step.kind != "stickyNote").items():
        if times > 1:
            message = f"{times} nodes are named {name}, so the last has all the links of that name."
            losses.append(Loss(node_id=_id(steps[name]), code="value_changed", message=message))
    # In the order of the nodes, as the order of a file's keys must not change the canvas.
    for source in dict.fromkeys([*steps, *sorted(file.connections)]):
        for kind, slots in sorted(file.connections.get(source, {}).items()):
            port = "items" if kind == _MAIN else to_snake(kind.removeprefix("ai_"))
            for slot, targets in enumerate(slots):
                for target, index in ((each.node, each.index or 0) for each in targets or ()):
                    if source in steps and target in steps:
                        outcome = _outcome(steps[source], slot, len(slots)) if kind == _MAIN else None
                        yield _Link(_id(steps[source]), outcome, _id(steps[target]), port, index)
                    else:
                        message = f"The link from {source} to {target} names a node that is gone."
                        losses.append(Loss(code="dangling_edge", message=message))


def _outcome(step: _Step, slot: int, slots: int) -> str | None:
    names = _slot_names(step)
    if step.on_error == "continueErrorOutput" and slot >= max(len(names), 1) and slot == slots - 1:
        return ERROR
    name = names[slot] if slot < len(names) else None
    if isinstance(name, str) and is_name(name):
        return name
    has_one_exit = slots - (step.on_error == "continueErrorOutput") <= 1 and step.kind != "switch"
    return None if has_one_exit else f"output {slot}"


def _slot_names(step: _Step) -> list[Json]:
    match step.kind, step.parameters:
        case "if", _:
            return ["true", "false"]
        case "splitInBatches", _ if step.type_version >= 2:  # noqa: PLR2004
            return ["loop", "done"] if step.type_version < 3 else ["done", "loop"]  # noqa: PLR2004
        case "switch", {"rules": {"values": list(rules)} | {"rules": list(rules)}}:
            return [rule.get("outputKey") if isinstance(rule, dict) else None for rule in rules]
        case "textClassifier", {"categories": {"categories": list(rules)}}:
            return [rule.get("category") if isinstance(rule, dict) else None for rule in rules]
    return []


def _node(step: _Step, links: list[_Link], losses: list[Loss], secrets: dict[str, str]) -> Node:
    node_id = _id(step)
    position = step.position and Position(x=step.position[0], y=step.position[1])
    shared: JsonObject = {"id": node_id, "label": step.name, "description": step.notes, "position": position}
    if step.kind == "stickyNote":
        return Node(**shared, type="comment", config={"text": str(step.parameters.get("content", ""))})
    sources: dict[str, list[Expression]] = defaultdict(list)
    for source, port in dict.fromkeys((link.source, link.port) for link in links if link.target == node_id):
        sources[port].append(path_to("nodes", source, port))
    config = _without_secrets(step.parameters, secrets)
    if config != step.parameters:
        message = f"{step.name} had a password or key among its settings, which is now a secret."
        losses.append(Loss(node_id=node_id, code="secret_stored", message=message))
    return Node(
        **shared,
        type=step.type,
        config=config,
        inputs={port: _gathered(port, paths) for port, paths in sources.items()},
        ports=Ports(
            inputs={port: Port(type=port) for port in sources},
            outputs={link.port: Port(type=link.port) for link in links if link.source == node_id},
        ),
        data=step.model_dump(
            by_alias=True,
            exclude_unset=True,
            exclude={"id", "name", "type", "position", "parameters", "notes"},
        ),
    )


def _gathered(port: str, paths: list[Expression]) -> Expression:
    if len(paths) == 1:
        return paths[0]
    return FirstExpression(first=paths) if port == "items" else ArrayExpression(array=paths)


def _without_secrets(value: Json, secrets: dict[str, str], name: str = "") -> Json:
    if isinstance(value, list):
        return [_without_secrets(item, secrets, name) for item in value]
    if isinstance(value, dict):
        # A header or a field is written as {"name": "Authorization", "value": "…"}.
        named = {"value": str(value.get("name", ""))}
        return {key: _without_secrets(value[key], secrets, str(named.get(key, key))) for key in value}
    # The wider test does no harm here, as no run will redact the value from its results.
    is_secret = (is_credential(name) or is_secret_name(name)) and not name.endswith("Type")
    is_literal = isinstance(value, str) and not _EXPRESSION.match(value)
    text = value.removeprefix("=") if is_secret and is_literal else ""
    return set_aside(secrets, name, text) if text else value


N8N = Format("n8n", _recognises, _translate)
