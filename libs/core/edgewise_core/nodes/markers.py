"""Nodes that compute nothing: they mark a place in the flow or on the drawing."""

from edgewise_core.language.expressions import Scope
from edgewise_core.nodes.declaration import Config, Finished, NodeType, PureConfig
from edgewise_core.values import JsonObject


class Marker(PureConfig):
    def run(self, _inputs: JsonObject, _scope: Scope) -> Finished:
        return Finished()


class Comment(Config):
    text: str = ""

    def summary(self) -> str:
        return self.text


START = NodeType("start", "Start", "Where a run begins.", "entry", Marker)
PROCESS = NodeType("process", "Process", "A named step that does nothing by itself.", "step", Marker)
COMMENT = NodeType("comment", "Comment", "A note on the drawing. It never runs.", "note", Comment)
