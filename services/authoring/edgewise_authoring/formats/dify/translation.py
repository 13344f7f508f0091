"""A whole Dify file as a canvas."""

from collections import defaultdict
from itertools import pairwise

from edgewise.formats.building import FreeNames, Losses, given, path_of, refuse_repeated
from edgewise.formats.documents import read_document
from edgewise.formats.format import Translation
from edgewise.intake import refuse_oversized
from edgewise_authoring.formats.dify.chat_apps import as_workflow
from edgewise_authoring.formats.dify.completeness import refuse_cut_off
from edgewise_authoring.formats.dify.kinds import settings_of
from edgewise_authoring.formats.dify.links import edges_of, parents_in
from edgewise_authoring.formats.dify.records import Box, File, is_wrapped
from edgewise_authoring.formats.dify.step import Settings, Step, Work
from edgewise_authoring.formats.dify.variables import Variables
from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.sources import Sources
from edgewise_core.analysis.topology import DEEPEST_LEVEL
from edgewise_core.canvas import ERROR, Canvas
from edgewise_core.nodes.catalog import Catalog
from edgewise_core.values import JsonObject
from edgewise_core.values.limits import Limits
from edgewise_core.values.model import is_name

_STACKED_BY = 70
"""How far from a node each one that is added for it is drawn."""
_ALWAYS_THERE = ("file_upload", "retriever_resource")
"""Features of Dify's chat window that need no setting here."""
_MOST_ATTEMPTS = 100


def translate(document: JsonObject, limits: Limits) -> Translation:
    if is_wrapped(document):
        document = read_document(document["data"].encode())
    refuse_cut_off(document := document if isinstance(document, dict) else {})
    if not document.get("workflow"):
        document = as_workflow(document)
    refuse_oversized(document["workflow"]["graph"], limits)
    file = File.model_validate(document)
    boxes = file.workflow.graph.nodes
    refuse_repeated(box.id for box in boxes)
    settings = {box.id: settings_of(box, index) for index, box in enumerate(boxes)}
    draft = _Translator(file, settings, None).translate().canvas
    refuse_oversized(vars(draft), limits)
    return _Translator(file, settings, Sources(Flow(draft, Catalog()))).translate()


