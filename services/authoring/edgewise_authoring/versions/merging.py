"""Merges a canvas into the latest version of a line, be it another line's or a stale save."""

import asyncio
from collections import Counter

from edgewise.intake import refuse_oversized
from edgewise.models.common import FieldError
from edgewise.models.workflows import Mergeable, Resolving
from edgewise_authoring.versions.preconditions import Base
from edgewise_authoring.versions.writer import Writer
from edgewise_core.analysis.completion import complete
from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.validation import validate
from edgewise_core.canvas import Canvas
from edgewise_core.canvas.diagnostics import Diagnostic, errors_in
from edgewise_core.changes.merging.canvases import Conflicting, merge
from edgewise_core.changes.merging.values import ResolutionError
from edgewise_core.values import Json
from edgewise_platform.refusals import Conflict, Invalid

_MOST_NAMED = 3


async def check_base_or_merge(
    writer: Writer, base: Base | None, request: Mergeable, *, is_seen: bool = True
) -> Canvas | None:
    """The earlier version that the change was made from, if it is to be merged with what came after."""
    if request.resolutions and not request.merge:
        raise _refusal("/resolutions", "These go with merge")
    if request.merge:
        if not (base and base.versions):
            raise _refusal("/merge", "Needs the version that the change was made from, as base_version")
        if (version := max(base.versions)) < writer.existing.version:
            (await writer.head()).refuse_if_archived()
            return await writer.canvas(version)
    await writer.check_base(base, is_seen=is_seen)
    return None


async def merged_in(
    writer: Writer, base: Canvas, theirs: Canvas, request: Resolving, *, force: bool, **members: Json
) -> Canvas:
    """Complete, and not yet saved. `members` go into a refusal."""
    ours = await writer.canvas(writer.existing.version)
    members["current_version"] = writer.existing.version
    try:
        canvas, is_complete = await asyncio.to_thread(merge, base, ours, theirs, request.resolutions)
    except ResolutionError as error:
        raise _refusal("/resolutions", str(error)) from None
    except Conflicting as found:
        places = [conflict.pointer for conflict in found.conflicts]
        more = f" and {len(places) - _MOST_NAMED:,} more" if places[_MOST_NAMED:] else ""
        raise Conflict(
            "merge_conflict",
            f"The two sides conflict at {', '.join(places[:_MOST_NAMED])}{more}. "
            "Nothing is saved until resolutions settles each.",
            conflicts=[conflict.model_dump() for conflict in found.conflicts],
            **members,
        ) from None
    if is_complete:
        return canvas
    refuse_oversized(vars(canvas), writer.parts.settings)
    canvas = await asyncio.to_thread(complete, canvas, await writer.catalog(canvas))
    if not force and (errors := await _errors(writer, canvas)):
        known = Counter([found.code for side in (ours, theirs) for found in await _errors(writer, side)])
        if more_of := Counter(found.code for found in errors) - known:
            new = [found for found in errors if found.code in more_of]
            detail = (
                f"Merged, the two sides have an error that neither has alone: {new[0].message} "
                "Fix one side first, or pass force to save the result as a draft."
            )
            raise Conflict("merge_breaks", detail, diagnostics=new, **members)
    return canvas


async def _errors(writer: Writer, canvas: Canvas) -> list[Diagnostic]:
    catalog = await writer.catalog(canvas)
    return await asyncio.to_thread(lambda: errors_in(validate(Flow(canvas, catalog))))


def _refusal(pointer: str, detail: str) -> Invalid:
    return Invalid.fields("invalid_request", [FieldError(pointer=pointer, detail=detail)])
