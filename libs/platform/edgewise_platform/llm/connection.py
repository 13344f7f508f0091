"""The only module that knows the SDK. Its errors become ModelErrors here."""

import asyncio
import hashlib
import json
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from itertools import count
from urllib.parse import parse_qsl

import httpx2
import openai

from edgewise_core.values import Json, JsonObject, canonical, preview
from edgewise_core.values.wire import dump_json
from edgewise_platform.llm.endpoint import Endpoint
from edgewise_platform.llm.errors import ModelError
from edgewise_platform.llm.faults import error_of, fault_in, quoted, status_in
from edgewise_platform.llm.http import UnboundedReply

_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.5, 8
_BAD_GATEWAY = 502


class _Sdk(openai.AsyncOpenAI):
    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        """Without those from OPENAI_ variables, which are the host's and must not reach a tenant's server."""
        return {
            "Accept": "application/json",
            "Content-Type": "application/json",
            "User-Agent": "edgewise",
            # Azure's dated API, which its query gives away, reads the key from a header of its own.
            **({"api-key": self.api_key} if "api-version" in self.default_query else {}),
        }


class Connection:
    def __init__(self, endpoint: Endpoint, http: httpx2.AsyncClient, idempotency_key: str | None) -> None:
        self._endpoint = endpoint
        self._idempotency_key = idempotency_key
        base_url, _, query = endpoint.base_url.partition("?")
        try:
            url = httpx2.URL(base_url.rstrip("/").removesuffix("/chat/completions"))
        except httpx2.InvalidURL:
            url = httpx2.URL()
        if url.scheme not in ("http", "https"):
            message = f"The URL of the model {endpoint.model!r} should be like https://models.example.com/v1."
            raise ModelError("model_not_configured", message)
        self._sdk = _Sdk(
            base_url=url,
            default_query=dict(parse_qsl(query)),
            api_key=endpoint.api_key or "none",  # the SDK would otherwise send the host's OPENAI_API_KEY
            max_retries=endpoint.max_retries,
            timeout=http.timeout,
            http_client=http,
        )

    async def post(self, path: str, body: JsonObject) -> Json:
        return await self._retried(
            lambda: self._sdk.post(
                path, cast_to=object, content=dump_json(body), options={"headers": self._headers(body)}
            )
        )

    async def post_form(
        self, path: str, fields: JsonObject, files: Mapping[str, tuple[str, bytes, str]]
    ) -> Json:
        """Each file is its name, content and media type."""
        async with self._translated():
            headers = self._headers(fields) | {"Content-Type": "multipart/form-data"}
            return await self._sdk.post(
                path, cast_to=object, body=fields, files=list(files.items()), options={"headers": headers}
            )

    async def get(self, path: str) -> Json:
        async with self._translated():
            return await self._sdk.get(path, cast_to=object)

    async def download(self, path: str) -> bytes:
        async with self._translated():
            reply = await self._sdk.get(path, cast_to=httpx2.Response, options={"headers": {"Accept": "*/*"}})
            return reply.content

    async def stream(self, path: str, body: JsonObject, take: Callable[[Json], Awaitable[None]]) -> Json:
        """Once a stream has begun it is not retried, as its text may have been passed on.

        Returns the whole reply of a server that cannot stream, and otherwise None.
        """
        return await self._retried(lambda: self._stream(path, body, take))

    async def _stream(self, path: str, body: JsonObject, take: Callable[[Json], Awaitable[None]]) -> Json:
        events = await self._sdk.post(
            path,
            cast_to=object,
            content=dump_json(body),
            options={"headers": self._headers(body)},
            stream=True,
            stream_cls=openai.AsyncStream[object],
        )
        async with events:
            media_type = events.response.headers.get("Content-Type", "").lower()
            if "json" in media_type:
                return json.loads(await events.response.aread()) or {}
            has_begun = False
            try:
                async for event in events:
                    has_begun = True
                    await take(event)
            except openai.APIError as error:
                if not has_begun and status_in(error.body):
                    return {"error": error.body}
                message = f"The model's reply broke off{quoted(self._endpoint, error.body)}."
                raise ModelError("model_interrupted", message) from None
        if not has_begun and "event-stream" not in media_type:
            message = f"The model's server sent {preview(media_type)}, not a stream. Check its base URL."
            raise ModelError("model_bad_response", message)
        return None

    async def _retried(self, send: Callable[[], Awaitable[Json]]) -> Json:
        """The SDK retries by the status alone, so it misses a failure that comes as a 200."""
        async with self._translated():
            for retries in count():
                if not (fault := fault_in(reply := await send())):
                    break
                error = error_of(self._endpoint, status_in(fault) or _BAD_GATEWAY, fault)
                if not error.is_transient or retries == self._endpoint.max_retries:
                    raise error
                await asyncio.sleep(min(_FIRST_PAUSE_SECONDS * 2**retries, _LONGEST_PAUSE_SECONDS))
            return reply

    def _headers(self, body: JsonObject) -> dict[str, str]:
        """One step may send several requests, and each needs a key of its own."""
        if not self._idempotency_key:
            return {}
        digest = hashlib.sha256(canonical(body).encode()).hexdigest()[:16]
        return {"Idempotency-Key": f"{self._idempotency_key}-{digest}"}

    @asynccontextmanager
    async def _translated(self) -> AsyncIterator[None]:
        server = f"The server of the model {self._endpoint.model!r}"
        try:
            async with asyncio.timeout(self._endpoint.timeout_seconds):
                yield
        except TimeoutError:
            message = f"{server} did not finish in {self._endpoint.timeout_seconds:g} seconds."
            raise ModelError("model_timeout", message) from None
        except (openai.APIConnectionError, httpx2.TransportError) as error:
            cause = type(error.__cause__ or error).__name__
            raise ModelError("model_unavailable", f"{server} cannot be reached ({cause}).") from None
        except openai.APIStatusError as error:
            wait = error.response.headers.get("Retry-After", "")[:9]
            seconds = float(wait) if wait.isdecimal() else None
            raise error_of(self._endpoint, error.status_code, error.body, seconds) from None
        except UnboundedReply as error:
            raise ModelError("model_bad_response", f"The model's reply {error}.") from None
        except (json.JSONDecodeError, UnicodeDecodeError, RecursionError):
            raise ModelError("model_bad_response", f"{server} sent something that is not JSON.") from None
