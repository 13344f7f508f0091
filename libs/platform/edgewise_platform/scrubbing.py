"""Takes a leaked credential out of all that one service has stored for a tenant."""

import asyncio
import json
import re
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from fastapi import APIRouter, Request
from sqlalchemy import (
    JSON,
    Column,
    ColumnElement,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TextClause,
    cast,
    func,
    select,
    text,
)
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.ext.asyncio import AsyncConnection

from edgewise.models.secrets import ScrubRequest
from edgewise_platform.database import Database
from edgewise_platform.web.callers import Admin
from edgewise_platform.web.routing import router

SCRUBBED = "[scrubbed]"
OWN_ROUTE = "/scrub"
"""The gateway calls it on each service, and passes no caller's request on to it."""

_TELLING = 8
"""So many characters of a credential give it away, where a summary has cut it short."""
_JSON_TEXT = re.compile(r'"(?:[^"\\]++|\\.)*+"(?P<is_key>\s*+:)?')
_NAMES_SOMETHING = ("_id", "_by", "pins")
_RECORDS = {"gateway.scrubs": "finished_at", "authoring.deletions": "deleted_at"}
"""Of all that changes a stored version."""


class Scrubber:
    def __init__(self, value: str) -> None:
        self._spellings = {value, json.dumps(value)[1:-1], json.dumps(value, ensure_ascii=False)[1:-1]}
        self.needle = max(re.findall(r"[A-Za-z0-9_-]*", value[:_TELLING]), key=len)
        """Every copy has this, however it is escaped or cut."""

    def text(self, text: str) -> str:
        for spelling in self._spellings:
            *cut, last = text.replace(spelling, SCRUBBED).split("…")
            text = "…".join([*(self._without_beginning(piece, spelling) for piece in cut), last])
        return text

    def json(self, document: str) -> str:
        """Only texts change, so its keys keep their order and its numbers their spelling."""

        def scrubbed(found: re.Match[str]) -> str:
            if found["is_key"] or self.needle not in found[0]:
                return found[0]
            before = json.loads(found[0])
            return found[0] if (after := self.text(before)) == before else json.dumps(after)

        return _JSON_TEXT.sub(scrubbed, document)

    def content(self, content: bytes) -> bytes:
        return self.text(content.decode(errors="surrogateescape")).encode(errors="surrogateescape")

    @staticmethod
    def _without_beginning(text: str, spelling: str) -> str:
        start = text.rfind(spelling[:_TELLING])
        return text[:start] + SCRUBBED if start >= 0 and spelling.startswith(text[start:]) else text


async def scrub_column(
    connection: AsyncConnection, column: Column[Any], scope: ColumnElement[bool], scrubber: Scrubber
) -> list[dict[str, object]]:
    """Returns the primary key of each row that changed."""
    table, is_json = column.table, isinstance(column.type, JSON)
    holds: TextClause | ColumnElement[bool]
    if isinstance(column.type, LargeBinary):
        holds = text(f"position(:needle IN {column.name}) > 0").bindparams(needle=scrubber.needle.encode())
    else:
        holds = func.strpos(cast(column, Text), scrubber.needle) > 0
    changed = []
    for found in (await connection.execute(select(*table.primary_key).where(scope, holds))).mappings().all():
        key = dict(found)
        locked = select(cast(column, Text) if is_json else column).select_from(table).filter_by(**key)
        before = await connection.scalar(locked.with_for_update(key_share=True))
        match before:
            case str():
                after: object = scrubber.json(before) if is_json else scrubber.text(before)
            case list():
                after = list(map(scrubber.text, before))
            case _:
                after = before and scrubber.content(before)
        if after != before:
            stored = cast(cast(after, Text), JSON) if is_json else after
            await connection.execute(table.update().filter_by(**key).values({column: stored}))
            changed.append(key)
    return changed


def _of_tenant(table: Table, tenant_id: UUID) -> ColumnElement[bool] | None:
    if "tenant_id" in table.c:
        return table.c.tenant_id == tenant_id
    for link in table.foreign_keys:
        if "tenant_id" in (parent := link.column.table).c:
            return link.parent.in_(select(link.column).where(parent.c.tenant_id == tenant_id))
    return None


def _holds_text(column: Column[Any]) -> bool:
    is_name = column.primary_key or column.foreign_keys or column.name.endswith(_NAMES_SOMETHING)
    return isinstance(column.type, Text | JSON | ARRAY) and not is_name and column.computed is None


async def scrub_tables(
    connection: AsyncConnection, tables: MetaData, tenant_id: UUID, scrubber: Scrubber
) -> Counter[str]:
    """Every column of text or JSON, so that a table which is added later is covered too. Counts rows."""
    counts: Counter[str] = Counter()
    for table in tables.sorted_tables:
        if (scope := _of_tenant(table, tenant_id)) is not None:
            rows = {
                tuple(key.values())
                for column in filter(_holds_text, table.c)
                for key in await scrub_column(connection, column, scope, scrubber)
            }
            counts[table.fullname] = len(rows)
    return +counts


@dataclass(frozen=True, slots=True)
class Scrubbing:
    """A service's part in a scrub. Each function is first given what the service's `start` yielded."""

    scrub: Callable[[Any, UUID, ScrubRequest], Awaitable[Counter[str]]]
    forget: Callable[[Any], None] = lambda _parts: None
    """Empties its caches."""

    def routes(self) -> APIRouter:
        routes = router("secrets")

        @routes.post(OWN_ROUTE, include_in_schema=False)
        async def scrub(caller: Admin, body: ScrubRequest, request: Request) -> dict[str, int]:
            counts = await self.scrub(request.app.state.parts, caller.tenant_id, body)
            self.forget(request.app.state.parts)
            return counts

        return routes

    def following(self, database: Database, parts: object, seconds: float) -> Callable[[], Awaitable[None]]:
        """A step to repeat, by which the service's other processes learn of a scrub or a deletion."""
        known = 0

        async def follow() -> None:
            nonlocal known
            await asyncio.sleep(seconds)
            async with database.connection() as connection:
                count = 0
                for table, done in _RECORDS.items():
                    if await connection.scalar(select(func.to_regclass(table).is_not(None))):
                        count += await connection.scalar(text(f"SELECT count({done}) FROM {table}"))  # noqa: S608
            if count != known:
                known = count
                self.forget(parts)

        return follow
