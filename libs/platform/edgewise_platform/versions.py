"""How services read authoring's workflows. Only a scrub changes a version, so they are cached."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import NamedTuple
from uuid import UUID

from cachetools import LRUCache
from sqlalchemy import (
    JSON,
    ColumnElement,
    DateTime,
    Integer,
    SQLColumnExpression,
    Text,
    Uuid,
    bindparam,
    cast,
    column,
    literal_column,
    table,
)
from sqlmodel import select

from edgewise.models.common import Pins, rfc3339
from edgewise_core.canvas import Canvas
from edgewise_core.nodes.catalog import Catalog
from edgewise_core.nodes.models import tool_types
from edgewise_core.nodes.sub_workflow import callees
from edgewise_core.running.program import InvalidCanvas, Program, VersionRef, compile_program
from edgewise_core.values.limits import Limits
from edgewise_core.values.lines import SEPARATOR, line_id, main_of, split_line
from edgewise_core.values.model import is_workflow_id
from edgewise_core.values.wire import load_model
from edgewise_platform.activities import activity_types, current_activities
from edgewise_platform.database import Session
from edgewise_platform.fairness.threads import LARGE_BYTES, is_large
from edgewise_platform.pins import combine
from edgewise_platform.refusals import Conflict, Invalid, NotFound
from edgewise_platform.rollouts import Candidate


def is_main_line(line: SQLColumnExpression[str]) -> ColumnElement[bool]:
    """A pattern in the text, so that the planner knows how few it leaves out."""
    return line.not_like(literal_column(f"'%{SEPARATOR}%'"))


_LINES = table(
    "workflows",
    column("tenant_id", Uuid),
    column("workflow_id", Text),
    column("version", Integer),
    column("published_version", Integer),
    column("published_pins", JSON),
    column("candidate", JSON),
    column("archived_at", DateTime(timezone=True)),
    column("origin_id", Text),
    schema="authoring",
)
WORKFLOWS = _LINES.select().where(is_main_line(_LINES.c.workflow_id)).subquery("workflows")
"""Without their branches."""
VERSIONS = table(
    "versions",
    column("tenant_id", Uuid),
    column("workflow_id", Text),
    column("version", Integer),
    column("canvas", JSON),
    column("created_by", Text),
    column("created_at", DateTime(timezone=True)),
    schema="authoring",
)
PUBLICATIONS = table(
    "publications",
    column("tenant_id", Uuid),
    column("workflow_id", Text),
    column("number", Integer),
    column("version", Integer),
    column("published_by", Text),
    column("published_at", DateTime(timezone=True)),
    column("pins", JSON),
    schema="authoring",
)
DELETIONS = table("deletions", column("tenant_id", Uuid), column("workflow_id", Text), schema="authoring")

_OF_HEAD = ("version", "published_version", "published_pins", "archived_at", "candidate")
_HEAD = select(*(_LINES.c[name] for name in _OF_HEAD)).where(
    _LINES.c.tenant_id == bindparam("tenant_id"), _LINES.c.workflow_id == bindparam("workflow_id")
)
_CACHED_JSON_BYTES = 8_000_000
_PARSED_INLINE_BYTES = 50_000


@dataclass(frozen=True, slots=True)
class Head:
    """Where a workflow stands now, or one of its branches."""

    workflow_id: str
    """For a branch, its line's id."""
    latest: int
    published: int | None
    published_pins: Pins | None
    archived_at: datetime | None
    candidate: Candidate | None = None

    @property
    def live(self) -> int:
        return self.published or self.latest

    def serves(self, version: int) -> bool:
        """Whether it is the published version, or a canary."""
        canary = self.candidate
        return version == self.published or bool(canary and canary.share and version == canary.version)

    def fixed_pins(self, version: int) -> Pins | None:
        """Those of the published version, and of the one on trial."""
        if self.candidate and version == self.candidate.version:
            return self.candidate.pins
        return self.published_pins if version == self.published else None

    def unpublished(self) -> "Head":
        """With this, even the published version is pinned as it would be if its pins were renewed now."""
        return replace(self, published_pins=None)

    def of_branch(self, line: str, stored: "Head | None") -> "Head":
        """A branch that is stored as archived has been deleted. One is archived when its workflow is."""
        if stored is None or stored.archived_at:
            raise no_such_branch(line)
        return replace(stored, archived_at=self.archived_at)

    def existing(self, version: int) -> int:
        if version > self.latest:
            raise NotFound(
                "version_not_found", f"{self.workflow_id} has versions 1 to {self.latest}, not {version}."
            )
        return version

    def refuse_if_archived(self) -> None:
        if self.archived_at:
            raise archived(main_of(self.workflow_id))


class Stored(NamedTuple):
    canvas: Canvas
    created_at: datetime
    json_bytes: int


