from collections import Counter
from uuid import UUID

from sqlalchemy import func

from edgewise.models.secrets import ScrubRequest
from edgewise_executor.features.parts import Parts
from edgewise_executor.store.schema import METADATA
from edgewise_platform.scrubbing import Scrubber, Scrubbing, scrub_column, scrub_tables


async def _scrub(parts: Parts, tenant_id: UUID, request: ScrubRequest) -> Counter[str]:
    """Inputs and journals change as the versions did, so that a run still plays back alike."""
    scrubber = Scrubber(request.value)
    callbacks, files = METADATA.tables["executor.callbacks"], METADATA.tables["executor.files"]
    async with parts.database.engine.begin() as connection:
        counts = await scrub_tables(connection, METADATA, tenant_id, scrubber)
        sent = await scrub_column(connection, callbacks.c.body, callbacks.c.tenant_id == tenant_id, scrubber)
        # Only text, as another length would spoil any other kind of file.
        texts = (files.c.tenant_id == tenant_id) & files.c.media_type.regexp_match("^text/|json$|yaml$")
        written = await scrub_column(connection, files.c.content, texts, scrubber)
        measures = {
            "size": func.length(files.c.content),
            "sha256": func.encode(func.sha256(files.c.content), "hex"),
        }
        for key in written:
            await connection.execute(files.update().filter_by(**key).values(measures))
    return counts | Counter({callbacks.fullname: len(sent), files.fullname: len(written)})


def _forget(parts: Parts) -> None:
    parts.versions.forget()
    parts.programs.forget()
    parts.suspended.forget()
    parts.step_lists.clear()


SCRUBBING = Scrubbing(_scrub, _forget)
