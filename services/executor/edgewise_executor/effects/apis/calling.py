"""The handler of an API's operations."""

from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from urllib.parse import urljoin

from yarl import URL

from edgewise_core.canvas import OK
from edgewise_core.nodes.api_operation import (
    BODY,
    ERROR_BODY,
    HAS_MORE,
    MOST_PAGES,
    Operation,
    OperationCall,
    PagedCall,
    Paging,
)
from edgewise_core.nodes.declaration import Finished
from edgewise_core.nodes.http_request import HttpRequest
from edgewise_core.nodes.models.agent import Agency
from edgewise_core.nodes.tenant_activity import TenantActivity
from edgewise_core.values import Json, JsonObject, NodeFailure, TransientFailure
from edgewise_core.values.wire import load_foreign
from edgewise_executor.effects.apis.credentials import Credentials
from edgewise_executor.effects.apis.paging import Pages
from edgewise_executor.effects.apis.replies import check_reply
from edgewise_executor.effects.apis.requests import Request, checked_inputs, content_for, request_for
from edgewise_executor.effects.call import EffectCall
from edgewise_executor.effects.http_request import body_of, sendable
from edgewise_executor.store.files.store import Files
from edgewise_platform.egress.http import Egress, HttpReply, web_url
from edgewise_platform.settings import Settings

_AS_IT_IS, _AS_FILE = HttpRequest(), HttpRequest(reply_format="file")
_BACKWARD_CURSORS = ("before_id", "ending_before")


@dataclass(frozen=True, slots=True)
class _Call:
    effect: EffectCall
    server: str
    operation: Operation
    inputs: JsonObject


