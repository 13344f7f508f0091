"""Finds an installation's database and secrets: where the settings say, or else in the home."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from pydantic import SecretStr

from edgewise_cli.home import GENERATED, Home, HomeInUse, file_of
from edgewise_cli.hosting.postgres import embedded_postgres
from edgewise_cli.hosting.programs import installed_programs
from edgewise_gateway.routing import GATEWAY, SERVICES
from edgewise_platform.database import Database
from edgewise_platform.settings import Settings, SetupError

SCHEMAS = (GATEWAY, *SERVICES)


def _filled_in(settings: Settings, found: dict[str, str | None]) -> Settings:
    missing = {
        name: SecretStr(value) for name, value in found.items() if value and not getattr(settings, name)
    }
    return settings.model_copy(update=missing)


def with_kept_secrets(settings: Settings) -> Settings:
    home = Home(settings.home)
    return _filled_in(settings, {name: home.shared(name) or home.read(file_of(name)) for name in GENERATED})


def with_servers_of_up(settings: Settings) -> Settings:
    """For a home that is in use."""
    home = Home(settings.home)
    return _filled_in(settings, {name: home.shared(name) for name in ("database_url", "redis_url")})


@asynccontextmanager
async def with_database(settings: Settings) -> AsyncIterator[Settings]:
    """The embedded server is started for the occasion, unless `up` is running."""
    home = Home(settings.home)
    async with AsyncExitStack() as stack:
        if settings.database_url is None:
            if not (home.database.exists() or home.is_in_use()):
                raise SetupError(
                    f"There is no database in {home.folder}. Set EDGEWISE_HOME to the installation's home, "
                    "or EDGEWISE_DATABASE_URL to its database."
                )
            try:
                stack.enter_context(home.claimed())
            except HomeInUse:
                settings = with_servers_of_up(settings)
            else:
                server = embedded_postgres(home, await installed_programs(settings.cache))
                settings = _filled_in(settings, {"database_url": await stack.enter_async_context(server)})
        yield settings


@asynccontextmanager
async def connected(settings: Settings) -> AsyncIterator[Database]:
    database = Database(settings)
    try:
        await database.check_connection()
        yield database
    finally:
        await database.engine.dispose()
