from edgewise_core.canvas.ports import Port, Ports
from edgewise_core.language.expressions import Scope
from edgewise_core.nodes.declaration import Finished, NodeType, PureConfig
from edgewise_core.values import JsonObject
from edgewise_core.values.paths import Path


class Trigger(PureConfig):
    def run(self, _inputs: JsonObject, scope: Scope) -> Finished:
        return Finished({name: scope.read(Path("context", (name,))) for name in TRIGGER.ports.outputs})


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
