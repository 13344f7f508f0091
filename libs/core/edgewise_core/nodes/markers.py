"""Nodes that compute nothing: they mark a place in the flow or on the drawing."""

from collections.abc import Collection

from edgewise_core.nodes.declaration import Config, Meaning, NodeType, PureConfig


class Marker(PureConfig):
    def meaning(self, _inputs: Collection[str]) -> Meaning:
        return Meaning({})


class Comment(Config):
    text: str = ""

    def summary(self) -> str:
        return self.text


START = NodeType("start", "Start", "Where a run begins.", "entry", Marker)
PROCESS = NodeType("process", "Process", "A named step that does nothing by itself.", "step", Marker)
COMMENT = NodeType("comment", "Comment", "A note on the drawing. It never runs.", "note", Comment)
