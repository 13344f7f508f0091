"""A whole Clouisle file as a canvas."""

from collections.abc import Iterator
from itertools import pairwise

from edgewise.formats.building import given, refuse_repeated
from edgewise.formats.format import Translation
from edgewise.intake import refuse_oversized
from edgewise.models.workflows import Loss
from edgewise_authoring.formats.clouisle.data_nodes import VariableAssignment
from edgewise_authoring.formats.clouisle.flow_nodes import UserInput
from edgewise_authoring.formats.clouisle.kinds import settings_of
from edgewise_authoring.formats.clouisle.links import edges_of
from edgewise_authoring.formats.clouisle.literals import schema_of
from edgewise_authoring.formats.clouisle.names import Names
from edgewise_authoring.formats.clouisle.records import Box, Resource, definition_in, recognises
from edgewise_authoring.formats.clouisle.step import Settings, Step, Work
from edgewise_authoring.formats.clouisle.templates import redrawn
from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.sources import Sources
from edgewise_core.canvas import Canvas
from edgewise_core.nodes.catalog import Catalog
from edgewise_core.values import JsonObject, as_text
from edgewise_core.values.limits import Limits
from edgewise_core.values.model import is_name
from edgewise_core.values.paths import Part, Path

_OF_THE_EDITOR = ("schema_version", "viewport")
_REDRAWN = Loss(
    code="value_changed",
    message="This is a template. Its blanks have their defaults, and its end answers with what leads to it.",
)
_STACKED_BY = 70
"""How far above a node each one that is put before it is drawn."""


def translate(document: JsonObject, limits: Limits) -> Translation:
    refuse_oversized(definition_in(document), limits)
    is_sketch = not recognises(document)
    translator = _Translator(Resource.model_validate(redrawn(document) if is_sketch else document))
    draft, _ = translator.attempt(None)
    refuse_oversized(vars(draft), limits)
    canvas, work = translator.attempt(Flow(draft, Catalog()))
    losses = {loss.model_dump_json(): loss for loss in (*_lost_from(translator.file), *work.losses)}
    listed = [_REDRAWN] * is_sketch + list(losses.values())
    return Translation(canvas, translator.file.id or None, listed, work.secrets)


def _lost_from(file: Resource) -> Iterator[Loss]:
    if file.trigger_type != "manual":
        schedule = f" ({as_text(cron)})" if (cron := file.trigger_config.get("cron")) else ""
        message = (
            f"The {file.trigger_type} trigger{schedule} is not set up. POST it to the workflow's triggers."
        )
        yield Loss(code="trigger_not_created", message=message)
    if unread := [key for key in file.unread() if key not in _OF_THE_EDITOR]:
        yield Loss(code="setting_ignored", message=f"Not kept: {', '.join(unread)}.")