class _Translator:
    def __init__(self, file: File, settings: dict[str, Settings], sources: Sources | None) -> None:
        self._file, losses = file, Losses()
        parents = parents_in(file.workflow.graph, settings, losses)
        self._work = Work(settings, parents, Variables(file), FreeNames(set(settings)), sources, losses)
        for node_id, each in settings.items():
            each.declare(node_id, self._work.variables)
        self._nodes: list[JsonObject] = []
        self._edges = list(edges_of(file.workflow.graph, self._work))
        self._outgoing = defaultdict(list)
        for edge in self._edges:
            self._outgoing[edge["source"]].append(edge)

    def translate(self) -> Translation:
        work, app, inner_edges, entries = self._work, self._file.app, [], {}
        for box in self._file.workflow.graph.nodes:
            chain = self._add(box, work.settings[box.id])
            entries[box.id] = chain[0]
            inner_edges += [{"source": one, "target": other} for one, other in pairwise(chain)]
        self._edges = [edge | {"target": entries.get(edge["target"], edge["target"])} for edge in self._edges]
        self._edges += inner_edges
        self._keep_the_conversation()
        self._list_what_is_left_out()
        details = {"name": app.name, "description": app.description, "contract": work.variables.contract()}
        canvas = Canvas.model_validate(details | {"nodes": self._nodes, "edges": self._edges})
        return Translation(canvas, None, work.losses.listed(), work.secrets)

    def _add(self, box: Box, settings: Settings) -> list[str]:
        """Returns the ids of the nodes that are put before it, and then its own."""
        step, title = Step(box.id, self._work), settings.title or box.id
        node: JsonObject = {"id": box.id, "type": box.kind if is_name(box.kind) else "unknown"}
        node |= settings.translate(step)
        node |= given(label=settings.title, description=settings.desc, width=box.width, height=box.height)
        if unread := settings.unread():
            step.lose("setting_ignored", f"Not kept from {title}: {', '.join(unread)}.")
        if (retry := settings.retry_config).retry_enabled and retry.max_retries > 0:
            attempts = min(retry.max_retries + 1, _MOST_ATTEMPTS)
            pause = max(retry.retry_interval, 0) / 1000
            node["retry"] = {"max_attempts": attempts, "backoff_seconds": pause, "any_failure": True}
        if set(settings.handles() or ()) - {edge.get("outcome") for edge in self._outgoing[box.id]}:
            node["config"]["may_end"] = True
        after = [self._after_failure(box.id)] if self._goes_on_after_failure(box.id, settings) else []
        for row, each in enumerate([*step.before, node, *after], start=-len(step.before)):
            if row:
                each["label"] = f"{title}: {each['id'].rpartition('.')[2]}"
            position = box.position and {"x": box.position.x, "y": box.position.y + row * _STACKED_BY}
            self._nodes.append(each | given(parent=self._work.parents.get(box.id), position=position))
        return [each["id"] for each in (*step.before, node)]

    def _goes_on_after_failure(self, node_id: str, settings: Settings) -> bool:
        is_handled = any(edge.get("outcome") == ERROR for edge in self._outgoing[node_id])
        return settings.error_strategy in ("default-value", "fail-branch") and not is_handled

    def _after_failure(self, node_id: str) -> JsonObject:
        """With default values the route goes on, and each reader has the default. Otherwise it ends here."""
        failed = self._work.ids.beside(node_id, "failed")
        self._edges.append({"source": node_id, "outcome": ERROR, "target": failed})
        if self._work.settings[node_id].error_strategy == "default-value":
            self._edges += [{"source": failed, "target": edge["target"]} for edge in self._outgoing[node_id]]
        return {"id": failed, "type": "process"}

    def _keep_the_conversation(self) -> None:
        """What Dify keeps by itself is state here: the number of turns, and their messages."""
        variables = self._work.variables
        for node in self._nodes:
            if node["type"] == "start" and variables.has_added("dialogue_count"):
                node["writes"] = {str(variables.added("dialogue_count")): {"value": 1}}
        answers = [node for node in self._nodes if node["type"] == "answer"]
        if not (answers and variables.has_added("memory")):
            return
        reply = str(variables.added("reply"))
        for node in answers:
            node["writes"] = {reply: path_of("nodes", node["id"], "answer")}
        said = {"user": {"path": str(variables.system("query"))}, "assistant": {"path": reply}}
        turn = [{"object": {"role": {"value": role}, "content": content}} for role, content in said.items()]
        last, writes = self._work.ids.take("remember"), {str(variables.added("memory")): {"array": turn}}
        self._nodes.append(
            {"id": last, "type": "process", "label": "Remember this turn", "join": "any", "writes": writes}
        )
        sources = dict.fromkeys(self._outermost(node["id"]) for node in answers)
        self._edges += [{"source": source, "target": last} for source in sources]

    def _outermost(self, node_id: str) -> str:
        for _ in range(DEEPEST_LEVEL):
            node_id = self._work.parents.get(node_id, node_id)
        return node_id

    def _list_what_is_left_out(self) -> None:
        stored = "\0".join(self._work.secrets.values())
        for name, value in self._work.variables.secrets.items():
            if value not in stored:
                self._work.losses.add(
                    None, "setting_ignored", f"No node uses the secret {name}, so it is not kept."
                )
        used = [
            name
            for name, value in sorted(self._file.workflow.features.items())
            if name not in _ALWAYS_THERE and (value.get("enabled") if isinstance(value, dict) else value)
        ]
        if used:
            self._work.losses.add(
                None, "setting_ignored", f"These features of the app are not kept: {', '.join(used)}."
            )
