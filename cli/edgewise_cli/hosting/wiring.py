"""Builds each app, handing it the services that it calls: in this process, or by their URLs."""

from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager

from fastapi import FastAPI
from starlette.types import ASGIApp, Receive, Scope, Send

from edgewise_gateway.routing import GATEWAY, SERVICES
from edgewise_platform.refusals import Unavailable
from edgewise_platform.settings import Settings
from edgewise_platform.web.problems import reply_to
from edgewise_platform.web.remote import RemoteService, proxy_session

_OPTIONAL_PEERS = {("executor", "graphrag"): "search knowledge bases", ("reasoner", "executor"): "run code"}
"""Only one node type needs each, and `up` has no address for it unless it is split."""


def create_app(name: str, settings: Settings, peer: Callable[[str], ASGIApp]) -> FastAPI:
    """Imports only what this app needs, so that a process per service stays small."""
    match name:
        case "authoring":
            from edgewise_authoring import app as authoring

            return authoring.create_app(settings, reasoner=peer("reasoner"), executor=peer("executor"))
        case "reasoner":
            from edgewise_reasoner import app as reasoner

            return reasoner.create_app(settings, executor=peer("executor"))
        case "executor":
            from edgewise_executor import app as executor

            return executor.create_app(settings, graphrag=peer("graphrag"))
        case "graphrag":
            from edgewise_graphrag import app as graphrag

            return graphrag.create_app(settings)
        case "assistant":
            from edgewise_assistant import app as assistant

            return assistant.create_app(settings, gateway=peer(GATEWAY))
    from edgewise_gateway import app as gateway

    return gateway.create_app(settings)


def all_apps(settings: Settings) -> dict[str, FastAPI]:
    """Each comes after the services that it calls, which is the order to start them in."""
    apps: dict[str, FastAPI] = {}

    def local(name: str) -> FastAPI:
        if name not in apps:
            apps[name] = create_app(name, settings, lambda peer: front if peer == GATEWAY else local(peer))
        return apps[name]

    async def front(scope: Scope, receive: Receive, send: Send) -> None:
        """Bound late, as the assistant is behind the gateway that it calls."""
        await apps[GATEWAY].state.front(scope, receive, send)

    for name in (*SERVICES, GATEWAY):
        local(name)
    return apps


@asynccontextmanager
async def in_one_process(settings: Settings) -> AsyncIterator[tuple[ASGIApp, FastAPI]]:
    """Yields what to serve, and the gateway's own app."""
    from edgewise_gateway.app import in_front_of

    apps = all_apps(settings)
    front = apps[GATEWAY].state.front = in_front_of({name: apps[name] for name in SERVICES}, apps[GATEWAY])
    async with AsyncExitStack() as stack:
        for app in apps.values():
            await stack.enter_async_context(app.router.lifespan_context(app))
        yield front, apps[GATEWAY]


@asynccontextmanager
async def on_its_own(
    name: str, settings: Settings, *, with_executor: bool = False
) -> AsyncIterator[tuple[ASGIApp, FastAPI]]:
    """Yields what to serve, and the app itself. A gateway may have an executor in its process."""
    async with AsyncExitStack() as stack:
        http = await stack.enter_async_context(proxy_session())

        def remote(peer: str) -> ASGIApp:
            if (need := _OPTIONAL_PEERS.get((name, peer))) and not getattr(settings, f"{peer}_url"):
                detail = f"This {name} cannot {need}. Set its EDGEWISE_{peer.upper()}_URL."
                return reply_to(Unavailable("service_unavailable", detail))
            return RemoteService(peer, settings.needed(f"{peer}_url"), http)

        near = {"executor": create_app("executor", settings, remote)} if with_executor else {}
        app = create_app(name, settings, remote)
        served: ASGIApp = app
        if name == GATEWAY:
            from edgewise_gateway.app import in_front_of

            served = in_front_of({peer: near.get(peer) or remote(peer) for peer in SERVICES}, app)
        for each in (*near.values(), app):
            await stack.enter_async_context(each.router.lifespan_context(each))
        yield served, app
