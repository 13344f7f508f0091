"""The one client for OpenAI-compatible servers. The SDK is not loaded until the first call."""

from edgewise_platform.llm.client import ModelClient
from edgewise_platform.llm.endpoint import Endpoint
from edgewise_platform.llm.errors import ModelError
from edgewise_platform.llm.replies import ChatReply, Embeddings, Structured, ToolCall
from edgewise_platform.llm.requests import ChatOptions, Message, Tool, assistant, system, tool_result, user

__all__ = [
    "ChatOptions",
    "ChatReply",
    "Embeddings",
    "Endpoint",
    "Message",
    "ModelClient",
    "ModelError",
    "Structured",
    "Tool",
    "ToolCall",
    "assistant",
    "system",
    "tool_result",
    "user",
]
