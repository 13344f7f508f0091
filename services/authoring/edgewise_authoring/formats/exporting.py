import asyncio
from typing import Annotated, Literal

from fastapi import Query, Response
from pydantic_core import to_json

from edgewise.models.common import VersionNumber
from edgewise_authoring.formats.mermaid import MERMAID_CONTENT, draw, mermaid_response
from edgewise_authoring.parts import Authoring
from edgewise_core.canvas import Canvas
from edgewise_platform.web.callers import Viewer
from edgewise_platform.web.routing import router

routes = router("imports")


@routes.get(
    "/workflows/{workflow_id}/export", response_model=Canvas, responses={200: {"content": MERMAID_CONTENT}}
)
async def export_workflow(
    caller: Viewer,
    workflow_id: str,
    authoring: Authoring,
    file_format: Annotated[Literal["json", "mermaid"], Query(alias="format")] = "json",
    version: VersionNumber | None = None,
) -> Response:
    """`json` is the canvas with its `workflow_id`, and imports again as it is."""
    async with authoring.database.session() as session:
        head = await authoring.versions.head(session, caller.tenant_id, workflow_id)
        canvas = await authoring.versions.canvas(
            session, caller.tenant_id, workflow_id, head.existing(version or head.latest)
        )
    if file_format == "mermaid":
        return mermaid_response(await asyncio.to_thread(draw, canvas))
    text = await asyncio.to_thread(
        lambda: to_json({"workflow_id": workflow_id, **canvas.model_dump()}, indent=2)
    )
    return Response(text + b"\n", media_type="application/json")
