"""`edgewise up`: everything, from an empty folder."""

import asyncio
import json
from collections.abc import Iterable
from contextlib import AsyncExitStack
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

from pydantic import SecretStr

from edgewise_cli.home import ADMIN_KEY, GENERATED, URL, Home, file_of
from edgewise_cli.hosting.ports import LOOPBACK, reserve, url_of
from edgewise_cli.hosting.postgres import embedded_postgres
from edgewise_cli.hosting.programs import installed_programs
from edgewise_cli.hosting.split import joining_environment, service_processes
from edgewise_cli.hosting.valkey import embedded_valkey
from edgewise_cli.hosting.workers import CONNECTIONS_BESIDES_POOLS, Workers, reachable
from edgewise_cli.terminal import command_name, err, plain, say
from edgewise_gateway.accounts.credentials import new_token
from edgewise_gateway.routing import GATEWAY, SERVICES
from edgewise_platform import embedding
from edgewise_platform.settings import Settings
from edgewise_platform.telemetry.logs import configure_logging
from edgewise_platform.telemetry.tracing import exporting_traces

if TYPE_CHECKING:
    from fastapi import FastAPI

_MODEL_WAIT_SECONDS = 60


async def up(settings: Settings, host: str, port: int, *, split: bool, workers: int = 1) -> None:
    home = Home(settings.home)
    async with AsyncExitStack() as stack:
        stack.enter_context(home.claimed())
        listener = stack.enter_context(reserve(host, port))
        others = Workers(workers - 1, listener, stack)
        listener.listen()  # a command that comes early waits for the start
        home.write(URL, url := url_of(listener))
        configure_logging(settings.log_level, home.log("edgewise"))
        stack.enter_context(exporting_traces("edgewise-gateway" if split else "edgewise"))

        # Imports take most of a start, so the other processes start meanwhile.
        apps = [GATEWAY] if split else [GATEWAY, *SERVICES]
        imports = asyncio.create_task(asyncio.to_thread(_import_apps, apps))
        settings = settings.model_copy(update={"public_url": settings.public_url or url, "gateway_url": url})
        settings = await _with_servers(settings, home, stack, workers)
        await _fetch_model(settings)
        if split:
            settings = await stack.enter_async_context(service_processes(settings, home))
        await imports
        from edgewise_cli.hosting.serving import serve
        from edgewise_cli.hosting.wiring import in_one_process, on_its_own

        # A new key is kept before it is installed, so that no crash can leave an installation without one.
        is_key_new = settings.api_key is None and home.read(ADMIN_KEY) is None
        if is_key_new:
            home.write(ADMIN_KEY, new_token())
        key = settings.api_key or SecretStr(home.read(ADMIN_KEY) or "")

        with_key = settings.model_copy(update={"api_key": key})
        served, gateway = await stack.enter_async_context(
            on_its_own(GATEWAY, with_key) if split else in_one_process(with_key)
        )
        listeners = [listener]
        targets = [getattr(settings, f"{name}_url") for name in SERVICES]
        if others.ports:  # the shared port would give the metrics of any one process
            listeners.append(stack.enter_context(reserve(LOOPBACK, 0)))
            if not split:
                settings = await stack.enter_async_context(reachable(gateway.state.services, settings))
        targets = [url_of(listeners[-1]), *targets, *(f"http://{LOOPBACK}:{each}" for each in others.ports)]
        home.share(joining_environment(settings))
        home.write("metrics-targets.json", _scrape_targets(targets))
        key_notice = await _key_notice(settings, home, gateway, is_key_new=is_key_new)
        console = await _console_notice(settings.needed("public_url"), gateway, key)
        serving = serve(GATEWAY, served, listeners, settings, lambda: _greet(url, console, key_notice, home))
        await others.join(serving, settings, home)


def _import_apps(names: Iterable[str]) -> None:
    for name in names:
        import_module(f"edgewise_{name}.app")


async def _with_servers(settings: Settings, home: Home, stack: AsyncExitStack, workers: int) -> Settings:
    """Starts whichever of the two servers the settings do not name."""
    found = {name: getattr(settings, name) or SecretStr(home.password(file_of(name))) for name in GENERATED}
    for_workers = (workers - 1) * (2 * settings.database_pool_size + CONNECTIONS_BESIDES_POOLS)
    postgres = partial(embedded_postgres, more_connections=for_workers)
    for name, embedded in (("database_url", postgres), ("redis_url", embedded_valkey)):
        if getattr(settings, name) is None:
            programs = await installed_programs(settings.cache)
            found[name] = SecretStr(await stack.enter_async_context(embedded(home, programs)))
    return settings.model_copy(update=found)


async def _fetch_model(settings: Settings) -> None:
    """Done here only to show progress: graphrag would fetch it too, and tries again if this fails."""
    if embedding.local_copy(settings):
        return
    say(f"Downloading the embedding model {settings.embedding_model} (first start only)…", console=err)
    try:
        await asyncio.wait_for(embedding.download(settings), _MODEL_WAIT_SECONDS)
    except Exception as error:  # noqa: BLE001 - whatever the cause, the rest works
        cause = embedding.first_line(error)
        say(
            f"The model is not here ({cause}). Until it is, search matches by words.",
            style="yellow",
            console=err,
        )


def _scrape_targets(urls: Iterable[str | None]) -> str:
    """For Prometheus's `file_sd_configs`, as the services have other ports at each start."""
    return json.dumps([{"targets": [url.partition("://")[2] for url in urls if url]}])


async def _key_notice(settings: Settings, home: Home, gateway: "FastAPI", *, is_key_new: bool) -> str:
    holder = gateway.state.parts.authenticator.key_holder
    file, kept = home.folder / ADMIN_KEY, home.read(ADMIN_KEY)
    if settings.api_key:
        is_known = await holder(settings.needed("api_key"))
        return (
            "the one in EDGEWISE_API_KEY"
            if is_known
            else "EDGEWISE_API_KEY is NOT a key of this installation"
        )
    if kept and await holder(kept):
        return f"{kept}\n        (shown only now; kept in {file})" if is_key_new else f"in {file}"
    if is_key_new:
        file.unlink()  # the installation already had its key
    return "none is kept here; set EDGEWISE_API_KEY to one of this installation's keys"


async def _console_notice(url: str, gateway: "FastAPI", key: SecretStr) -> str:
    from edgewise_gateway.accounts.links import issue_link

    parts, url = gateway.state.parts, url.rstrip("/")
    if (holder := await parts.authenticator.key_holder(key.get_secret_value())) is None:
        return f"{url}/console/"
    link = await issue_link(parts.database, holder.key_id)
    return f"{url}{link.path}\n        (signs you in once; `{command_name()} console` prints another link)"


def _greet(url: str, console: str, key_notice: str, home: Home) -> None:
    command = command_name()
    say("\nEdgewise is ready at ", plain(url, "bold cyan"), style="bold")
    say(f"  Open  {console}\n  Key   {key_notice}")
    say(f"  Learn {url}/manual/\n  API   {url}/docs\n  Logs  {home.folder / 'logs'}")
    say(f"\nIn another terminal, try:\n  {command} demo\n  {command} --help\n\nCtrl-C stops everything.")
