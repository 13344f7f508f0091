"""Builds a service's FastAPI app."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from importlib.metadata import version

from fastapi import APIRouter, Depends, FastAPI, Request
from fastapi.routing import APIRoute
from sqlalchemy import Table
from sqlmodel import literal, select
from starlette.types import Receive, Scope, Send

from edgewise.models.common import Health
from edgewise_core.values import JsonObject
from edgewise_platform.background import repeating
from edgewise_platform.database import Database
from edgewise_platform.deleting import Deleting
from edgewise_platform.migrations import migrate
from edgewise_platform.scrubbing import Scrubbing
from edgewise_platform.settings import Settings
from edgewise_platform.web import auditing
from edgewise_platform.web.idempotency import IdempotencyStore, Replay, replay
from edgewise_platform.web.problems import PROBLEM_JSON, install_problem_handlers
from edgewise_platform.web.routing import router
from edgewise_platform.web.shortcut import Shortcut


async def _parts(request: Request) -> object:
    return request.app.state.parts


PARTS = Depends(_parts)
"""Gives a route whatever its service's `start` yielded."""

health = router("health")


@health.get("/health")
async def get_health() -> Health:
    """The process is up."""
    return Health()


@health.get("/ready")
async def get_ready(request: Request) -> Health:
    """Requests can be served. At the gateway: by every service."""
    async with request.app.state.database.session() as session:
        await session.exec(select(literal(1)))
    return Health()


def _describe_events(content: JsonObject) -> None:
    """The model that a route declares for its stream is that of each event's data."""
    if "schema" in (stream := content.get("text/event-stream", {})):
        data = {
            "type": "string",
            "contentMediaType": "application/json",
            "contentSchema": stream.pop("schema"),
        }
        stream["itemSchema"]["properties"] = stream["itemSchema"]["properties"] | {"data": data}


class _App(FastAPI):
    shortcut: Shortcut | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if unanswered := await self.shortcut.try_first(scope, receive, send) if self.shortcut else receive:
            await super().__call__(scope, unanswered, send)

    def openapi(self) -> JsonObject:
        document = super().openapi()
        for operations in document["paths"].values():
            for operation in operations.values():
                _describe_events(operation["responses"].get("200", {}).get("content", {}))
                for status in ("4XX", "5XX"):
                    problem = {"$ref": "#/components/schemas/Problem"}
                    operation["responses"][status]["content"] = {PROBLEM_JSON: {"schema": problem}}
        for schema in document["components"]["schemas"].values():
            for example in schema.get("examples", ()):  # FastAPI drops every null from the document
                example |= {name: None for name in schema.get("required", ()) if name not in example}
        return document


def build_app(  # noqa: PLR0913
    name: str,
    description: str,
    settings: Settings,
    routers: Sequence[APIRouter],
    start: Callable[[Database], AbstractAsyncContextManager[object]],
    *,
    has_schema: bool = True,
    idempotency_keys: Table | None = None,
    scrubbing: Scrubbing | None = None,
    deleting: Deleting | None = None,
    busiest: Callable[..., object] | None = None,
) -> FastAPI:
    """Nothing connects until the app's lifespan runs, so its contract can be read without any server."""

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        app.state.internal_secret = settings.needed("internal_secret")
        app.state.database = database = Database(settings)
        async with AsyncExitStack() as stack:
            stack.push_async_callback(database.engine.dispose)
            await database.check_connection()
            if has_schema:
                await migrate(database, name, settings)
            if idempotency_keys is not None:
                app.state.idempotency = IdempotencyStore(idempotency_keys, database)
                await stack.enter_async_context(repeating(clean_idempotency_keys=app.state.idempotency.clean))
            app.state.parts = await stack.enter_async_context(start(database))
            if scrubbing:
                following = scrubbing.following(database, app.state.parts, settings.sweep_seconds)
                await stack.enter_async_context(repeating(follow_scrubs=following))
            yield

    app = _App(
        title=f"Edgewise {name}",
        description=description,
        version=version("edgewise"),
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        separate_input_output_schemas=False,
        exception_handlers={Replay: replay},
        telemetry={"tracing": False, "metrics": False, "logs": False},  # ours also sees the gateway
    )
    app.state.settings = settings
    install_problem_handlers(app)
    # Not `include_router`, which builds each route again, and matches it twice on every request.
    common = [health, auditing.routes, *([scrubbing.routes()] if scrubbing else [])]
    common += [deleting.routes(scrubbing.forget)] if deleting and scrubbing else []
    app.router.routes += [route for each in (*routers, *common) for route in each.routes]
    for route in app.router.routes:
        if isinstance(route, APIRoute) and route.endpoint is busiest:
            app.shortcut = Shortcut(app, route)
    return app
