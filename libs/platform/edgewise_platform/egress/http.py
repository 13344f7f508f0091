"""HTTP under the egress rule, which holds for every redirect and every resolved address."""

import re
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from email.message import Message
from email.utils import collapse_rfc2231_value, parsedate_to_datetime
from http import HTTPStatus
from importlib.metadata import version
from typing import Any
from urllib.parse import quote, urlsplit

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from yarl import URL

from edgewise.formats.saved_text import NotText, Undecodable
from edgewise_core.values import NodeFailure, TransientFailure, preview
from edgewise_platform.egress.rule import EgressRefused, EgressRule, is_address
from edgewise_platform.extraction.encodings import decode
from edgewise_platform.settings import Settings

_MOST_REDIRECTS = 10
_SENDABLE = "%/?:@!$&'()*+,;=[]"
_LONGEST_HEADER_BYTES = 64_000
_KEEP_ALIVE_SECONDS = 1.5
"""Shorter than servers keep theirs, so that a POST is not sent on a connection that is closing."""
_SAFE_ELSEWHERE = frozenset({"accept", "content-type", "content-length", "idempotency-key", "user-agent"})
_JSON = re.compile(r".*[/+.-]json(?:-[0-9.]+|-rpc)?")
_TEXTUAL = re.compile(
    rf"{_JSON.pattern}|text/.*|.*[/+.-](?:ndjson|jsonl|xml|yaml|csv|javascript|graphql|urlencoded)"
)


@dataclass(frozen=True, slots=True)
class HttpReply:
    status: int
    headers: dict[str, str]
    """By lower-case name."""
    content: bytes
    media_type: str
    charset: str | None
    name: str = ""
    """What a browser would save it as."""

    @property
    def is_success(self) -> bool:
        return HTTPStatus.OK <= self.status < HTTPStatus.MULTIPLE_CHOICES

    @property
    def says_it_is_text(self) -> bool:
        return _TEXTUAL.fullmatch(self.media_type) is not None

    @property
    def says_it_is_json(self) -> bool:
        return _JSON.fullmatch(self.media_type) is not None

    @property
    def excerpt(self) -> str:
        """For a message."""
        try:
            return preview(self.text(), 300)
        except NodeFailure:
            return preview(self.content.decode(errors="backslashreplace"), 300)

    def text(self, encoding: str | None = None) -> str:
        """Raises NodeFailure, and never gives damaged text. Browsers too ignore a charset that is none."""
        from w3lib.encoding import resolve_encoding  # noqa: PLC0415 - not needed at start-up

        named = encoding or (resolve_encoding(self.charset) if self.charset else None)
        try:
            return decode(self.content, named or ("utf-8" if "json" in self.media_type else None))[0]
        except NotText:
            raise NodeFailure("binary_reply", "The reply is not text.") from None
        except Undecodable as error:
            raise NodeFailure("unreadable_text", f"The reply cannot be read. {error}.") from None

    @property
    def retry_after(self) -> float | None:
        """In seconds from now."""
        text = self.headers.get("retry-after", "").strip()
        try:
            if text.isdecimal():
                return float(text)
            return max((parsedate_to_datetime(text) - datetime.now(UTC)).total_seconds(), 0)
        except (TypeError, ValueError, OverflowError):
            return None

    def failure(self, who: str = "The server") -> NodeFailure:
        """For a status that the caller does not accept."""
        message = f"{who} replied {self.status}{f': {self.excerpt}' if self.content else '.'}"
        if self.status in (408, 425, 429) or self.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
            return TransientFailure("http_status", message, self.retry_after)
        return NodeFailure("http_status", message)


class _Resolver(AbstractResolver):
    def __init__(self, rule: EgressRule) -> None:
        self._rule = rule

    async def resolve(
        self,
        host: str,
        port: int = 0,
        family: socket.AddressFamily = socket.AF_INET,  # noqa: ARG002
    ) -> list[ResolveResult]:
        return [
            ResolveResult(
                hostname=host,
                host=str(address),
                port=port,
                family=socket.AF_INET6 if ":" in str(address) else socket.AF_INET,
                proto=0,
                flags=socket.AI_NUMERICHOST | socket.AI_NUMERICSERV,
            )
            for address in await self._rule.resolve(host, port)
        ]

    async def close(self) -> None:
        pass


class _Connector(aiohttp.TCPConnector):
    """aiohttp's own way through a proxy would leave the look-up of the name to the proxy."""

    def __init__(self, rule: EgressRule) -> None:
        super().__init__(resolver=_Resolver(rule), limit=0, keepalive_timeout=_KEEP_ALIVE_SECONDS)
        self._rule = rule

    async def _wrap_create_connection(self, *args: Any, addr_infos: list[Any], **options: Any) -> Any:  # noqa: ANN401
        url, addresses = options["req"].url, [info[4][0] for info in addr_infos]
        if tunnel := await self._rule.through_proxy(url.raw_host, url.port, addresses):
            return await self._wrap_existing_connection(*args, sock=tunnel, **options)
        return await super()._wrap_create_connection(*args, addr_infos=addr_infos, **options)


