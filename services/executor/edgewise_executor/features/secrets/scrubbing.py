import asyncio
import io
import json
from collections import Counter
from contextlib import suppress
from uuid import UUID
from zipfile import ZipFile

from sqlalchemy import JSON, Text, cast, func, or_, select
from sqlalchemy.ext.asyncio import AsyncConnection

from edgewise.models.secrets import ScrubRequest
from edgewise_core.values import NodeFailure
from edgewise_executor.features.parts import Parts
from edgewise_executor.secrets.sealing import resealed
from edgewise_executor.store.schema import METADATA
from edgewise_platform.cipher import Cipher
from edgewise_platform.extraction.documents import ExtractionError
from edgewise_platform.extraction.extractor import Extractor
from edgewise_platform.scrubbing import Scrubber, Scrubbing, scrub_column, scrub_tables

_CALLBACKS, _FILES, _JOURNAL, _RUNS = (
    METADATA.tables[f"executor.{name}"] for name in ("callbacks", "files", "journal", "runs")
)
_MOST_UNPACKED_BYTES = 100_000_000
_PACKED = (b"%PDF", b"PK\x03\x04", b"\xff\xfe", b"\xfe\xff")
"""How the files begin whose text is not in their bytes as it stands: PDF, DOCX and UTF-16."""


async def _scrub(parts: Parts, tenant_id: UUID, request: ScrubRequest) -> Counter[str]:
    """Inputs and journals change as the versions did, so that a run still plays back alike."""
    scrubber = Scrubber(request.value)
    async with parts.database.engine.begin() as connection:
        counts = await scrub_tables(connection, METADATA, tenant_id, scrubber)
        sent = await scrub_column(
            connection, _CALLBACKS.c.body, _CALLBACKS.c.tenant_id == tenant_id, scrubber
        )
        counts[_CALLBACKS.fullname] = max(counts[_CALLBACKS.fullname], len(sent))
        counts[_JOURNAL.fullname] += await _scrub_seals(connection, parts.cipher, tenant_id, scrubber)
        counts[_FILES.fullname] += await _scrub_text_files(connection, tenant_id, scrubber)
    counts[_FILES.fullname] += await _delete_other_files(parts, tenant_id, scrubber)
    return +counts


async def _scrub_seals(
    connection: AsyncConnection, cipher: Cipher, tenant_id: UUID, scrubber: Scrubber
) -> int:
    text, count = cast(_JOURNAL.c.entry, Text), 0
    found = select(*_JOURNAL.primary_key).join(_RUNS).where(_RUNS.c.tenant_id == tenant_id)
    for key in (await connection.execute(found.where(text.contains('"sealed":')))).mappings().all():
        entry = await connection.scalar(select(text).select_from(_JOURNAL).filter_by(**key)) or "{}"
        with suppress(NodeFailure):  # its key is gone, so nobody can read it
            if (seal := json.loads(entry).get("sealed")) and (
                new := resealed(cipher, seal, scrubber.json)
            ) != seal:
                stored = cast(cast(entry.replace(seal, new), Text), JSON)
                await connection.execute(_JOURNAL.update().filter_by(**key).values(entry=stored))
                count += 1
    return count


async def _scrub_text_files(connection: AsyncConnection, tenant_id: UUID, scrubber: Scrubber) -> int:
    texts = (_FILES.c.tenant_id == tenant_id) & _FILES.c.media_type.regexp_match(
        "^text/|json$|yaml$|[/+]xml$"
    )
    written = await scrub_column(connection, _FILES.c.content, texts, scrubber)
    measures = {
        "size": func.length(_FILES.c.content),
        "sha256": func.encode(func.sha256(_FILES.c.content), "hex"),
    }
    for key in written:
        await connection.execute(_FILES.update().filter_by(**key).values(measures))
    return len(written)


async def _delete_other_files(parts: Parts, tenant_id: UUID, scrubber: Scrubber) -> int:
    """A change of length would spoil them."""
    suspect = or_(
        _FILES.c.content.contains(scrubber.needle.encode()),
        *(func.substr(_FILES.c.content, 1, len(start)) == start for start in _PACKED),
    )
    async with parts.database.engine.connect() as connection:
        suspects = select(_FILES.c.file_id).where(_FILES.c.tenant_id == tenant_id, suspect)
        file_ids = (await connection.scalars(suspects)).all()
    extractor, count = Extractor(), 0
    for file_id in file_ids:
        with suppress(NodeFailure, ExtractionError):  # deleted meanwhile, or with no text to read
            file, content = await parts.files.read(tenant_id, str(file_id))
            if scrubber.content(content) == content and not await asyncio.to_thread(
                _packs, content, scrubber
            ):
                text = (await extractor.extract(content, file.name, file.media_type)).text
                if scrubber.text(text) == text:
                    continue
            async with parts.database.engine.begin() as connection:
                await connection.execute(_FILES.delete().filter_by(tenant_id=tenant_id, file_id=file_id))
            count += 1
    return count


def _packs(content: bytes, scrubber: Scrubber) -> bool:
    """An Office file also holds text that it does not show."""
    left = _MOST_UNPACKED_BYTES
    with suppress(Exception), ZipFile(io.BytesIO(content)) as archive:  # it may be any bytes at all
        for name in archive.namelist():
            with archive.open(name) as packed:
                left -= len(part := packed.read(left))
            if scrubber.needle.encode() in part:
                return True
    return False


def _forget(parts: Parts) -> None:
    parts.versions.forget()
    parts.programs.forget()
    parts.suspended.forget()
    parts.sensitivities.forget()
    parts.step_lists.clear()


SCRUBBING = Scrubbing(_scrub, _forget)
