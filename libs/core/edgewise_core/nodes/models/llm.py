from typing import Literal

from pydantic import Field

from edgewise_core.canvas.ports import Port, Ports
from edgewise_core.nodes.declaration import NodeType
from edgewise_core.nodes.models.common import HISTORY, IMAGES, REASONING, SYSTEM, USAGE, Checked, Schema
from edgewise_core.values import JsonObject, schemas


class Prompting(Checked):
    response_format: Literal["text", "json"] = "text"
    """With `json` the reply must be a JSON object, which the output `data` holds."""
    json_schema: Schema | None = None
    """What the reply must satisfy. It implies `json`, and gives `data` its type."""
    stop: list[str] = Field(default_factory=list)
    """Texts at which the reply ends."""
    stream: bool = True
    """Send the reply to the run's events as it is written. JSON is not streamed, as it may be rejected."""

    @property
    def wanted(self) -> JsonObject | None:
        """The schema of the reply. None if it is text."""
        if self.json_schema is not None:
            return self.json_schema
        return {"type": "object"} if self.response_format == "json" else None

    def ports(self, declared: Ports) -> Ports:
        outputs = dict(declared.outputs)
        if self.wanted is None:
            del outputs["data"], outputs["raw"]
        else:
            outputs["data"] = outputs["data"].model_copy(update={"type": schemas.inline_refs(self.wanted)})
        return Ports(inputs=declared.inputs, outputs=outputs)


LLM = NodeType(
    "llm",
    "Language model",
    "Asks a language model, and gives its reply as text or as checked JSON.",
    "step",
    Prompting,
    Ports(
        inputs={
            "prompt": Port(type="string", required=True, description="What to ask the model"),
            "system": SYSTEM,
            "context": Port(description="Material for the model to read before the prompt"),
            "history": HISTORY,
            "images": IMAGES,
        },
        outputs={
            "response": Port(type="string", description="The model's reply"),
            "data": Port(description="The reply as a value, if it was asked for as JSON"),
            "raw": Port(type="string", description="That JSON reply as the model wrote it"),
            "reasoning": REASONING,
            "finish_reason": Port(type="string", description="stop, or length if the reply was cut off"),
            "usage": USAGE,
        },
    ),
    reveals_inputs=True,
    file_inputs=("images",),
    streams="response",
)