class Deleted(Conflict):
    def __init__(
        self, workflow_id: str, remedy: str = "What called it can no longer run or be replayed."
    ) -> None:
        super().__init__("workflow_deleted", f"{main_of(workflow_id)} was deleted for good. {remedy}")


def archived(workflow_id: str) -> Conflict:
    return Conflict(
        "workflow_archived",
        f"{workflow_id} is archived. To use it again, POST /workflows/{workflow_id}/unarchive.",
    )


def no_such_workflow(workflow_id: str) -> NotFound:
    return NotFound(
        "workflow_not_found",
        f"There is no workflow {workflow_id[:80]!r}. `edgewise list` or GET /workflows lists them.",
    )


def no_such_branch(line: str) -> NotFound:
    workflow_id, branch = split_line(line)
    detail = f"{workflow_id} has no branch {branch}. GET /workflows/{workflow_id}/branches lists them."
    return NotFound("branch_not_found", detail)


def types_in(canvas: Canvas) -> set[str]:
    """The catalog's types that it uses, as nodes or as tools."""
    return {name for node in canvas.nodes if node.ports is None for name in (node.type, *tool_types(node))}


async def was_published(session: Session, tenant_id: UUID, ref: VersionRef, pins: Pins) -> bool:
    published = select(PUBLICATIONS.c.pins).filter_by(tenant_id=tenant_id, **ref._asdict())
    return pins in map(Pins.model_validate, await session.exec(published))


def _note_size(characters: int) -> None:
    if characters > LARGE_BYTES:
        is_large.set(True)


