"""What comes back from a model."""

from dataclasses import dataclass

from edgewise.models.usage import Usage
from edgewise_core.values import Json
from edgewise_platform.llm.requests import Message


@dataclass(frozen=True, slots=True)
class ToolCall:
    id: str
    name: str
    arguments: str
    """As the model wrote them: meant to be a JSON object, but not checked."""


@dataclass(frozen=True, slots=True)
class Token:
    text: str
    alternatives: list[tuple[str, float]]
    """What could have stood in its place, itself included, each with its log probability."""


@dataclass(frozen=True, slots=True)
class ChatReply:
    text: str
    """The answer alone."""
    reasoning: str
    raw: str
    """The content as it was written, with any <think> block."""
    finish_reason: str
    usage: Usage
    message: Message
    """As the server sent it, to add to the conversation."""
    tokens: list[Token]
    """Empty unless probabilities were asked for, and the server gives them."""

    @property
    def tool_calls(self) -> list[ToolCall]:
        return [
            ToolCall(call["id"], call["function"]["name"], call["function"]["arguments"])
            for call in self.message.get("tool_calls", ())
        ]


@dataclass(frozen=True, slots=True)
class Structured:
    value: Json
    reply: ChatReply
    """The one that was accepted."""
    usage: Usage
    """Of the rejected replies too."""


@dataclass(frozen=True, slots=True)
class Embeddings:
    vectors: list[list[float]]
    usage: Usage
