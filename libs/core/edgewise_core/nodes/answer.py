from collections.abc import Collection

from edgewise_core.canvas.ports import Port, Ports
from edgewise_core.language import tree as t
from edgewise_core.nodes.declaration import Meaning, NodeType, PureConfig

ANSWER_FIELD = "answer"


class Answer(PureConfig):
    def meaning(self, _inputs: Collection[str]) -> Meaning:
        return Meaning({ANSWER_FIELD: t.Apply("form:cast", (t.Name("text"),), {"to": "string"})})


ANSWER = NodeType(
    "answer",
    "Answer",
    "Adds text to the run's answer, and lets the route go on. A model's reply streams through it.",
    "answer",
    Answer,
    Ports(
        inputs={"text": Port(required=True, description="What to say; anything but text is printed as JSON")},
        outputs={ANSWER_FIELD: Port(type="string", description="The text that was added")},
    ),
)