class Operations:
    def __init__(self, egress: Egress, files: Files, settings: Settings) -> None:
        self._egress = egress
        self._files = files
        self._settings = settings
        self._credentials = Credentials(egress)

    async def handle(self, effect: EffectCall) -> Finished:
        endpoint = effect.node.type.endpoint if isinstance(effect.node.type, TenantActivity) else None
        assert endpoint and endpoint.operation  # noqa: S101, PT018 - a handler serves the type that declares it
        call = _Call(effect, endpoint.url, endpoint.operation, checked_inputs(effect))
        await effect.secrets.permit(call.server, call.inputs)
        reply = await self._send(call, request_for(call.server, call.operation, call.inputs))
        if not reply.is_success:
            return await self._setback(call, reply)
        outputs = {BODY: await self._body(call, reply)}
        if paging := call.operation.paging:
            reply, outputs = await self._all_pages(call, paging, reply, outputs[BODY])
        if effect.config(OperationCall).check_reply:
            check_reply(effect, outputs[BODY])
        return Finished({"status_code": reply.status, **outputs, "headers": reply.headers}, OK)

    async def _send(self, call: _Call, request: Request) -> HttpReply:
        effect, operation, limit = call.effect, call.operation, self._settings.max_upload_bytes
        usual, content = {"accept": operation.accept or "*/*"}, None
        is_reading = operation.method in ("GET", "HEAD")
        if not is_reading:
            usual["idempotency-key"] = effect.idempotency_key
        if operation.body and BODY in call.inputs:
            made = await content_for(operation.body, call.inputs, self._files, limit, effect)
            usual["content-type"], content = made

        async def once(refused: str = "") -> HttpReply:
            for credential in operation.credentials:
                await self._credentials.add(effect, credential, request, refused)
            cookies = {"cookie": "; ".join(map("=".join, request.cookies))} if request.cookies else {}
            return await self._egress.request(
                operation.method,
                _url_of(request),
                headers=sendable(usual | cookies | request.headers),
                content=content,
                follow_redirects=is_reading,  # any other method would turn into a GET, and seem to succeed
                max_bytes=limit if operation.gives_file else None,
                max_file_bytes=limit,
                permit_redirect=effect.secrets.permit_redirect,
            )

        reply = await once()
        has_token = any(each.kind == "client_credentials" for each in operation.credentials)
        if has_token and reply.status == HTTPStatus.UNAUTHORIZED:
            return await once(refused=request.headers["authorization"].removeprefix("Bearer "))
        return reply

    async def _body(self, call: _Call, reply: HttpReply) -> Json:
        is_file = call.operation.gives_file and reply.is_success
        wants_json = "json" in (call.operation.accept or "json")
        if not reply.content and (wants_json or reply.status == HTTPStatus.NO_CONTENT):
            return None
        body = await body_of(
            reply, _AS_FILE if is_file else _AS_IT_IS, self._files, self._settings, call.effect
        )
        if isinstance(body, str) and "json" in (call.operation.accept or "") and not reply.says_it_is_json:
            with suppress(ValueError):
                return load_foreign(body)  # many servers label JSON as text
        return body

    async def _setback(self, call: _Call, reply: HttpReply) -> Finished:
        """A status is an outcome where an edge names it, once the node's retries are spent."""
        effect, node, failure = call.effect, call.effect.node, reply.failure(call.effect.node.type.name)
        retry = node.node.retry
        if not (isinstance(failure, TransientFailure) and retry and effect.attempt < retry.max_attempts):
            for outcome in (str(reply.status), f"{reply.status // 100}XX"):
                if outcome in node.type.setbacks and effect.flow.handles(node.id, outcome):
                    outputs = {"status_code": reply.status, ERROR_BODY: await self._body(call, reply)}
                    return Finished(outputs | {"headers": reply.headers}, outcome)
        raise failure

    async def _all_pages(
        self, call: _Call, paging: Paging, reply: HttpReply, body: Json
    ) -> tuple[HttpReply, JsonObject]:
        effect, most_bytes = call.effect, self._settings.max_value_bytes
        # Whoever picks a page wants that one, and an agent can ask for the next.
        wants_one = call.inputs.keys() & {paging.parameter, *_BACKWARD_CURSORS} or isinstance(
            effect.flow.nodes[effect.node.id].config, Agency
        )
        wanted = effect.config(PagedCall).max_pages or (1 if wants_one else None)
        pages, count, size = Pages(paging, call.inputs), 1, len(reply.content)
        request = request_for(call.server, call.operation, call.inputs)
        while (following := pages.add(body, reply.headers)) is not None and count != wanted:
            if count == MOST_PAGES or size > most_bytes:
                raise NodeFailure(
                    "limit_exceeded",
                    f"The list is over {MOST_PAGES:,} pages or {most_bytes:,} bytes. "
                    "Ask for fewer items, or set max_pages.",
                )
            if isinstance(following, str):
                request = _linked(request, following)
            else:
                request = request_for(call.server, call.operation, following)
            later = await self._send(call, request)
            if pages.are_ended_by(later.status):
                following = None
                break
            if not (reply := later).is_success:
                raise reply.failure(f"For page {count + 1}, {effect.node.type.name}")
            body, count, size = await self._body(call, reply), count + 1, size + len(reply.content)
        return reply, {BODY: pages.joined(body), HAS_MORE: following is not None}


def _url_of(request: Request) -> URL:
    query = "&".join(map("=".join, request.query))
    return web_url(request.address + ("&" if "?" in request.address else "?") * bool(query) + query)


def _linked(before: Request, link: str) -> Request:
    """The next page gets the credentials and headers of the first, so it must be on the same server."""
    current = _url_of(before)
    with suppress(ValueError):  # web_url then names it
        link = urljoin(str(current), link)
    url = web_url(link)
    if (url.scheme, url.host, url.port) != (current.scheme, current.host, current.port):
        raise NodeFailure("bad_redirect", f"The next page is on another server, {url.origin()}.")
    address, _, query = str(url).partition("?")
    pairs = [pair.partition("=")[::2] for pair in query.split("&") if pair]
    return Request(address, pairs, before.headers, before.cookies)
