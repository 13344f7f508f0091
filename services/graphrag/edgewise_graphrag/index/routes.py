from edgewise.models.queries import IndexStatus
from edgewise_graphrag.index import backlog
from edgewise_graphrag.parts import Graphrag
from edgewise_platform.web.callers import Admin, Viewer
from edgewise_platform.web.routing import router

routes = router("search")


@routes.get("/index/status")
async def get_index_status(caller: Viewer, graphrag: Graphrag) -> IndexStatus:
    async with graphrag.database.session() as session:
        return await backlog.status(session, caller.tenant_id, graphrag.encoder)


@routes.post("/index/rebuild", status_code=202)
async def rebuild_index(caller: Admin, graphrag: Graphrag) -> IndexStatus:
    """Drops the tenant's index and builds it again from the versions. `pending` counts down to 0."""
    await graphrag.indexer.rebuild(caller.tenant_id)
    await graphrag.chunk_embedder.start_over(caller.tenant_id)
    return await get_index_status(caller, graphrag)
