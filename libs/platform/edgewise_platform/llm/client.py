from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Self, TypeAlias

from edgewise.models.usage import Usage
from edgewise_core.values import Json, JsonObject, preview
from edgewise_platform.llm import wire
from edgewise_platform.llm.answers import Shape, parse_answer
from edgewise_platform.llm.assembly import Assembly
from edgewise_platform.llm.endpoint import Endpoint
from edgewise_platform.llm.errors import ModelError
from edgewise_platform.llm.loading import load
from edgewise_platform.llm.replies import ChatReply, Embeddings, Structured
from edgewise_platform.llm.requests import ChatOptions, Message, adapted, assistant, user

if TYPE_CHECKING:
    import httpx2

    from edgewise_platform.llm.connection import Connection

OnText: TypeAlias = Callable[[str], Awaitable[None]]

_CHAT = "/chat/completions"
_DEFAULTS = ChatOptions()
_EMBEDDING_BATCH = 64


class ModelClient:
    """One model. Every call raises ModelError if there is no usable answer."""

    def __init__(
        self,
        endpoint: Endpoint,
        *,
        http: "httpx2.AsyncClient | None" = None,
        on_usage: Callable[[Usage], Awaitable[None]] | None = None,
        idempotency_key: str | None = None,
    ) -> None:
        """`http` stays the caller's to close. `on_usage` hears of every reply, rejected ones too."""
        self.endpoint = endpoint
        self._http = http
        self._owns_http = http is None
        self._on_usage = on_usage
        self._idempotency_key = idempotency_key
        self._connection: Connection | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        if self._http and self._owns_http:
            await self._http.aclose()

    async def connection(self) -> "Connection":
        """For the routes that have no method here."""
        await load("edgewise_platform.llm.connection")
        if self._connection is None:
            from edgewise_platform.llm.connection import Connection  # noqa: PLC0415
            from edgewise_platform.llm.http import http_client  # noqa: PLC0415

            self._http = self._http or http_client()
            self._connection = Connection(self.endpoint, self._http, self._idempotency_key)
        return self._connection

    async def count(self, usage: Usage) -> None:
        if self._on_usage:
            await self._on_usage(usage)

    async def chat(
        self, messages: Sequence[Message], options: ChatOptions = _DEFAULTS, *, on_text: OnText | None = None
    ) -> ChatReply:
        """With `on_text` the reply is streamed: it gets each piece of the answer, and no reasoning."""
        body = options.fields() | {"model": self.endpoint.model, "messages": list(messages), "stream": False}
        if on_text:
            body |= {"stream": True, "stream_options": {"include_usage": True}}
        while True:
            try:
                return await (self._streamed(body, on_text) if on_text else self._whole(body))
            except ModelError as error:
                simpler = adapted(body, error.message) if error.code == "model_bad_request" else None
                if simpler is None:
                    raise
                body = simpler

    async def structured(
        self,
        messages: Sequence[Message],
        schema: JsonObject,
        options: ChatOptions = _DEFAULTS,
        *,
        attempts: int = 3,
        convert: Callable[[Json], Json] | None = None,
        check: Callable[[Json], None] | None = None,
    ) -> Structured:
        """A value that fits the schema. A model that gives none is told why, and asked again.

        `convert` is given the value before it is held to the schema. `check` may reject it further, by
        raising ValueError with the reason.
        """
        shape = Shape(schema)

        def read(text: str) -> Json:
            value = parse_answer(text)
            value = shape.checked(convert(value) if convert else value)
            if check:
                check(value)
            return value

        options = replace(options, response_format=shape.response_format)
        answer = await self.until_readable(shape.announced_in(messages), read, options, attempts=attempts)
        if answer.reply.finish_reason == "length" and answer.reply.text.rstrip()[-1:].isdigit():
            raise _unusable(answer.reply, "the number may lack digits")  # any other cut breaks the JSON
        return answer

    async def until_readable(
        self, messages: Sequence[Message], read: Callable[[str], Json], options: ChatOptions, *, attempts: int
    ) -> Structured:
        """`read` is given each answer, without its reasoning. It raises ValueError with what is wrong."""
        usage = Usage()
        correction: list[Message] = []
        while True:
            reply = await self.chat([*messages, *correction], options)
            usage, attempts = usage + reply.usage, attempts - 1
            try:
                return Structured(read(reply.text), reply, usage)
            except ValueError as error:
                if attempts <= 0:
                    raise _unusable(reply, str(error)) from None
                again = f"That reply cannot be used: {error}. Reply again, with the JSON only."
                correction = [assistant(reply.text or "(nothing)"), user(again)]

    async def embed(self, texts: Sequence[str]) -> Embeddings:
        """A vector for each text, in order."""
        connection, vectors, usage = await self.connection(), [], Usage()
        for start in range(0, len(texts), _EMBEDDING_BATCH):
            batch = list(texts[start : start + _EMBEDDING_BATCH])
            body = {"model": self.endpoint.model, "input": batch, "encoding_format": "float"}
            reply = wire.read(wire.Vectors, await connection.post("/embeddings", body))
            await self.count(reply.usage.as_usage())
            usage += reply.usage.as_usage()
            if len(reply.data) != len(batch):
                message = f"The model gave {len(reply.data)} vectors for {len(batch)} texts."
                raise ModelError("model_bad_response", message)
            vectors += [vector.embedding for vector in sorted(reply.data, key=lambda vector: vector.index)]
        return Embeddings(vectors, usage)

    async def _whole(self, body: JsonObject) -> ChatReply:
        connection, assembly = await self.connection(), Assembly()
        assembly.add(wire.read(wire.Completion, await connection.post(_CHAT, body)))
        assembly.finish()
        await self.count(assembly.usage)
        return assembly.reply()

    async def _streamed(self, body: JsonObject, on_text: OnText) -> ChatReply:
        connection, assembly = await self.connection(), Assembly()

        async def take(event: Json) -> None:
            if text := assembly.add(wire.read(wire.Chunk, event)):
                await on_text(text)

        whole = await connection.stream(_CHAT, body, take)
        if whole is not None and (text := assembly.add(wire.read(wire.Completion, whole))):
            await on_text(text)
        await self.count(assembly.usage)
        if whole is None and not assembly.finish_reason:
            raise ModelError("model_interrupted", "The model's reply broke off.", raw=assembly.raw)
        if rest := assembly.finish():
            await on_text(rest)
        return assembly.reply()


def _unusable(reply: ChatReply, why: str) -> ModelError:
    cut = " It was cut off by the limit on tokens." if reply.finish_reason == "length" else ""
    message = f"The model's answer cannot be used: {why}.{cut} It wrote {preview(reply.raw, 500)}."
    return ModelError("model_invalid_answer", message, raw=reply.raw)
