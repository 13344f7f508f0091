"""Where each secret may go. One that exists is tied to the places that stored workflows send it to."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from uuid import UUID

import sqlalchemy as sa
from alembic import context, op
from sqlalchemy.dialects.postgresql import ARRAY

from edgewise_core.language.expressions import SecretHandle
from edgewise_core.values import JsonObject, NodeFailure
from edgewise_platform.cipher import Cipher
from edgewise_platform.destinations import Local, host_of, spelled_out

revision = "0003"
down_revision = "0002"

_ACTIVITIES = sa.text("""
    SELECT type, declaration FROM authoring.activities
    WHERE tenant_id = :tenant_id AND declaration IS NOT NULL
""").columns(declaration=sa.JSON)
_CANVASES = sa.text("""
    SELECT canvas FROM authoring.versions
    WHERE tenant_id = :tenant_id AND strpos(CAST(canvas AS text), '"secret"') > 0
""").columns(canvas=sa.JSON)
_TIE = sa.text("""
    UPDATE executor.secrets SET hosts = :hosts, allow_code = :allow_code
    WHERE tenant_id = :tenant_id AND name = :name
""")


def upgrade() -> None:
    op.add_column("secrets", sa.Column("hosts", ARRAY(sa.Text())), schema="executor")
    op.add_column(
        "secrets",
        sa.Column("allow_code", sa.Boolean(), nullable=False, server_default="false"),
        schema="executor",
    )
    op.alter_column("secrets", "allow_code", server_default=None, schema="executor")
    connection = op.get_bind()
    tenants: dict[UUID, dict[str, bytes]] = defaultdict(dict)
    for tenant_id, name, sealed in connection.execute(
        sa.text("SELECT tenant_id, name, sealed FROM executor.secrets")
    ):
        tenants[tenant_id][name] = sealed
    for tenant_id, secrets in tenants.items():
        places: dict[str, set[str | Local | None]] = defaultdict(set)
        for name, place in set(_uses(connection, tenant_id)):
            places[name].add(
                _host_in(secrets.get(place.secret)) if isinstance(place, SecretHandle) else place
            )
        for name in places.keys() & secrets.keys():
            hosts = sorted(place for place in places[name] if isinstance(place, str))
            allowed = {"hosts": hosts or None, "allow_code": Local.CODE in places[name]}
            connection.execute(_TIE, {"tenant_id": tenant_id, "name": name, **allowed})


def _uses(connection: sa.Connection, tenant_id: UUID) -> Iterator[tuple[str, str | SecretHandle | Local]]:
    """In every version, as an old one may be pinned, waiting in a run, or published again."""
    endpoints: dict[str, list[JsonObject]] = defaultdict(list)
    for name, declaration in connection.execute(_ACTIVITIES, {"tenant_id": tenant_id}):
        if endpoint := declaration.get("endpoint"):
            endpoints[name].append(endpoint)
    for name in endpoints:
        yield from spelled_out({"type": name}, endpoints)
    for (canvas,) in connection.execute(_CANVASES.execution_options(yield_per=20), {"tenant_id": tenant_id}):
        for node in canvas.get("nodes", ()):
            yield from spelled_out(node, endpoints)


def _host_in(sealed: bytes | None) -> str | None:
    """Of a secret that is itself the address. One that cannot be read could not be used either."""
    with suppress(NodeFailure):
        return host_of(sealed and Cipher(context.config.attributes["settings"]).open(sealed))
    return None
