"""A run's work folder is in PostgreSQL, so whichever executor takes the next step finds it whole."""

import asyncio
from datetime import timedelta
from pathlib import PurePosixPath

from sqlalchemy import func, or_
from sqlalchemy.dialects.postgresql import insert
from sqlmodel import col, delete, update

from edgewise_core.values import NodeFailure, preview
from edgewise_executor.effects.call import EffectCall
from edgewise_executor.effects.repositories.tables import CheckoutRow
from edgewise_executor.store.runs import RunRow
from edgewise_platform.database import Database, searchable

_KEPT_FOR_A_RETRY = timedelta(days=7)
_CLEAN_EVERY_SECONDS = 600


class Checkouts:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def keep(self, call: EffectCall, name: str, archive: bytes) -> None:
        row = insert(CheckoutRow).values(
            tenant_id=call.tenant_id, name=name, run_id=call.run_id, archive=archive
        )
        newer = {column: row.excluded[column] for column in ("run_id", "archive")}
        async with self._database.session() as session:
            await session.exec(row.on_conflict_do_update(index_elements=["tenant_id", "name"], set_=newer))

    async def open(self, call: EffectCall, path: str) -> tuple[bytes, str]:
        """The archive that a path leads into, and the rest of the path. No path names a file of the host."""
        name, *inner = PurePosixPath(searchable(path)).parts or ("",)
        if name.startswith("/") or ".." in (name, *inner):
            message = f"{preview(path)} is outside the run's work folder. Use the path that clone-repo gives."
            raise NodeFailure("invalid_path", message)
        using = update(CheckoutRow).filter_by(tenant_id=call.tenant_id, name=name).values(run_id=call.run_id)
        async with self._database.session() as session:
            archive = (await session.exec(using.returning(col(CheckoutRow.archive)))).scalar()
        if archive is None:
            message = f"The run's work folder has no {preview(name)}. Use the path that clone-repo gives."
            raise NodeFailure("path_not_found", message)
        return archive, "/".join(inner)

    async def clean(self) -> None:
        await self.delete_unneeded()
        await asyncio.sleep(_CLEAN_EVERY_SECONDS)

    async def delete_unneeded(self) -> None:
        is_over = or_(
            col(RunRow.status) == "succeeded", col(RunRow.finished_at) < func.now() - _KEPT_FOR_A_RETRY
        )
        async with self._database.session() as session:
            await session.exec(delete(CheckoutRow).where(col(CheckoutRow.run_id) == RunRow.id, is_over))
