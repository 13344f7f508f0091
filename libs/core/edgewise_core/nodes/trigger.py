from collections.abc import Collection

from edgewise_core.canvas.ports import Port, Ports
from edgewise_core.language import tree as t
from edgewise_core.nodes.declaration import Meaning, NodeType, PureConfig
from edgewise_core.values.paths import Path


class Trigger(PureConfig):
    def meaning(self, _inputs: Collection[str]) -> Meaning:
        return Meaning({name: t.Read(Path("context", (name,))) for name in TRIGGER.ports.outputs})


TRIGGER = NodeType(
    "trigger",
    "Trigger",
    "Where a run begins, with what started it.",
    "entry",
    Trigger,
    Ports(
        outputs={
            "trigger": Port(type="string", description="manual, webhook or schedule"),
            "triggered_at": Port(type="string", description="When the run was due, in RFC 3339"),
        }
    ),
)
