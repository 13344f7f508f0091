"""`edgewise doctor`: which checks suit this installation. None of them starts or changes anything."""

from collections.abc import AsyncIterator

from edgewise_cli.home import URL, Home
from edgewise_cli.upkeep import machine_checks, model_checks, server_checks
from edgewise_cli.upkeep.access import with_kept_secrets, with_servers_of_up
from edgewise_cli.upkeep.findings import Finding
from edgewise_platform.settings import Settings


async def examine(settings: Settings) -> AsyncIterator[Finding]:
    for finding in machine_checks.check_settings():
        yield finding
    yield (of_home := machine_checks.check_home(settings))

    home, url = Home(settings.home), settings.url or settings.gateway_url
    if of_home.status != "error" and home.is_in_use():
        settings, url = with_servers_of_up(settings), url or home.read(URL)
    if settings.database_url:
        async for finding in server_checks.check_database(with_kept_secrets(settings)):
            yield finding
    if settings.redis_url:
        yield await server_checks.check_redis(settings)
    if url:
        yield await server_checks.check_services(url)
    else:
        detail = "None were checked: `edgewise up` is not running in this home, and EDGEWISE_URL is not set."
        yield Finding("services", "warning", detail)

    yield machine_checks.check_embedding_model(settings)
    yield await model_checks.check_language_model(settings)
    yield machine_checks.check_git()
    yield await machine_checks.check_bubblewrap(settings)
