"""What doctor asks the installation's models, through the client that the services use."""

from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import replace
from typing import TypeAlias

from edgewise_cli.upkeep.findings import Finding
from edgewise_platform.llm import ChatOptions, Endpoint, ModelClient, ModelError, Tool, tool_result, user
from edgewise_platform.settings import Settings, SetupError

_Trial: TypeAlias = Callable[[ModelClient], Awaitable[str]]
"""Says what works, or raises."""

_LISTING_SECONDS, _TRIAL_SECONDS = 10, 120
_GREETING = [user("Reply with one word: hello")]
_CODE = "7391"
_TEXTS = 32
_GREEN_SQUARE = (
    "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAEAAAABACAIAAAAlC+aJAAAATUlEQVR42u3PQQ0AAAgEoNP+nbWBfz"
    "doQGXyWicCAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICArcFUYYBf4Fjt4EAAAAASUVORK5CYI"
    "I="
)


class _Lacking(Exception):
    """The server answered, but not as the feature needs."""


async def check_language_model(settings: Settings) -> Finding:
    """By its server's list of models, which costs no tokens."""
    try:
        endpoint = Endpoint.configured(settings).within(_LISTING_SECONDS, retries=0)
        async with ModelClient(endpoint) as client:
            await (await client.connection()).get("/models")
    except ModelError as error:
        return Finding("language_model", "warning", _explained(error))
    detail = f"The server of {endpoint.model} answers. Add --model to try each feature."
    return Finding("language_model", "ok", detail)


async def try_models(settings: Settings) -> AsyncIterator[Finding]:
    if settings.llm_model or not settings.remote_embedding_model:
        async for finding in _try_chat_model(settings):
            yield finding
    if settings.remote_embedding_model:
        try:
            yield await _tried("embeddings", Endpoint.for_embeddings(settings), _embeddings)
        except SetupError as error:
            yield Finding("embeddings", "error", str(error))


async def _try_chat_model(settings: Settings) -> AsyncIterator[Finding]:
    try:
        endpoint = Endpoint.configured(settings)
    except ModelError as error:
        yield Finding("chat", "error", error.message)
        return
    if (chat := await _tried("chat", endpoint, _chat)).status != "ok":
        yield replace(chat, status="error")
        return
    yield chat
    for name, trial in _FEATURES.items():
        yield await _tried(name, endpoint, trial)
    yield await _tried("pictures", Endpoint.configured(settings, settings.vision_model), _pictures)


async def _tried(name: str, endpoint: Endpoint, trial: _Trial) -> Finding:
    notes: list[str] = []
    try:
        async with ModelClient(endpoint.within(_TRIAL_SECONDS), on_note=notes.append) as client:
            detail = await trial(client)
    except ModelError as error:
        return Finding(name, "warning", _explained(error))
    except _Lacking as lack:
        return Finding(name, "warning", str(lack))
    return Finding(name, "ok", " ".join([detail, *dict.fromkeys(notes)]))


def _explained(error: ModelError) -> str:
    is_unreachable = error.code == "model_unavailable" and error.status is None
    if is_unreachable or error.code in ("model_unauthorized", "model_not_found"):
        return f"{error.message} Check its URL, name and key in the settings."
    return error.message


async def _chat(client: ModelClient) -> str:
    reply = await client.chat(_GREETING)
    if not reply.text.strip():
        raise _Lacking(f"{client.endpoint.model} gave an empty answer.")
    return f"{client.endpoint.model} answers{', and its reasoning is kept apart' if reply.reasoning else ''}."


async def _streaming(client: ModelClient) -> str:
    pieces = []

    async def hear(piece: str) -> None:
        pieces.append(piece)

    reply = await client.chat([user("Write the numbers from 1 to 20, and nothing else.")], on_text=hear)
    if not pieces[1:]:
        raise _Lacking("The reply came all at once, so text will not appear as it is written.")
    if not reply.usage.total_tokens:
        raise _Lacking("Replies are streamed, but with no count of tokens, so usage will miss them.")
    return "Text arrives as it is written, and its tokens are counted."


async def _sampling(client: ModelClient) -> str:
    await client.chat(_GREETING, ChatOptions(temperature=0, top_p=0.9, max_tokens=200, seed=1))
    return "A node may set temperature, top_p, max_tokens and seed."


async def _json(client: ModelClient) -> str:
    schema = {"type": "object", "properties": {"age": {"type": "integer"}}, "required": ["age"]}
    await client.structured([user("Ada is 36 years old. Give her age.")], schema)
    return "Answers fit a JSON schema."


async def _tools(client: ModelClient) -> str:
    door = {"type": "object", "properties": {"door": {"type": "string"}}, "required": ["door"]}
    options = ChatOptions(tools=[Tool("door_code", "Looks up the code of a door.", door)])
    question = user("What is the code of the north door? Look it up with your tool.")
    reply = await client.chat([question], options)
    if not reply.tool_calls:
        raise _Lacking(
            "The model did not call the tool that it was given. Agents and the assistant need that."
        )
    results = [tool_result(call.id, _CODE) for call in reply.tool_calls]
    if _CODE not in (await client.chat([question, reply.message, *results], options)).text:
        raise _Lacking("The model called a tool, but did not answer with its result.")
    return "The model calls a tool and uses its result."


async def _probabilities(client: ModelClient) -> str:
    reply = await client.chat(_GREETING, ChatOptions(top_logprobs=20))
    if not (count := max((len(token.alternatives) for token in reply.tokens), default=0)):
        raise _Lacking(
            "The server gives none. Classifiers work, but a confidence_threshold cannot be applied."
        )
    return f"The server gives them for {count} alternatives, so classifiers have a confidence."


async def _pictures(client: ModelClient) -> str:
    reply = await client.chat(
        [user("What colour is this picture? Reply with one English word.", [_GREEN_SQUARE])]
    )
    if not any(colour in reply.text.lower() for colour in ("green", "lime")):
        raise _Lacking(f"{client.endpoint.model} took a picture, but could not tell its colour.")
    return f"{client.endpoint.model} sees pictures."


async def _embeddings(client: ModelClient) -> str:
    embedded = await client.embed([f"Text number {number}" for number in range(_TEXTS)])
    return f"{client.endpoint.model} gives vectors of {len(embedded.vectors[0])} numbers."


_FEATURES: dict[str, _Trial] = {
    "streaming": _streaming,
    "sampling": _sampling,
    "json": _json,
    "tools": _tools,
    "probabilities": _probabilities,
}
