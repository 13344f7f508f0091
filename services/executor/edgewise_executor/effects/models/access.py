"""Finds the model that a node names, and counts what it uses."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial

from sqlmodel import col, select

from edgewise.models.usage import Usage
from edgewise_core.language.checking import did_you_mean
from edgewise_core.nodes.models.common import UsesModel
from edgewise_core.running.journal import add_usage
from edgewise_core.values import NodeFailure, TransientFailure
from edgewise_executor.effects.call import EffectCall
from edgewise_executor.effects.models.tables import USAGE, ModelRow
from edgewise_platform.cipher import Cipher
from edgewise_platform.database import Database
from edgewise_platform.default_model import DEFAULT, model_names
from edgewise_platform.egress.rule import EgressRule
from edgewise_platform.llm import Endpoint, ModelClient, ModelError
from edgewise_platform.llm.pools import Pools
from edgewise_platform.model_usage import count_call
from edgewise_platform.settings import Settings

_LONGEST_RAW_NOTE = 20_000


@dataclass(frozen=True, slots=True)
class Chosen:
    name: str
    endpoint: Endpoint
    is_shared: bool = False
    """It is the installation's, whose address the egress rule does not limit."""
    protocol: str = "openai"


class Models:
    def __init__(self, settings: Settings, database: Database, cipher: Cipher, rule: EgressRule) -> None:
        self._settings = settings
        self._database = database
        self._cipher = cipher
        self._pools = Pools(rule)

    async def aclose(self) -> None:
        await self._pools.aclose()

    async def choose(self, call: EffectCall) -> Chosen:
        wanted = call.config(UsesModel).model
        query = select(ModelRow).where(
            ModelRow.tenant_id == call.tenant_id, col(ModelRow.name).in_([wanted or DEFAULT, DEFAULT])
        )
        async with self._database.session() as session:
            rows = {row.name: row for row in await session.exec(query)}
        if wanted and wanted in rows:
            return self._own(rows[wanted])
        is_installations = wanted is not None and wanted == self._settings.llm_model
        # A run of revision 0 was accepted with the default model standing in, and must still finish.
        if wanted not in (None, DEFAULT) and not is_installations and call.revision:
            await self._refuse_unknown(call, str(wanted))
        chosen = (
            self._own(rows[DEFAULT])
            if DEFAULT in rows and not is_installations
            else self._shared(call, wanted)
        )
        if wanted not in (None, DEFAULT, chosen.name):
            whose = "the installation's" if chosen.is_shared else "the tenant's default"
            call.notes.append(
                f"There is no model {wanted!r}, so {whose}, {chosen.endpoint.model!r}, was asked."
            )
        return chosen

    @asynccontextmanager
    async def asking(self, call: EffectCall, chosen: Chosen | None = None) -> AsyncIterator[ModelClient]:
        """Without `chosen`, the node's model, which must speak the OpenAI protocol."""
        needs_openai, chosen = chosen is None, chosen or await self.choose(call)
        if needs_openai and chosen.protocol != "openai":
            message = (
                f"The model {chosen.name!r} speaks {chosen.protocol}, which only a decision node can use."
            )
            raise NodeFailure("model_unsuitable", message)
        try:
            yield ModelClient(
                chosen.endpoint,
                http=await self._pools.get(is_shared=chosen.is_shared),
                on_usage=partial(self._count, call, chosen),
                on_note=partial(_note_once, call),
                idempotency_key=call.idempotency_key,
            )
        except ModelError as error:
            if error.raw:
                note_raw(call, error.raw)
            if error.is_transient:
                raise TransientFailure(error.code, error.message, error.retry_after) from None
            raise

    async def _refuse_unknown(self, call: EffectCall, wanted: str) -> None:
        """With no model at all, it is left to say how to set one up."""
        if names := await model_names(self._database, self._settings, call.tenant_id):
            message = (
                f"There is no model {wanted!r}. {did_you_mean(wanted, names)}"
                f"Name one that exists, name none to get the default, or add it with PUT /models/{wanted}."
            )
            raise NodeFailure("unknown_model", message)

    def _own(self, row: ModelRow) -> Chosen:
        key = self._cipher.open(row.sealed_key) if row.sealed_key else None
        endpoint = Endpoint(row.base_url, row.model, key, row.timeout_seconds, row.max_retries)
        return Chosen(row.name, endpoint, protocol=row.protocol)

    def _shared(self, call: EffectCall, wanted: str | None) -> Chosen:
        try:
            endpoint = Endpoint.configured(self._settings)
        except ModelError as error:
            message = f"{error.message} Or add one for this tenant, with PUT /models/{wanted or DEFAULT}."
            raise NodeFailure(error.code, message) from None
        seconds = call.node.node.timeout_seconds or self._settings.effect_timeout_seconds
        return Chosen(endpoint.model, endpoint.within(seconds), is_shared=True)

    async def _count(self, call: EffectCall, chosen: Chosen, usage: Usage) -> None:
        """The tenant's count is written at once, so a call that a crash makes the run repeat is in it."""
        add_usage(call.usage, usage.model_dump())
        await count_call(
            self._database, USAGE, call.tenant_id, chosen.name, usage, is_shared=chosen.is_shared
        )


def _note_once(call: EffectCall, note: str) -> None:
    if note not in call.notes:
        call.notes.append(note)


def note_raw(call: EffectCall, raw: str) -> None:
    call.notes.append(f"The model wrote: {raw[:_LONGEST_RAW_NOTE]}")
