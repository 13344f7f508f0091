from edgewise_core.canvas.ports import Port, Ports
from edgewise_core.language.expressions import Scope
from edgewise_core.nodes.declaration import Finished, NodeType, PureConfig
from edgewise_core.values import JsonObject, as_text

ANSWER_FIELD = "answer"


class Answer(PureConfig):
    def run(self, inputs: JsonObject, _scope: Scope) -> Finished:
        return Finished({ANSWER_FIELD: as_text(inputs["text"])})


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