class _Translator:
    def __init__(self, file: Resource) -> None:
        self.file = file
        self._drawing = drawing = file.definition or file
        refuse_repeated(box.id for box in drawing.nodes)
        at: list[Part] = ["definition", "nodes"] if file.definition else ["nodes"]
        self._settings = {box.id: settings_of(box, [*at, i]) for i, box in enumerate(drawing.nodes)}
        entry = next((each for each in self._settings.values() if isinstance(each, UserInput)), UserInput())
        entry.variables = entry.declared or file.variables
        self._input = schema_of(entry.variables, is_checked=entry.is_checked)
        for name, schema in schema_of(file.variables, is_checked=False)["properties"].items():
            self._input["properties"].setdefault(name, schema)

    def attempt(self, draft: Flow | None) -> tuple[Canvas, Work]:
        work = Work(self._names(), Sources(draft) if draft else None)
        nodes: list[JsonObject] = []
        edges = list(edges_of(self._drawing.edges, self._settings, work.losses))
        added, entries = [], {}
        for box in self._drawing.nodes:
            chain = _nodes_for(box, self._settings[box.id], Step(box.id, work))
            nodes += chain
            entries[box.id] = chain[0]["id"]
            added += [{"source": one["id"], "target": other["id"]} for one, other in pairwise(chain)]
        edges = [edge | {"target": entries[edge["target"]]} for edge in edges] + added
        answer = draft and _last_answer(draft, work.names)
        _store_copies(nodes, work.names)
        contract = given(
            input=self._input,
            state=work.names.state and {"type": "object", "properties": work.names.state},
            output_bindings=answer and {"answer": answer},
        )
        details = {"name": self.file.name, "description": self.file.description, "contract": contract}
        return Canvas.model_validate(details | {"nodes": nodes, "edges": edges}), work

    def _names(self) -> Names:
        names = Names({box.id: box.container for box in self._drawing.nodes}, self._input["properties"])
        names.offers = {node_id: settings.offer(node_id) for node_id, settings in self._settings.items()}
        for node_id, settings in self._settings.items():
            if isinstance(settings, VariableAssignment):
                fields = {target: names.target(target, node_id) for target in settings.targets}
                names.offers[node_id].outputs = {
                    name: Path.of("nodes", node_id, field.head)
                    for target, field in fields.items()
                    for name in (target, target.rpartition(".")[2])
                }
        return names


def _nodes_for(box: Box, settings: Settings, step: Step) -> list[JsonObject]:
    """Those that are put before it, and then the node itself."""
    label, description = (as_text(box.data.get(key) or "") for key in ("label", "description"))
    node: JsonObject = {"id": box.id, "type": box.kind if is_name(box.kind) else "unknown"}
    node |= settings.translate(step)
    node |= given(label=label, description=description, width=box.width, height=box.height, style=box.style)
    if unread := settings.unread():
        step.lose("setting_ignored", f"Not kept from {label or box.id}: {', '.join(unread)}.")
    if "ports" in node:
        step.lose(
            "external_node", f"{label or box.id} is of the type {box.kind!r}, which cannot run as it is."
        )
        node["ports"]["outputs"] = step.work.names.read_from.setdefault(box.id, {})
    chain = [*step.before, node]
    for above, each in enumerate(reversed(chain)):
        if above:
            each["label"] = f"{label or box.id}: {each['id'].rpartition('.')[2]}"
        position = box.position and {"x": box.position.x, "y": box.position.y - above * _STACKED_BY}
        each.update(given(parent=box.container, position=position))
    return chain


def _store_copies(nodes: list[JsonObject], names: Names) -> None:
    for node in nodes:
        for field, output in names.copies.get(node["id"], {}).items():
            node.setdefault("writes", {})[str(Path.of("state", field))] = {
                "path": str(output),
                "default": None,
            }


def _last_answer(draft: Flow, names: Names) -> JsonObject | None:
    """Clouisle gives the last answer alone. None if no run can have more than one."""
    graph, answers = draft.graph, [step.id for step in draft.steps if step.type.kind == "answer"]
    together = graph.set_of(answers)
    if not any(
        draft.level_of[a] or together & (graph.ancestors[a] | draft.certainty.beside[a]) for a in answers
    ):
        return None
    layers: dict[str, int] = {}
    for node_id in graph.order:  # Clouisle runs a layer at a time, and has none of the nodes that are added
        layers[node_id] = max((layers.get(p, 0) for p in graph.parents[node_id]), default=0) + (
            node_id in names.offers
        )
    listed = {node_id: index for index, node_id in enumerate(names.offers)}
    answers.sort(
        key=lambda a: [(layers[each], listed[each]) for each in [a, *draft.containers_around(a)][::-1]]
    )
    paths = (
        names.last_value(a, "answer") if draft.level_of[a] else Path.of("nodes", a, "answer") for a in answers
    )
    return {"first": [*({"path": str(path)} for path in list(paths)[::-1]), {"value": ""}]}