class Versions:
    """Never read a version here in the transaction that writes it: a rollback would not reach the cache."""

    def __init__(self) -> None:
        self._cache: LRUCache[tuple[UUID, str, int], Stored] = LRUCache(
            _CACHED_JSON_BYTES, getsizeof=lambda stored: min(stored.json_bytes, _CACHED_JSON_BYTES)
        )

    def forget(self) -> None:
        """After a scrub, which is the one change that a version can have."""
        self._cache.clear()

    async def find_head(self, session: Session, tenant_id: UUID, workflow_id: str) -> Head | None:
        return await self._head(session, tenant_id, workflow_id) if is_workflow_id(workflow_id) else None

    async def _head(self, session: Session, tenant_id: UUID, workflow_id: str) -> Head | None:
        row = (await session.exec(_HEAD, params={"tenant_id": tenant_id, "workflow_id": workflow_id})).first()
        if row is None:
            return None
        latest, published, pins, archived_at, candidate = row
        return Head(
            workflow_id,
            latest,
            published,
            pins and Pins.model_validate(pins),
            archived_at,
            candidate and Candidate.model_validate(candidate),
        )

    async def head(
        self,
        session: Session,
        tenant_id: UUID,
        workflow_id: str,
        branch: str | None = None,
        *,
        or_deleted: bool = False,
    ) -> Head:
        """Runs and change requests outlast their branch, so its versions can be read with `or_deleted`."""
        if not (head := await self.find_head(session, tenant_id, workflow_id)):
            raise no_such_workflow(workflow_id)
        if (line := line_id(workflow_id, branch)) == workflow_id:
            return head
        stored = await self._head(session, tenant_id, line)
        return stored if or_deleted and stored and stored.archived_at else head.of_branch(line, stored)

    async def read(self, session: Session, tenant_id: UUID, workflow_id: str, version: int) -> Stored:
        """The version must exist: see `Head.existing`."""
        key = tenant_id, workflow_id, version
        if stored := self._cache.get(key):
            _note_size(stored.json_bytes)
            return stored
        query = select(cast(VERSIONS.c.canvas, Text), VERSIONS.c.created_at).where(
            VERSIONS.c.tenant_id == tenant_id,
            VERSIONS.c.workflow_id == workflow_id,
            VERSIONS.c.version == version,
        )
        if (row := (await session.exec(query)).first()) is None:
            raise Deleted(workflow_id)
        text, created_at = row
        _note_size(len(text))
        parse = partial(load_model, Canvas)
        canvas = parse(text) if len(text) < _PARSED_INLINE_BYTES else await asyncio.to_thread(parse, text)
        self._cache[key] = stored = Stored(canvas, created_at, len(text))
        return stored

    async def canvas(self, session: Session, tenant_id: UUID, workflow_id: str, version: int) -> Canvas:
        return (await self.read(session, tenant_id, workflow_id, version)).canvas

    async def choose(
        self,
        session: Session,
        tenant_id: UUID,
        head: Head,
        version: int | None,
        moment: datetime | None = None,
    ) -> int:
        """The version with this number, or the latest at this moment, or else the latest."""
        if version and moment:
            raise Invalid("invalid_request", "Ask by version or by as_of, not by both.")
        if moment is None:
            return head.existing(version) if version else head.latest
        workflow_id = head.workflow_id
        query = (
            select(VERSIONS.c.version)
            .where(VERSIONS.c.tenant_id == tenant_id, VERSIONS.c.workflow_id == workflow_id)
            .where(VERSIONS.c.created_at <= moment)
            .order_by(VERSIONS.c.created_at.desc())
            .limit(1)
        )
        found: int | None = (await session.exec(query)).first()
        if found is None:
            raise NotFound("version_not_found", f"{workflow_id} did not exist yet at {rfc3339(moment)}.")
        return found

    async def pins_for(
        self, session: Session, tenant_id: UUID, head: Head, version: int, *, renews: bool = False
    ) -> Pins:
        """A version that is or was live keeps its last pins, unless it renews. Any other is pinned now."""
        if (fixed := head.fixed_pins(version)) and not renews:
            return fixed
        if head.published not in (None, version) and not renews:
            published = select(PUBLICATIONS.c.pins).filter_by(
                tenant_id=tenant_id, workflow_id=head.workflow_id, version=version
            )
            last = published.order_by(PUBLICATIONS.c.number.desc()).limit(1)
            if (pins := (await session.exec(last)).first()) is not None:
                return Pins.model_validate(pins)
        canvas = await self.canvas(session, tenant_id, head.workflow_id, version)
        return await self.pin(session, tenant_id, canvas, head.workflow_id)

    async def pin(
        self,
        session: Session,
        tenant_id: UUID,
        canvas: Canvas,
        workflow_id: str | None,
        supposing: Sequence[Head] = (),
    ) -> Pins:
        """What a canvas's references mean now. A published sub-workflow brings its own pins along."""
        supposed = {head.workflow_id: head for head in supposing}
        # The workflow's own id means this canvas, and no stored version.
        workflows: dict[str, int | None] = {main_of(workflow_id): None} if workflow_id else {}
        published: dict[str, Pins] = {}
        types: set[str] = set()
        pending = [canvas]
        while pending:
            caller = pending.pop()
            types |= types_in(caller)
            for callee in sorted(callees(caller) - workflows.keys()):
                head = supposed.get(callee) or await self.find_head(session, tenant_id, callee)
                if head is None or head.archived_at:
                    workflows[callee] = None  # validation reports it
                elif head.published_pins:
                    workflows[callee], published[callee] = head.live, head.published_pins
                else:
                    workflows[callee] = head.live
                    pending.append(await self.canvas(session, tenant_id, callee, head.live))
        activities = await current_activities(session, tenant_id, types)
        return combine(workflows, {name: activities.get(name) for name in sorted(types)}, published)

    async def as_if_published(
        self, session: Session, tenant_id: UUID, workflow_id: str, version: int
    ) -> Head:
        head = await self.head(session, tenant_id, workflow_id)
        pins = await self.pins_for(session, tenant_id, head.unpublished(), head.existing(version))
        return replace(head, published=version, published_pins=pins)

    async def catalog(
        self,
        session: Session,
        tenant_id: UUID,
        canvas: Canvas,
        workflow_id: str | None,
        pins: Pins | None = None,
    ) -> Catalog:
        """Everything that the canvas refers to: as pinned, or as it is now."""
        catalog = await self._pinned_catalog(
            session, tenant_id, pins or await self.pin(session, tenant_id, canvas, workflow_id)
        )
        # The canvas itself is listed too, so that a call back to it shows as recursion.
        return (
            replace(catalog, workflows={**catalog.workflows, main_of(workflow_id): canvas})
            if workflow_id
            else catalog
        )

    async def _pinned_catalog(self, session: Session, tenant_id: UUID, pins: Pins) -> Catalog:
        canvases = {}
        for name, version in pins.workflows.items():
            with suppress(Deleted):  # validation reports it
                canvases[name] = await self.canvas(session, tenant_id, name, version)
        return Catalog(
            canvases,
            await activity_types(session, tenant_id, pins.activities),
            pins.workflows,
            {name: await self._pinned_catalog(session, tenant_id, own) for name, own in pins.within.items()},
        )

    async def compile(
        self, session: Session, tenant_id: UUID, ref: VersionRef, pins: Pins, limits: Limits | None
    ) -> Program:
        """Given limits, refuses a version that is invalid, or that calls one that is."""
        canvas = await self.canvas(session, tenant_id, *ref)
        catalog = await self.catalog(session, tenant_id, canvas, ref.workflow_id, pins)
        if gone := pins.workflows.keys() - catalog.workflows.keys():
            raise Deleted(min(gone))
        was_live = limits is not None and await was_published(session, tenant_id, ref, pins)
        try:
            return await asyncio.to_thread(
                compile_program, ref, canvas, catalog, limits, was_published=was_live
            )
        except InvalidCanvas as invalid:
            raise Invalid(
                "invalid_workflow", str(invalid), diagnostics=invalid.errors, **ref.as_context()
            ) from None
