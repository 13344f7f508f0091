"""What is sent to a chat model."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from edgewise_core.values import JsonObject

Message: TypeAlias = JsonObject
"""In the protocol's own shape, so that a conversation can be stored and sent again as it is."""


def system(text: str) -> Message:
    return {"role": "system", "content": text}


def user(text: str, images: Sequence[str] = ()) -> Message:
    """Each image is a `data:` URL, or an address that the model's server can fetch."""
    if not images:
        return {"role": "user", "content": text}
    pictures = ({"type": "image_url", "image_url": {"url": url}} for url in images)
    return {"role": "user", "content": [{"type": "text", "text": text}, *pictures]}


def assistant(text: str) -> Message:
    return {"role": "assistant", "content": text}


def tool_result(call_id: str, text: str) -> Message:
    return {"role": "tool", "tool_call_id": call_id, "content": text}


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    description: str
    parameters: JsonObject
    """The JSON Schema of its arguments."""


@dataclass(frozen=True, slots=True)
class ChatOptions:
    """What is None is left to the server."""

    temperature: float | None = None
    top_p: float | None = None
    max_tokens: int | None = None
    seed: int | None = None
    stop: Sequence[str] = ()
    tools: Sequence[Tool] = ()
    top_logprobs: int | None = None
    """Ask for the probabilities of this many alternatives to each token."""
    response_format: JsonObject | None = None
    """A server may refuse or ignore it, so the caller also tells the model, and checks the answer."""
    extra: JsonObject = field(default_factory=dict)
    """Further fields of the request, such as `reasoning_effort`."""

    def fields(self) -> JsonObject:
        tools = [
            {
                "type": "function",
                "function": {
                    "name": tool.name,
                    "description": tool.description,
                    "parameters": tool.parameters,
                },
            }
            for tool in self.tools
        ]
        fields = {
            "temperature": self.temperature,
            "top_p": self.top_p,
            "max_tokens": self.max_tokens,
            "seed": self.seed,
            "stop": list(self.stop) or None,
            "tools": tools or None,
            "logprobs": True if self.top_logprobs else None,
            "top_logprobs": self.top_logprobs,
            "response_format": self.response_format,
        }
        return self.extra | {name: value for name, value in fields.items() if value is not None}
