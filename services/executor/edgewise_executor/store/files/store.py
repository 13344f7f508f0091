"""Files are kept in PostgreSQL, so every executor has them all, and one backup holds everything."""

import asyncio
import hashlib
import mimetypes
import re
from collections.abc import Collection
from contextlib import suppress
from datetime import UTC, datetime
from uuid import UUID

from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import defer
from sqlmodel import select, update
from sqlmodel.sql.expression import SelectOfScalar

from edgewise.models.files import File
from edgewise_core.values import Json, JsonObject, NodeFailure, preview
from edgewise_core.values.sensitive import Marks, marked_parts
from edgewise_core.values.wire import dump_text
from edgewise_executor.store.files.links import Links
from edgewise_executor.store.files.tables import FileRow
from edgewise_executor.store.runs import RunRow, is_among
from edgewise_platform.database import Database, Session
from edgewise_platform.ids import new_id
from edgewise_platform.settings import Settings

_UNKNOWN = "application/octet-stream"
# Clients send these when they were told nothing.
_UNTOLD = (_UNKNOWN, "application/x-www-form-urlencoded")
_MEDIA_TYPE = re.compile(r"[a-z0-9][a-z0-9.+-]{0,60}/[a-z0-9][a-z0-9.+_-]{0,120}")
_BY_SUFFIX = {
    "md": "text/markdown",
    "webp": "image/webp",
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
_LONGEST_NAME = 255
FILE_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}", re.IGNORECASE)


def as_value(file: File) -> JsonObject:
    """How a node hands a file on."""
    return file.model_dump(mode="json", include={"file_id", "name", "media_type", "size"})


def described(tenant_id: UUID) -> SelectOfScalar[FileRow]:
    """A tenant's files, without their content."""
    return select(FileRow).options(defer(FileRow.content)).filter_by(tenant_id=tenant_id)  # type: ignore[arg-type]


def files_in(text: str) -> set[UUID]:
    """All that may be the id of a file."""
    return set(map(UUID, FILE_ID.findall(text)))


def files_among(value: Json, marks: Marks) -> set[UUID]:
    return files_in(dump_text(list(marked_parts(value, marks))))


async def mark_sensitive(transaction: Session, tenant_id: UUID, file_ids: Collection[UUID]) -> None:
    if file_ids:
        given = update(FileRow).filter_by(tenant_id=tenant_id).where(is_among(FileRow.file_id, file_ids))
        await transaction.exec(given.values(is_sensitive=True))


class Files:
    """Its methods raise NodeFailure. A `reference` is an object with a `file_id`, or that id."""

    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._max_bytes = settings.max_upload_bytes
        self.links = Links(settings)

    async def save(
        self,
        tenant_id: UUID,
        name: str,
        content: bytes,
        media_type: str = "",
        *,
        run_id: UUID | None = None,
        key: str | None = None,
        is_sensitive: bool = False,
    ) -> File:
        """Saving again under one `key` replaces that file, so a step that is repeated leaves only one."""
        erased_at = select(RunRow.erased_at).filter_by(id=run_id).with_for_update(read=True, key_share=True)
        async with self._database.transaction() as transaction:
            if (await transaction.exec(erased_at)).first():
                raise NodeFailure("run_erased", "The run has been erased.")
            return await self.save_in(
                transaction,
                tenant_id,
                name,
                content,
                media_type,
                run_id=run_id,
                key=key,
                is_sensitive=is_sensitive,
            )

    async def save_in(  # noqa: PLR0913
        self,
        session: Session,
        tenant_id: UUID,
        name: str,
        content: bytes,
        media_type: str = "",
        *,
        run_id: UUID | None = None,
        key: str | None = None,
        is_sensitive: bool = False,
    ) -> File:
        if len(content) > self._max_bytes:
            message = f"The file is over {self._max_bytes:,} bytes (the limit max_upload_bytes)."
            raise NodeFailure("limit_exceeded", message)
        name = _plain_name(name)
        fields = {
            "name": name,
            "media_type": _media_type(name, media_type),
            "size": len(content),
            "sha256": await asyncio.to_thread(lambda: hashlib.sha256(content).hexdigest()),
            "run_id": run_id,
            "is_sensitive": is_sensitive,
            "created_at": datetime.now(UTC),
        }
        row = insert(FileRow).values(
            file_id=new_id(), tenant_id=tenant_id, key=key, content=content, **fields
        )
        replacing = row.on_conflict_do_update(
            index_elements=["tenant_id", "key"],
            set_={column: row.excluded[column] for column in (*fields, "content")},
        )
        file_id = (await session.exec(replacing.returning(row.table.c.file_id))).scalar_one()
        return File.model_validate(fields | {"file_id": file_id})

    async def describe(self, tenant_id: UUID, reference: Json) -> File:
        return File.model_validate(await self.find(described(tenant_id), reference))

    async def read(self, tenant_id: UUID, reference: Json) -> tuple[File, bytes]:
        row = await self.find(select(FileRow).filter_by(tenant_id=tenant_id), reference)
        return File.model_validate(row), row.content

    async def find(self, query: SelectOfScalar[FileRow], reference: Json) -> FileRow:
        named = reference.get("file_id") if isinstance(reference, dict) else reference
        if not isinstance(named, str):
            message = f"{preview(reference)} is not a file. Pass the reply of POST /files, or its file_id."
            raise NodeFailure("wrong_type", message)
        file_id = None
        with suppress(ValueError):
            file_id = UUID(named)
        async with self._database.session() as session:
            if file_id and (row := (await session.exec(query.filter_by(file_id=file_id))).first()):
                return row
        raise NodeFailure("file_not_found", f"There is no file {preview(named)}. POST /files uploads one.")


def _plain_name(name: str) -> str:
    """Whoever downloads the file may save it under this name, so it names no folder."""
    last = re.split(r"[/\\]", re.sub(r"[\x00-\x1f\x7f]", " ", name))[-1].strip()
    return last[-_LONGEST_NAME:] if last.strip(".") else "file"


def _media_type(name: str, stated: str) -> str:
    stated = stated.partition(";")[0].strip().lower()
    if _MEDIA_TYPE.fullmatch(stated) and stated not in _UNTOLD:
        return stated
    suffix = name.rpartition(".")[2].lower() if "." in name else ""
    return _BY_SUFFIX.get(suffix) or mimetypes.types_map.get(f".{suffix}", _UNKNOWN)
