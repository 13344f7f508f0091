"""Records requests as they pass the gateway.

A change is committed by another service, so its entry is committed first, and its result after. A read is
recorded before its reply leaves. Either way, what the log cannot take does not happen.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus

import structlog
from fastapi import FastAPI
from starlette.datastructures import Headers, QueryParams
from starlette.routing import compile_path
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from edgewise.errors import Refused
from edgewise_core.values import Json, JsonObject
from edgewise_core.values.wire import load_json
from edgewise_gateway.accounts.authentication import Admitted
from edgewise_gateway.audit import policy
from edgewise_gateway.audit.writing import Entry
from edgewise_gateway.routing import service_for, takes_upload
from edgewise_platform.database import Database, is_outage, searchable
from edgewise_platform.refusals import Unavailable
from edgewise_platform.web.auditing import OPERATIONS_ROUTE, SENSITIVE_HEADER, SHOWN, Operation, operations_of
from edgewise_platform.web.remote import calls_to
from edgewise_platform.web.routing import is_file

log = structlog.get_logger()

_SHOWN = SENSITIVE_HEADER.encode(), SHOWN.encode()
_LONGEST_PARAMETER = 255
_LARGEST_READ_REQUEST = 1_000_000
_NUMBERS = ("version", "compare_to")


@dataclass(frozen=True, slots=True)
class _Call:
    operation: Operation
    parameters: dict[str, str]
    """Those of its path that may be kept."""

    def entry(self, admitted: Admitted) -> Entry:
        caller, operation = admitted.caller, self.operation
        return Entry(
            tenant_id=caller.tenant_id,
            user=caller.user,
            user_id=caller.user_id,
            key_id=caller.key_id,
            by_assistant=admitted.delegation is not None,
            action=operation.name,
            method=operation.method,
            path=re.sub(r"\{(\w+)[^}]*\}", lambda at: self.parameters.get(at[1], at[0]), operation.template),
            about=list(self.parameters.values()),
        )

    def details(self, scope: Scope, request: bytes, status: int, reply: bytes) -> JsonObject:
        answer = _parsed(reply)
        if status >= HTTPStatus.BAD_REQUEST:  # the request was not vetted, so it may hold anything anywhere
            return {"code": answer["code"]} if isinstance(answer, dict) and "code" in answer else {}
        is_read = self.operation.takes_json and len(request) <= _LARGEST_READ_REQUEST
        asked = _parsed(request) if is_read else None
        query = {
            name: int(value) if name in _NUMBERS and value.isdecimal() else value
            for name, value in QueryParams(scope["query_string"]).items()
        }
        details: JsonObject = {}
        for document in (query, asked, answer):
            details |= policy.details_in(document, self.operation.template)
        if self.operation.method == "PATCH" and isinstance(asked, dict):
            details["fields"] = sorted(asked)
        return details


def _parsed(body: bytes) -> Json:
    with suppress(ValueError):
        return load_json(body.removeprefix(b"\xef\xbb\xbf"))
    return None


class Recorder:
    def __init__(self, own: FastAPI, services: Mapping[str, ASGIApp]) -> None:
        self._own = own
        self._services = services
        self._known: dict[str | None, list[tuple[re.Pattern[str], Operation]]] = {}

    @property
    def _database(self) -> Database:
        database: Database = self._own.state.database
        return database

    def watching(self, app: ASGIApp, scope: Scope, admitted: Admitted, body: bytes) -> ASGIApp:
        method, path = scope["method"], scope["path"]
        is_change = policy.is_change(method, path)
        if not is_change and method != "GET":
            return app
        record = self._change if is_change else self._read
        if takes_upload(path) and is_file(Headers(scope=scope).get("content-type", ""), body):
            body = b""  # a data set of one line would pass for a request

        async def watched(scope: Scope, receive: Receive, send: Send) -> None:
            await app(scope, receive, await record(scope, admitted, body, send))

        return watched

    async def _change(self, scope: Scope, admitted: Admitted, body: bytes, send: Send) -> Send:
        call = await self._identify(scope)
        entry = call.entry(admitted)
        async with self._database.connection() as connection:
            await connection.execute(entry.beginning())
        held: list[Message] = []

        async def finish(start: Message, reply: bytes) -> None:
            details = call.details(scope, body, start["status"], reply)
            try:
                async with self._database.connection() as connection:
                    await connection.execute(entry.result(start["status"], details | _disclosure(start)))
            except Exception as error:  # the change is made, so its maker must hear of it all the same
                log.warning("audit_result_lost", entry_id=str(entry.id), exc_info=not is_outage(error))
            await send(start)

        async def recorded(message: Message) -> None:
            if message["type"] != "http.response.start":
                if held:
                    await finish(held.pop(), message.get("body", b""))
                await send(message)
            elif "json" in Headers(raw=message.get("headers", [])).get("content-type", ""):
                held.append(message)
            else:
                await finish(message, b"")

        return recorded

    async def _read(self, scope: Scope, admitted: Admitted, _body: bytes, send: Send) -> Send:
        async def recorded(message: Message) -> None:
            is_given = message["type"] == "http.response.start" and message["status"] < HTTPStatus.BAD_REQUEST
            if is_given and (_disclosure(message) or policy.is_recorded_read(scope["method"], scope["path"])):
                call = await self._identify(scope)
                details = call.details(scope, b"", message["status"], b"") | _disclosure(message)
                async with self._database.transaction() as transaction:
                    await call.entry(admitted).write(transaction, message["status"], details)
            await send(message)

        return recorded

    async def _identify(self, scope: Scope) -> _Call:
        service = service_for(scope["path"])
        if call := self._find(service, scope):
            return call
        # It is the first call to this service, or the service may have been upgraded.
        operations = await self._operations_of(service)
        self._known[service] = [(compile_path(each.template)[0], each) for each in operations]
        unknown = Operation(name="unknown_route", method=scope["method"], template="", takes_json=False)
        return self._find(service, scope) or _Call(unknown, {})

    def _find(self, service: str | None, scope: Scope) -> _Call | None:
        for pattern, operation in self._known.get(service, ()):
            if operation.method == scope["method"] and (found := pattern.match(scope["path"])):
                parameters = {
                    name: searchable(value[:_LONGEST_PARAMETER])
                    for name, value in found.groupdict().items()
                    if name not in policy.UNKEPT_PARAMETERS
                }
                return _Call(operation, parameters)
        return None

    async def _operations_of(self, service: str | None) -> list[Operation]:
        if service is None:
            return operations_of(self._own)
        try:
            async with calls_to(self._services[service]) as calls:
                return [Operation(**each) for each in (await calls.send("GET", OPERATIONS_ROUTE)).json()]
        except Refused as refusal:
            raise Unavailable("service_unavailable", refusal.problem.detail) from None


def _disclosure(start: Message) -> JsonObject:
    return {"sensitive": True} if _SHOWN in start.get("headers", ()) else {}
