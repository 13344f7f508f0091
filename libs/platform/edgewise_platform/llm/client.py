from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Self, TypeAlias

from edgewise.models.usage import Usage
from edgewise_core.values import Json, JsonObject, preview
from edgewise_platform.llm import wire
from edgewise_platform.llm.answers import Shape, parse_answer
from edgewise_platform.llm.assembly import Assembly
from edgewise_platform.llm.concessions import Negotiation
from edgewise_platform.llm.endpoint import Endpoint
from edgewise_platform.llm.errors import ModelError
from edgewise_platform.llm.lessons import learn, recall
from edgewise_platform.llm.loading import load
from edgewise_platform.llm.messages import replayable
from edgewise_platform.llm.replies import ChatReply, Embeddings, Structured
from edgewise_platform.llm.requests import ChatOptions, Message, assistant, user

if TYPE_CHECKING:
    import httpx2

    from edgewise_platform.llm.connection import Connection

OnText: TypeAlias = Callable[[str], Awaitable[None]]

_CHAT = "/chat/completions"
_DEFAULTS = ChatOptions()
_EMBEDDING_BATCH = 64
_BATCH_SIZE, _BEGINS_IN_THOUGHT = "batch size", "begins in thought"


class ModelClient:
    """One model. Every call raises ModelError if there is no usable answer."""

    def __init__(
        self,
        endpoint: Endpoint,
        *,
        http: "httpx2.AsyncClient | None" = None,
        on_usage: Callable[[Usage], Awaitable[None]] | None = None,
        on_note: Callable[[str], None] | None = None,
        idempotency_key: str | None = None,
    ) -> None:
        """`http` stays the caller's to close. `on_usage` hears of every reply, rejected ones too.

        `on_note` hears of each setting that the server refused, and that a reply was made without.
        """
        self.endpoint = endpoint
        self._http = http
        self._owns_http = http is None
        self._on_usage = on_usage
        self._on_note = on_note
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
        """With `on_text` the reply is streamed: it gets each piece of the answer, as far as that is known."""
        body = options.fields() | {"model": self.endpoint.model, "messages": list(map(replayable, messages))}
        body |= {"stream": True, "stream_options": {"include_usage": True}} if on_text else {"stream": False}
        negotiation = Negotiation(self.endpoint, body, options)
        while True:
            try:
                reply = await self._ask(negotiation.request, options, on_text)
                break
            except ModelError as error:
                negotiation.give_way(error)
        for note in negotiation.settle():
            if self._on_note:
                self._on_note(note)
        return reply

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
        """A vector for each text, in order. A batch that is refused is halved."""
        connection, vectors, usage = await self.connection(), list[list[float]](), Usage()
        size = known = recall(self.endpoint, _BATCH_SIZE, _EMBEDDING_BATCH)
        while batch := list(texts[len(vectors) : len(vectors) + size]):
            try:
                sent = await connection.post("/embeddings", {"model": self.endpoint.model, "input": batch})
            except ModelError as error:
                is_refusal = error.code == "model_bad_request" or "batch" in error.complaint.lower()
                if not is_refusal or len(batch) == 1:
                    raise
                size = len(batch) // 2
                continue
            reply = wire.read(wire.Vectors, sent)
            await self.count(reply.usage.as_usage())
            usage += reply.usage.as_usage()
            if len(reply.data) != len(batch):
                message = f"The model gave {len(reply.data)} vectors for {len(batch)} texts."
                raise ModelError("model_bad_response", message)
            vectors += [vector.embedding for vector in sorted(reply.data, key=lambda vector: vector.index)]
        if size != known:
            learn(self.endpoint, _BATCH_SIZE, value=size)
        return Embeddings(vectors, usage)

    async def _ask(self, body: JsonObject, options: ChatOptions, on_text: OnText | None) -> ChatReply:
        # Text that is passed on cannot be taken back, so until a reply has shown it, the name is a hint.
        may_think = bool(recall(self.endpoint, _BEGINS_IN_THOUGHT, "think" in self.endpoint.model.lower()))
        assembly = Assembly(may_begin_in_thought=may_think, stop=() if "stop" in body else options.stop)
        connection = await self.connection()

        async def take(event: Json) -> None:
            if (text := assembly.add(wire.read(wire.Chunk, event))) and on_text:
                await on_text(text)

        whole = await (
            connection.stream(_CHAT, body, take) if body["stream"] else connection.post(_CHAT, body)
        )
        if is_whole := whole is not None or not body["stream"]:
            assembly.add(wire.read(wire.Completion, whole))
        await self.count(assembly.usage)
        if not is_whole and not assembly.finish_reason:
            raise ModelError("model_interrupted", "The model's reply broke off.", raw=assembly.raw)
        reply = assembly.reply()
        if reply.raw and assembly.began_in_thought != may_think:
            learn(self.endpoint, _BEGINS_IN_THOUGHT, value=assembly.began_in_thought)
        if on_text and (rest := assembly.rest_of(reply)):
            await on_text(rest)
        return reply


def _unusable(reply: ChatReply, why: str) -> ModelError:
    cut = " It was cut off by the limit on tokens." if reply.finish_reason == "length" else ""
    message = f"The model's answer cannot be used: {why}.{cut} It wrote {preview(reply.raw, 500)}."
    return ModelError("model_invalid_answer", message, raw=reply.raw)
