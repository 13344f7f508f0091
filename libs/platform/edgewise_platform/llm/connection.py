"""The only module that knows the SDK. Its errors become ModelErrors here."""

import asyncio
import hashlib
import json
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager

import httpx2
import openai

from edgewise_core.values import Json, JsonObject, canonical, preview
from edgewise_core.values.wire import dump_json
from edgewise_platform.llm.endpoint import Endpoint
from edgewise_platform.llm.errors import ModelError
from edgewise_platform.llm.http import UnboundedReply

_BY_STATUS = {
    401: ("model_unauthorized", "did not accept the key"),
    402: ("model_quota_exceeded", "says that the quota is used up"),
    403: ("model_unauthorized", "does not allow this call"),
    404: ("model_not_found", "knows no such model or path"),
    408: ("model_timeout", "gave up waiting"),
    429: ("model_rate_limited", "is limiting the rate of calls"),
}


class _Sdk(openai.AsyncOpenAI):
    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        """Without those from OPENAI_ variables, which are the host's and must not reach a tenant's server."""
        return {
            "Accept": "application/json",
            "Content-Type": "application/json",
            "User-Agent": "edgewise",
        }


class Connection:
    def __init__(self, endpoint: Endpoint, http: httpx2.AsyncClient, idempotency_key: str | None) -> None:
        self._endpoint = endpoint
        self._idempotency_key = idempotency_key
        self._sdk = _Sdk(
            base_url=endpoint.base_url,
            api_key=endpoint.api_key or "none",  # the SDK would otherwise send the host's OPENAI_API_KEY
            max_retries=endpoint.max_retries,
            timeout=http.timeout,
            http_client=http,
        )

    async def post(self, path: str, body: JsonObject) -> Json:
        async with self._translated():
            return await self._sdk.post(
                path, cast_to=object, content=dump_json(body), options={"headers": self._headers(body)}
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
        async with self._translated():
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
                is_stream = "event-stream" in media_type
                try:
                    async for event in events:
                        is_stream = True  # whatever it is labelled as
                        await take(event)
                except openai.APIError as error:
                    message = f"The model's reply broke off{self._quote(error.body)}."
                    raise ModelError("model_interrupted", message) from None
            if not is_stream:
                message = f"The model's server sent {preview(media_type)}, not a stream. Check its base URL."
                raise ModelError("model_bad_response", message)
            return None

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
            code, what = _meaning(error)
            message = f"{server} {what} (HTTP {error.status_code}){self._quote(error.body)}."
            wait = error.response.headers.get("Retry-After", "")[:9]
            raise ModelError(code, message, retry_after=float(wait) if wait.isdecimal() else None) from None
        except UnboundedReply as error:
            raise ModelError("model_bad_response", f"The model's reply {error}.") from None
        except (json.JSONDecodeError, UnicodeDecodeError, RecursionError):
            raise ModelError("model_bad_response", f"{server} sent something that is not JSON.") from None

    def _quote(self, body: Json) -> str:
        said = (body.get("message") or body.get("detail")) if isinstance(body, dict) else body
        if not said:
            return ""
        text = str(said).encode(errors="replace").decode()
        if self._endpoint.api_key:
            text = text.replace(self._endpoint.api_key, "[key]")
        return f": {preview(text, 500)}"


def _meaning(error: openai.APIStatusError) -> tuple[str, str]:
    if error.code == "insufficient_quota":
        return _BY_STATUS[402]
    if error.code in ("content_filter", "content_policy_violation", "moderation_blocked"):
        return "model_refused", "refused the content"
    if error.response.is_server_error:
        return "model_unavailable", "failed"
    if error.response.is_redirect:
        return "model_bad_response", "redirects elsewhere, which is not followed"
    return _BY_STATUS.get(error.status_code, ("model_bad_request", "rejected the request"))
