"""Connections to PostgreSQL, and the column types that every schema uses."""

import asyncio
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import Any, TypeVar

import asyncpg
from sqlalchemy import (
    JSON,
    ColumnElement,
    DateTime,
    MetaData,
    SQLColumnExpression,
    Text,
    cast,
    event,
    exc,
    func,
)
from sqlalchemy.engine import AdaptedConnection
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine, create_async_engine
from sqlmodel import Field
from sqlmodel.ext.asyncio.session import AsyncSession

from edgewise_core.values.wire import dump_text, load_json
from edgewise_platform.database_url import DatabaseUrl
from edgewise_platform.fairness.connections import SessionInTurn
from edgewise_platform.fairness.slots import Slots
from edgewise_platform.settings import Settings, SetupError

Session = AsyncSession

_Result = TypeVar("_Result")

_OUTAGE_RETRY_SECONDS = 0.5
# A plan that is made while a table is small must still do once it has grown.
_PLAN_ONCE = "SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off; SET jit = off"
_NAMING = {
    "pk": "%(table_name)s_pkey",
    "fk": "%(table_name)s_%(referred_table_name)s_fkey",
    "ix": "%(table_name)s_by_%(column_0_name)s",
    "uq": "%(table_name)s_%(column_0_N_name)s_key",
}

text_column: Any = partial(Field, sa_type=Text)
time_column: Any = partial(Field, sa_type=DateTime(timezone=True))
# Not jsonb, which refuses \u0000, reorders keys and respells numbers. Values must come back as sent.
json_column: Any = partial(Field, sa_type=JSON(none_as_null=True))


def schema_metadata(schema: str) -> MetaData:
    return MetaData(schema=schema, naming_convention=_NAMING)


def readable(document: SQLColumnExpression[Any]) -> ColumnElement[Any]:
    """PostgreSQL looks into no JSON that has a NUL anywhere."""
    return cast(func.replace(cast(document, Text), "\\u0000", "\\u0020"), JSON)


def searchable(text: str) -> str:
    """For a copy that is only searched or listed: PostgreSQL's text cannot hold NUL."""
    return text.replace("\0", "\N{REPLACEMENT CHARACTER}")


def is_outage(error: BaseException) -> bool:
    """Whether the database cannot work at present, as opposed to having refused a statement for good."""
    if isinstance(error, exc.DBAPIError):
        cause = error.orig and error.orig.__cause__
        return error.connection_invalidated or (cause is not None and is_outage(cause))
    return isinstance(
        error,
        OSError
        | exc.TimeoutError
        | asyncpg.PostgresConnectionError
        | asyncpg.OperatorInterventionError
        | asyncpg.InsufficientResourcesError
        | asyncpg.ReadOnlySQLTransactionError
        | asyncpg.TransactionRollbackError,
    )


class _CannotConnect(OSError):
    pass


def is_sure_outage(error: BaseException) -> bool:
    """For work that uses files and other servers too, whose errors are OSErrors as well."""
    return is_outage(error) and (isinstance(error, _CannotConnect) or not isinstance(error, OSError))


async def _connect(url: DatabaseUrl) -> asyncpg.Connection:
    try:
        return await asyncpg.connect(url.for_asyncpg, timeout=url.connect_seconds)
    except OSError as error:
        raise _CannotConnect(str(error) or type(error).__name__) from error


async def outlasting_outages(
    work: Callable[[], Awaitable[_Result]], is_away: Callable[[BaseException], bool] = is_outage
) -> _Result:
    """Repeats the work for as long as the database is away. It may have been committed all the same."""
    while True:
        try:
            return await work()
        except Exception as error:
            if not is_away(error):
                raise
        await asyncio.sleep(_OUTAGE_RETRY_SECONDS)


def _refuse_if_closed(connection: AdaptedConnection, *_: object) -> None:
    """Has the pool replace a connection that a restart of the server closed. Unlike a ping, this is free."""
    if connection.driver_connection.is_closed():
        raise exc.DisconnectionError


class DedicatedConnection:
    """For the busiest statements, which come one at a time from a `Batcher`. It skips SQLAlchemy."""

    def __init__(self, url: DatabaseUrl) -> None:
        self._url = url
        self._connection: asyncpg.Connection | None = None

    async def fetch(self, statement: str, *arguments: object) -> list[asyncpg.Record]:
        """It commits by itself."""
        try:
            if self._connection is None or self._connection.is_closed():
                self._connection = await _connect(self._url)
                await self._connection.execute(_PLAN_ONCE)
            records: list[asyncpg.Record] = await self._connection.fetch(statement, *arguments)
        except asyncpg.PostgresError:
            raise
        except BaseException as error:
            self.close()  # it may be in the midst of a statement
            if isinstance(error, asyncpg.InterfaceError | asyncpg.InternalClientError):
                raise ConnectionError(str(error)) from error
            raise
        return records

    def close(self) -> None:
        if self._connection:
            self._connection.terminate()


class Database:
    def __init__(self, settings: Settings) -> None:
        self._url = url = DatabaseUrl.of(settings)
        self._dedicated: list[DedicatedConnection] = []
        self._pool_size = settings.database_pool_size
        self._turns: Slots | None = None
        self.engine = create_async_engine(
            "postgresql+asyncpg://",
            async_creator=partial(_connect, url),
            pool_size=settings.database_pool_size,
            max_overflow=0,
            json_serializer=dump_text,
            json_deserializer=load_json,
            hide_parameters=True,
        )
        event.listen(self.engine.sync_engine, "checkout", _refuse_if_closed)
        event.listen(self.engine.sync_engine, "engine_disposed", self._close_dedicated)
        self._autocommit = self.engine.execution_options(isolation_level="AUTOCOMMIT")

    def share_between_tenants(self) -> None:
        """From now on, one tenant's sessions and transactions take at most half of the pool."""
        self._turns = Slots(max(1, self._pool_size // 2))

    def _session(self, engine: AsyncEngine) -> Session:
        return SessionInTurn(engine, self._turns) if self._turns else Session(engine, expire_on_commit=False)

    def dedicated_connection(self) -> DedicatedConnection:
        self._dedicated.append(connection := DedicatedConnection(self._url))
        return connection

    async def check_connection(self) -> None:
        try:
            async with self.engine.connect():
                return
        except (OSError, ValueError, exc.DBAPIError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
            cause = getattr(error, "orig", None) or error
            advice = "Check EDGEWISE_DATABASE_URL."
            if self._url.verifies_instead_of_binding and isinstance(error.__cause__, ssl.SSLError):
                advice = (
                    "With channel_binding=require, Edgewise checks the server's certificate. "
                    "Add sslrootcert=FILE to EDGEWISE_DATABASE_URL, with the certificate of its authority."
                )
            raise SetupError(f"Cannot connect to PostgreSQL ({cause}). {advice}") from error

    def _close_dedicated(self, _engine: object) -> None:
        for connection in self._dedicated:
            connection.close()

    def connection(self) -> AsyncConnection:
        """As `session`, but cheaper, for statements that load no mapped rows."""
        return self._autocommit.connect()

    def session(self) -> Session:
        """Each statement commits by itself, which spares a read or a single write two round trips."""
        return self._session(self._autocommit)

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Session]:
        async with self._session(self.engine) as session, session.begin():
            yield session
