from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Any
from urllib.parse import quote
from uuid import UUID

from fastapi import Query, Request, Response
from sqlmodel import col, delete

from edgewise.models.common import Label, Page
from edgewise.models.files import File, Link, LinkRequest
from edgewise_core.values import NodeFailure
from edgewise_core.values.sensitive import MASK
from edgewise_executor.features.parts import Executor, Parts
from edgewise_executor.features.privacy.showing import Screen, Screened
from edgewise_executor.store.files.store import described
from edgewise_executor.store.files.tables import FileRow
from edgewise_platform.refusals import Forbidden, Invalid, NotFound
from edgewise_platform.web.callers import Caller, Editor, Runner, Viewer
from edgewise_platform.web.idempotency import Idempotent
from edgewise_platform.web.paging import BY_ID, Paging
from edgewise_platform.web.routing import router

routes = router("files")

_BYTES = {"schema": {"type": "string", "format": "binary"}}
_UPLOAD = {
    "requestBody": {
        "required": True,
        "description": "The file's content, as it is.",
        "content": {"application/octet-stream": _BYTES},
    }
}
_DOWNLOAD: dict[int | str, dict[str, Any]] = {200: {"content": {"*/*": _BYTES}}}
# A browser runs no script in these. Anything else it must save, or a page could act as the API's own.
_SHOWN = ("image/png", "image/jpeg", "image/gif", "image/webp", "audio/", "video/", "text/plain")


@routes.post("/files", status_code=201, openapi_extra=_UPLOAD)
async def upload_file(
    caller: Runner,
    attempt: Idempotent,
    request: Request,
    executor: Executor,
    filename: Annotated[Label, Query()] = "file",
) -> File:
    """The media type is the request's `Content-Type`, or else follows from the name."""
    media_type = request.headers.get("content-type", "")
    if media_type.lower().startswith("multipart/form-data"):
        detail = (
            "Send the file itself as the body, not a form: curl --data-binary @a.pdf '…/files?filename=a.pdf'"
        )
        raise Invalid("invalid_request", detail)
    content = await request.body()
    async with executor.database.transaction() as transaction:
        file = await executor.files.save_in(transaction, caller.tenant_id, filename, content, media_type)
        if attempt:
            await attempt.record(transaction, file)
    return file


@routes.get("/files")
async def list_files(
    caller: Viewer, paging: Paging, executor: Executor, screen: Screened, run_id: UUID | None = None
) -> Page[File]:
    """Newest first. With `run_id`, those that the run made."""
    query = described(caller.tenant_id)
    if run_id:
        query = query.filter_by(run_id=run_id)
    if after := paging.after(BY_ID):
        query = query.where(FileRow.file_id < after)
    async with executor.database.session() as session:
        rows = await session.exec(query.order_by(col(FileRow.file_id).desc()).limit(paging.rows_to_fetch))
    return paging.page(await _shown(caller, rows.all(), executor, screen), lambda file: file.file_id)


@routes.get("/files/{file_id}")
async def get_file(caller: Viewer, file_id: str, executor: Executor, screen: Screened) -> File:
    return (await _shown(caller, [await _found(caller, file_id, executor)], executor, screen))[0]


@routes.get("/files/{file_id}/content", response_class=Response, responses=_DOWNLOAD)
async def download_file(caller: Viewer, file_id: str, executor: Executor, screen: Screened) -> Response:
    if screen.masks and (await get_file(caller, file_id, executor, screen)).sha256 == MASK:
        raise Forbidden("forbidden", "This file may be sensitive. Reading it needs the role runner or above.")
    with _or_not_found():
        return _download(*await executor.files.read(caller.tenant_id, file_id))


@routes.delete("/files/{file_id}", status_code=204)
async def delete_file(caller: Editor, file_id: str, executor: Executor) -> None:
    """Its links stop working."""
    file = await _found(caller, file_id, executor)
    async with executor.database.session() as session:
        await session.exec(delete(FileRow).filter_by(tenant_id=caller.tenant_id, file_id=file.file_id))


@routes.post("/files/{file_id}/links")
async def link_to_file(caller: Runner, file_id: str, body: LinkRequest, executor: Executor) -> Link:
    """A link that needs no key, and expires."""
    return executor.files.links.make(
        caller.tenant_id, File.model_validate(await _found(caller, file_id, executor)), body.expires_in
    )


@routes.get("/downloads/{token}/{name}", response_class=Response, responses=_DOWNLOAD)
async def follow_link(token: str, name: str, executor: Executor) -> Response:  # noqa: ARG001 - only for show
    tenant_id, file_id = executor.files.links.open(token)
    with _or_not_found():
        return _download(*await executor.files.read(tenant_id, str(file_id)))


async def _found(caller: Caller, file_id: str, executor: Parts) -> FileRow:
    with _or_not_found():
        return await executor.files.find(described(caller.tenant_id), file_id)


async def _shown(caller: Caller, rows: Sequence[FileRow], executor: Parts, screen: Screen) -> list[File]:
    sensitive = {row.file_id for row in rows if row.is_sensitive}
    if screen.masks:
        async with executor.database.session() as session:
            sensitive |= await executor.sensitivities.among_files(session, caller.tenant_id, rows)
    masks = {"name": MASK, "sha256": MASK}
    return [
        File.model_validate(row).model_copy(update=masks if screen.hides(row.file_id in sensitive) else {})
        for row in rows
    ]


@contextmanager
def _or_not_found() -> Iterator[None]:
    try:
        yield
    except NodeFailure as failure:
        raise NotFound(failure.code, failure.message) from None


def _download(file: File, content: bytes) -> Response:
    disposition = "inline" if file.media_type.startswith(_SHOWN) else "attachment"
    headers = {
        "Content-Type": file.media_type,
        "Content-Disposition": f"{disposition}; filename*=UTF-8''{quote(file.name, safe='')}",
        "Content-Security-Policy": "sandbox",
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "private, no-store",
    }
    return Response(content, headers=headers)
