"""Turns a node's settings and inputs into what a chat model is sent."""

from collections.abc import Sequence

from edgewise_core.nodes.models.common import Sampling
from edgewise_core.values import Json, JsonObject, NodeFailure, as_text, preview
from edgewise_executor.effects.call import EffectCall
from edgewise_executor.effects.models.pictures import Pictures
from edgewise_platform.llm import ChatOptions, Message, system, user
from edgewise_platform.llm.client import OnText


def options_of(config: Sampling) -> ChatOptions:
    return ChatOptions(config.temperature, config.top_p, config.max_tokens, config.seed, extra=config.extra)


def forwarding(call: EffectCall) -> OnText:
    async def forward(text: str) -> None:
        call.stream(text)

    return forward


def paragraphs(*texts: str | None) -> str:
    return "\n\n".join(filter(None, texts))


async def images_of(pictures: Pictures, call: EffectCall) -> list[str]:
    return [each.data_url for each in await pictures.read_all(call.tenant_id, call.inputs.get("images"))]


def conversation(inputs: JsonObject, images: Sequence[str] = ()) -> list[Message]:
    """From the inputs system, history, context and prompt."""
    messages = [system(inputs["system"])] if inputs.get("system") else []
    messages += map(_earlier, inputs.get("history") or ())
    question = paragraphs(_material(inputs.get("context")), inputs["prompt"])
    return [*messages, user(question, images)] if question or images or not messages else messages


def _material(context: Json) -> str:
    if isinstance(context, dict):
        return "\n".join(f"{name}: {as_text(value)}" for name, value in context.items())
    return "" if context is None else as_text(context)


def _earlier(message: Json) -> Message:
    match message:
        case {"role": "system" | "user" | "assistant" as role, "content": content}:
            return {"role": role, "content": as_text(content)}
    wanted = "a role (system, user or assistant) and content"
    raise NodeFailure(
        "wrong_type", f"Each message of the history needs {wanted}, but one is {preview(message)}."
    )
