from typing import TYPE_CHECKING

from edgewise_platform.egress.rule import EgressRule
from edgewise_platform.llm.loading import load

if TYPE_CHECKING:
    import httpx2


class Pools:
    """Connections to models. The egress rule limits those to a tenant's own, and not the installation's."""

    def __init__(self, rule: EgressRule) -> None:
        self._rule = rule
        self._pools: dict[bool, httpx2.AsyncClient] = {}

    async def get(self, *, is_shared: bool) -> "httpx2.AsyncClient":
        await load("edgewise_platform.llm.guarded")
        if is_shared not in self._pools:
            from edgewise_platform.llm.guarded import GuardedTransport  # noqa: PLC0415
            from edgewise_platform.llm.http import http_client  # noqa: PLC0415

            self._pools[is_shared] = http_client(None if is_shared else GuardedTransport(self._rule))
        return self._pools[is_shared]

    async def aclose(self) -> None:
        for pool in self._pools.values():
            await pool.aclose()
