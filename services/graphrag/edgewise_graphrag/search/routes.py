from edgewise.models.queries import Answer, LibraryQuery, WorkflowQuery
from edgewise_graphrag.parts import Graphrag
from edgewise_graphrag.search.answering import ask_library, ask_workflow
from edgewise_platform.web.callers import Viewer
from edgewise_platform.web.routing import router

routes = router("search")


@routes.post("/workflows/{workflow_id}/query")
async def query_workflow(caller: Viewer, workflow_id: str, body: WorkflowQuery, graphrag: Graphrag) -> Answer:
    """Searches one version. It waits briefly for the index, so a client finds what it has just saved."""
    return await ask_workflow(graphrag, caller, workflow_id, body)


@routes.post("/workflows/{workflow_id}/query/semantic/edges")
async def query_edges(caller: Viewer, workflow_id: str, body: WorkflowQuery, graphrag: Graphrag) -> Answer:
    """The same, with `search_type` always `edges`."""
    return await ask_workflow(graphrag, caller, workflow_id, body.model_copy(update={"search_type": "edges"}))


@routes.post("/query")
async def query_library(caller: Viewer, body: LibraryQuery, graphrag: Graphrag) -> Answer:
    """Searches all of the tenant's workflows, as they are now or were at `as_of`."""
    return await ask_library(graphrag, caller, body)
