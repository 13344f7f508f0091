"""The only module that knows the SDK. Its errors become ModelErrors here."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from http.cookiejar import DefaultCookiePolicy
from json import JSONDecodeError

import httpx2
import openai

from edgewise_core.values import Json, JsonObject, preview
from edgewise_platform.llm.endpoint import Endpoint
from edgewise_platform.llm.errors import ModelError

_CONNECT_SECONDS = 10
_MAX_REPLY_BYTES = 100_000_000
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
            "Accept-Encoding": "identity",
            "Content-Type": "application/json",
            "User-Agent": "edgewise",
        }


class _Bounded(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for piece in self._stream:
            size += len(piece)
            if size > _MAX_REPLY_BYTES:
                raise ModelError("model_bad_response", f"The reply is over {_MAX_REPLY_BYTES:,} bytes.")
            yield piece

    async def aclose(self) -> None:
        await self._stream.aclose()


async def _bound(response: httpx2.Response) -> None:
    if response.headers.get("Content-Encoding", "identity") != "identity":
        raise ModelError("model_bad_response", "The reply is compressed, although it was asked not to be.")
    if isinstance(response.stream, httpx2.AsyncByteStream):
        response.stream = _Bounded(response.stream)


def http_client(transport: httpx2.AsyncBaseTransport | None = None) -> httpx2.AsyncClient:
    """Follows no redirect and keeps no cookie, so that many models and tenants can share it."""
    client = httpx2.AsyncClient(
        transport=transport,
        trust_env=transport is None,
        limits=httpx2.Limits(max_connections=None),
        event_hooks={"response": [_bound]},
    )
    client.cookies.jar.set_policy(DefaultCookiePolicy(allowed_domains=[]))
    return client


class Connection:
    def __init__(self, endpoint: Endpoint, http: httpx2.AsyncClient) -> None:
        self._endpoint = endpoint
        self._sdk = _Sdk(
            base_url=endpoint.base_url,
            api_key=endpoint.api_key or "none",  # the SDK would otherwise send the host's OPENAI_API_KEY
            max_retries=endpoint.max_retries,
            timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
            http_client=http,
        )

    async def post(self, path: str, body: JsonObject) -> Json:
        async with self._translated():
            return await self._sdk.post(path, cast_to=object, body=body)

    async def post_form(
        self, path: str, fields: JsonObject, files: Mapping[str, tuple[str, bytes, str]]
    ) -> Json:
        """Each file is its name, content and media type."""
        async with self._translated():
            headers = {"Content-Type": "multipart/form-data"}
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

    async def stream(self, path: str, body: JsonObject, take: Callable[[Json], Awaitable[None]]) -> None:
        """Once a stream has begun it is not retried, as its text may have been passed on."""
        async with self._translated():
            events = await self._sdk.post(
                path, cast_to=object, body=body, stream=True, stream_cls=openai.AsyncStream[object]
            )
            async with events:
                try:
                    async for event in events:
                        await take(event)
                except openai.APIError as error:
                    message = f"The model's reply broke off{self._quote(error.body)}."
                    raise ModelError("model_interrupted", message) from None

    @asynccontextmanager
    async def _translated(self) -> AsyncIterator[None]:
        server = f"The server of the model {self._endpoint.model!r}"
        try:
            async with asyncio.timeout(self._endpoint.timeout_seconds):
                yield
        except TimeoutError:
            message = f"{server} did not finish in {self._endpoint.timeout_seconds:g} seconds."
            raise ModelError("model_timeout", message) from None
        except openai.APIConnectionError as error:
            cause = type(error.__cause__ or error).__name__
            raise ModelError("model_unavailable", f"{server} cannot be reached ({cause}).") from None
        except openai.APIStatusError as error:
            code, what = _meaning(error)
            message = f"{server} {what} (HTTP {error.status_code}){self._quote(error.body)}."
            raise ModelError(code, message) from None
        except (JSONDecodeError, UnicodeDecodeError, RecursionError):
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
