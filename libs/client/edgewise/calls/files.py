from collections.abc import AsyncIterator
from uuid import UUID

from edgewise.calls.arguments import once
from edgewise.models.common import Page
from edgewise.models.files import File, Link
from edgewise.transport import Transport, given, route


class FileCalls(Transport):
    async def upload_file(
        self,
        filename: str,
        content: bytes,
        *,
        media_type: str | None = None,
        idempotency_key: str | None = None,
    ) -> File:
        headers = once(idempotency_key) | given(**{"Content-Type": media_type})
        return await self.call(
            File, "POST", "/files", content, params={"filename": filename}, headers=headers
        )

    def list_files(self, *, run_id: UUID | str | None = None) -> AsyncIterator[File]:
        """Newest first."""
        return self.items(Page[File], "/files", run_id=run_id)

    async def get_file(self, file_id: UUID | str) -> File:
        return await self.call(File, "GET", route("files", file_id))

    async def download_file(self, file_id: UUID | str) -> bytes:
        return (await self.send("GET", route("files", file_id, "content"))).content

    async def link_to_file(self, file_id: UUID | str, *, expires_in: int | None = None) -> Link:
        return await self.call(Link, "POST", route("files", file_id, "links"), given(expires_in=expires_in))

    async def delete_file(self, file_id: UUID | str) -> None:
        await self.send("DELETE", route("files", file_id))
