"""The secrets that one effect has in hand, and the check that each goes only where it may."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property
from uuid import UUID
from weakref import WeakKeyDictionary

from yarl import URL

from edgewise_core.analysis.flow import Flow
from edgewise_core.language.expressions import SecretExpression, parts_of
from edgewise_core.language.scope import SecretHandle
from edgewise_core.nodes.tenant_activity import TenantActivity
from edgewise_core.running.results import Effect
from edgewise_core.values import Json, JsonObject, NodeFailure
from edgewise_executor.secrets.masking import NOT_ALLOWED, holds
from edgewise_executor.secrets.redaction import Opened, Redactor, redactor_for
from edgewise_executor.secrets.store import SecretStore, replacing_handles
from edgewise_executor.secrets.tables import SecretRow
from edgewise_platform.destinations import Local, handles_in, host_of, is_listed, leaves, spelled_out

_SHORTEST_WATCHED = 12
"""A shorter secret could be in the reply of a call that never had it by chance."""
_NAMED_IN: WeakKeyDictionary[Flow, frozenset[str]] = WeakKeyDictionary()


def _named_in(flow: Flow) -> frozenset[str]:
    if flow not in _NAMED_IN:
        parts = (
            part for node in flow.canvas.nodes for each in node.inputs.values() for part in parts_of(each)
        )
        _NAMED_IN[flow] = frozenset(part.secret for part in parts if isinstance(part, SecretExpression))
    return _NAMED_IN[flow]


class Custody:
    def __init__(
        self, store: SecretStore, tenant_id: UUID, effect: Effect, echoed: Collection[Opened]
    ) -> None:
        """`echoed` came back in earlier results of the run, so any input may hold them."""
        self._store = store
        self._tenant_id = tenant_id
        self._effect = effect
        self._echoed = frozenset(echoed)
        self._watched: set[Opened] = set()
        self._derived: set[Opened] = set()
        self._values: dict[str, str] = {}
        self._rows: dict[str, SecretRow] = {}

    @property
    def redactor(self) -> Redactor:
        return redactor_for(self._in_hand())

    async def watch_for_the_workflows(self) -> None:
        """A server may give back, in this call, a secret that another call of the workflow sent it."""
        self._rows |= await self._store.read(self._tenant_id, _named_in(self._effect.flow))
        for name, row in self._rows.items():
            with suppress(NodeFailure):  # the node that uses it reports that
                if len(value := self._store.cipher.open(row.sealed)) >= _SHORTEST_WATCHED:
                    self._watched.add(Opened(name, value))

    async def open(self, inputs: JsonObject) -> JsonObject:
        """With the value of each secret in the place of its handle. Raises NodeFailure."""
        if not (names := set(handles_in(inputs))):
            return inputs
        await self._load(names)
        self._values |= {name: self._store.cipher.open(self._rows[name].sealed) for name in names}
        opened: JsonObject = replacing_handles(inputs, self._values)
        return opened

    async def open_for(self, name: str, addresses: Collection[str]) -> str:
        """A secret that an API's document sends to all of these. Its first use ties it to them."""
        value: str = (await self.open({name: SecretHandle(name)}))[name]
        hosts = sorted({host for address in addresses if (host := host_of(address))})
        if (row := self._rows[name]).hosts is None:
            row.hosts = await self._store.tie(self._tenant_id, name, hosts)
        for host in hosts:
            await self._permit_host(host, [Opened(name, value)])
        return value

    def derive(self, name: str, value: str) -> None:
        """Guards a part of a secret, or a token that was fetched with it, as the secret itself."""
        if value:
            self._derived.add(Opened(name, value))

    def found_in(self, value: Json) -> list[Opened]:
        return [secret for secret in self._in_hand() if holds(value, secret)]

    def hidden_among(self, echoed: list[Opened]) -> list[Opened]:
        """Those that may not be taken apart. One that only an earlier call had was judged then."""
        known = [each for each in echoed if each.name in self._rows]
        allowed = {each.value for each in known if self._rows[each.name].allow_code}
        return [each for each in known if each.value not in allowed]

    async def permit(self, address: Json | Local, sent: Json) -> None:
        """Raises NodeFailure unless each secret in what is to be sent may go there."""
        if not self._in_hand():
            return
        texts = {leaf for leaf in leaves(sent) if isinstance(leaf, str)}
        named = [secret for secret in self._opened() if secret.value in texts]
        if address is Local.CODE:
            for rows in await self._rows_of(named):
                if not any(row.allow_code for row in rows):
                    raise kept_from_code(rows[0].name)
        elif host := host_of(address):  # otherwise nothing can be sent, and the node says why
            values = {secret.value for secret in named}
            rest = [leaf for leaf in leaves(sent) if not (isinstance(leaf, str) and leaf in values)]
            await self._permit_host(host, [*named, *(each for each in self._echoed if holds(rest, each))])

    async def hidden_from_code(self, inputs: JsonObject) -> frozenset[Opened]:
        """Those that came back within these inputs, and that code is not allowed."""
        held = [
            each for each in self._echoed if each.value not in self._values.values() and holds(inputs, each)
        ]
        barred = {
            row.name
            for rows in await self._rows_of(held)
            if not any(row.allow_code for row in rows)
            for row in rows
        }
        return frozenset(each for each in held if each.name in barred)

    async def permit_redirect(self, url: URL, sent: list[str]) -> None:
        if host := host_of(url):
            await self._permit_host(host, self.found_in(sent))

    async def _permit_host(self, host: str, secrets: list[Opened]) -> None:
        for rows in await self._rows_of(secrets):
            for row in rows:
                if row.hosts is None and (row.name, host) in set(self._spelled_hosts()):
                    row.hosts = await self._store.tie(self._tenant_id, row.name, [host])
            if not any(is_listed(host, row.hosts or ()) for row in rows):
                raise _kept_from_host(rows[0], host)

    async def _rows_of(self, secrets: list[Opened]) -> list[list[SecretRow]]:
        """By value, as one that is stored under two names may go wherever either allows."""
        await self._load({each.name for each in secrets})
        by_value: dict[str, list[SecretRow]] = {}
        for secret in sorted(set(secrets)):
            by_value.setdefault(secret.value, []).append(self._rows[secret.name])
        return list(by_value.values())

    async def _load(self, names: set[str]) -> None:
        self._rows |= await self._store.read(self._tenant_id, names - self._rows.keys())
        if missing := names - self._rows.keys():
            raise NodeFailure(
                "secret_not_found", f"There is no secret {min(missing)!r}. Set it with PUT /secrets/NAME."
            )

    def _opened(self) -> list[Opened]:
        return [*(Opened(*item) for item in self._values.items()), *self._derived]

    def _in_hand(self) -> frozenset[Opened]:
        return self._echoed.union(self._opened(), self._watched)

    def _spelled_hosts(self) -> Iterator[tuple[str, str | Local | None]]:
        for name, place in self._spelled:
            yield name, host_of(self._values.get(place.secret)) if isinstance(place, SecretHandle) else place

    @cached_property
    def _spelled(self) -> list[tuple[str, str | SecretHandle | Local]]:
        endpoints = {
            name: [activity.endpoint.model_dump()]
            for name, activity in self._effect.flow.catalog.activities.items()
            if isinstance(activity, TenantActivity) and activity.endpoint
        }
        return list(spelled_out(self._effect.node.node.model_dump(), endpoints))


def kept_from_code(name: str) -> NodeFailure:
    return NodeFailure(
        NOT_ALLOWED,
        f"The secret {name} may not be given to code. An admin can allow it with `edgewise secrets allow "
        f'{name} --code`, or with "allow_code": true in PUT /secrets/{name}.',
    )


def _kept_from_host(row: SecretRow, host: str) -> NodeFailure:
    if row.hosts is None:
        why = "has no hosts yet, and the canvas does not spell out"
    else:
        why = (
            f"may go only to {', '.join(row.hosts)}, so not to"
            if row.hosts
            else "may go to no host, so not to"
        )
    return NodeFailure(
        NOT_ALLOWED,
        f"The secret {row.name} {why} {host}. An admin can allow it with `edgewise secrets allow {row.name} "
        f'--host {host}`, or with "hosts" in PUT /secrets/{row.name}.',
    )