def web_url(text: object) -> URL:
    """Escapes only what cannot be sent, as a signature may cover the exact spelling."""
    try:
        url = URL(text) if isinstance(text, str) else None
        if url and url.scheme in ("http", "https") and url.host and url.port:
            parts = urlsplit(str(text))
            path, query = (quote(part, safe=_SENDABLE) for part in (parts.path, parts.query))
            return URL.build(
                scheme=url.scheme, authority=url.raw_authority, path=path, query_string=query, encoded=True
            )
    except ValueError:
        pass
    raise NodeFailure("invalid_url", f"{preview(text)} is not a URL that starts with http:// or https://.")


class Egress:
    def __init__(self, rule: EgressRule, session: aiohttp.ClientSession, max_reply_bytes: int) -> None:
        self.rule = rule
        self._session = session
        self._max_reply_bytes = max_reply_bytes

    async def request(  # noqa: PLR0913
        self,
        method: str,
        url: URL,
        *,
        headers: Mapping[str, str] | None = None,
        content: bytes | None = None,
        follow_redirects: bool = True,
        max_bytes: int | None = None,
        max_file_bytes: int | None = None,
        permit_redirect: Callable[[URL, list[str]], Awaitable[None]] | None = None,
    ) -> HttpReply:
        """Returns a reply of any status, or raises NodeFailure. The caller sets the time limit.

        `max_file_bytes` is the limit for a reply that does not say that it is text.
        `permit_redirect` is given all that is about to be sent to another origin, and may raise.
        """
        private = [name for name in headers or () if name.lower() not in _SAFE_ELSEWHERE]

        async def each_hop(
            request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
        ) -> aiohttp.ClientResponse:
            if is_address(host := request.url.raw_host or ""):  # these never reach the resolver
                self.rule.check_address(host, request.url.port or 0)
            if request.url.origin() != url.origin():
                for name in private:
                    request.headers.popall(name, None)
                if permit_redirect:
                    body = (content or b"") if request.body else b""
                    sent = [str(request.url), *request.headers.values(), body.decode(errors="replace")]
                    await permit_redirect(request.url, sent)
            return await send(request)

        try:
            async with self._session.request(
                method,
                url,
                headers=headers,
                data=content,
                allow_redirects=follow_redirects,
                max_redirects=_MOST_REDIRECTS + 1,
                middlewares=(each_hop,),
            ) as response:
                for_its_kind = None if _TEXTUAL.fullmatch(response.content_type) else max_file_bytes
                return await _read(response, for_its_kind or max_bytes or self._max_reply_bytes)
        except (EgressRefused, aiohttp.ClientError, OSError, ValueError) as error:
            raise _failure(error, url) from None


def _failure(error: Exception, url: URL) -> NodeFailure:
    match error:
        case EgressRefused():
            return NodeFailure("egress_refused", str(error))
        case aiohttp.TooManyRedirects():
            return NodeFailure("bad_redirect", f"{url.host} redirected over {_MOST_REDIRECTS} times.")
        case aiohttp.RedirectClientError():
            return NodeFailure("bad_redirect", f"{url.host} redirected to no web address.")
        case aiohttp.ClientSSLError():
            return NodeFailure("tls_failed", f"TLS with {url.host} failed: {error.__cause__}.")
        case ValueError():
            return NodeFailure("invalid_request", f"The request cannot be sent: {error}")
    cause = getattr(error, "strerror", None) or type(error).__name__
    return TransientFailure("connection_failed", f"No reply from {url.host}: {cause}.")


async def _read(response: aiohttp.ClientResponse, max_bytes: int) -> HttpReply:
    content = bytearray()
    async for chunk in response.content.iter_any():
        content += chunk
        if len(content) > max_bytes:
            raise NodeFailure("reply_too_large", f"The reply is over {max_bytes:,} bytes.")
    headers: dict[str, str] = {}
    for raw_name, raw_value in response.raw_headers:
        name, value = raw_name.decode("latin-1").lower(), raw_value.decode(errors="replace")
        headers[name] = f"{headers[name]}, {value}" if name in headers else value
    disposition = Message()
    disposition["content-disposition"] = headers.get("content-disposition", "")
    # `filename*` comes last here. Beside it, `filename` is only a spelling in ASCII.
    names = [each for key, each in disposition.get_params([], "content-disposition") if key == "filename"]
    name = (collapse_rfc2231_value(names[-1]).strip() if names else "") or response.url.name
    return HttpReply(response.status, headers, bytes(content), response.content_type, response.charset, name)


@asynccontextmanager
async def connect_egress(settings: Settings) -> AsyncIterator[Egress]:
    rule = settings.egress_rule()
    async with aiohttp.ClientSession(
        connector=_Connector(rule),
        timeout=aiohttp.ClientTimeout(),
        requote_redirect_url=False,
        cookie_jar=aiohttp.DummyCookieJar(),
        headers={"User-Agent": f"Edgewise/{version('edgewise')}"},
        skip_auto_headers=("Content-Type",),
        max_field_size=_LONGEST_HEADER_BYTES,
    ) as session:
        yield Egress(rule, session, settings.max_value_bytes)
