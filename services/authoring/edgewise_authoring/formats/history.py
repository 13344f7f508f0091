"""Between a workflow's versions and the history in a JSON export."""

from collections.abc import Awaitable, Callable

from edgewise.formats.history import PastVersion
from edgewise.models.workflows import Authorship, Saved
from edgewise_authoring.tables import VersionRow
from edgewise_authoring.versions.writer import Cause, Writer
from edgewise_core.canvas import Canvas
from edgewise_platform.refusals import Invalid


def past_version(row: VersionRow, canvas: Canvas | None) -> PastVersion:
    return PastVersion.model_validate(vars(row) | {"query": row.details.get("query"), "canvas": canvas})


async def replay(
    writer: Writer,
    history: list[PastVersion],
    latest: Canvas,
    relink: Callable[[Writer, Canvas], Awaitable[Canvas]],
) -> Saved:
    """Makes the versions of a new workflow, as they were made. Only `written_by` is the importer."""
    if history[-1].created_at > await writer.now():
        raise Invalid(
            "invalid_file", "The history has a version from the future. Check both servers' clocks."
        )
    for past in history:
        canvas = latest if past is history[-1] or past.canvas is None else await relink(writer, past.canvas)
        authorship = Authorship(user_id=past.created_by, change_reason=past.change_reason, query=past.query)
        cause = Cause(past.change_type, past.reasoner_confidence, made_at=past.created_at)
        saved = await writer.save(canvas, authorship, cause)
    return saved
