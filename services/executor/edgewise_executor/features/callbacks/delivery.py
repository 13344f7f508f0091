"""Delivers callbacks at least once, from whichever executor comes first."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime, timedelta

from sqlalchemy import update
from sqlalchemy.exc import NoResultFound
from sqlmodel import col, select

from edgewise.models.steps import RunEvent
from edgewise_core.values import NodeFailure, TransientFailure
from edgewise_core.values.wire import dump_json, load_model
from edgewise_executor.features.callbacks.signing import signed_headers, signing_secret
from edgewise_executor.features.privacy.finding import Sensitivities
from edgewise_executor.features.privacy.masking import masked_event
from edgewise_executor.store.callbacks import CallbackRow
from edgewise_executor.store.signals import POLL_SECONDS, Signals
from edgewise_platform.background import repeating
from edgewise_platform.cipher import Cipher
from edgewise_platform.database import Database, is_sure_outage, outlasting_outages, searchable
from edgewise_platform.egress.http import Egress, web_url
from edgewise_platform.versions import Deleted

_RETRY_SECONDS = (1, 5, 30, 120, 600, 1800, 3600, 3 * 3600, 8 * 3600, 12 * 3600)
_TIMEOUT_SECONDS = 15
_LEASE = timedelta(seconds=2 * _TIMEOUT_SECONDS)
_MOST_AT_ONCE = 100
_GATHER_SECONDS = 0.05


class Deliverer:
    def __init__(
        self,
        database: Database,
        egress: Egress,
        cipher: Cipher,
        signals: Signals,
        sensitivities: Sensitivities,
    ) -> None:
        self._sensitivities = sensitivities
        self._database = database
        self._egress = egress
        self._cipher = cipher
        self._has_news = signals.has_callbacks
        self._under_way: set[asyncio.Task[None]] = set()

    @asynccontextmanager
    async def delivering(self) -> AsyncIterator[None]:
        try:
            async with repeating(deliver_callbacks=self._take_due):
                yield
        finally:
            for delivery in self._under_way:
                delivery.cancel()
            await asyncio.gather(*self._under_way, return_exceptions=True)

    async def _take_due(self) -> None:
        self._has_news.clear()
        now, next_attempt_at = datetime.now(UTC), col(CallbackRow.next_attempt_at)
        due = select(CallbackRow.id).where(next_attempt_at <= now).order_by(next_attempt_at)
        due = due.limit(_MOST_AT_ONCE - len(self._under_way)).with_for_update(skip_locked=True)
        lease = update(CallbackRow).where(col(CallbackRow.id).in_(due)).values(next_attempt_at=now + _LEASE)
        async with self._database.session() as session:
            taken = (await session.exec(lease.returning(CallbackRow))).scalars().all()
        for callback in taken:
            self._under_way.add(delivery := asyncio.create_task(self._deliver(callback)))
            delivery.add_done_callback(self._under_way.discard)
        await asyncio.sleep(_GATHER_SECONDS)
        with suppress(TimeoutError):
            await asyncio.wait_for(self._has_news.wait(), POLL_SECONDS)

    async def _deliver(self, callback: CallbackRow) -> None:
        changes: dict[str, object] = {"attempts": callback.attempts + 1, "next_attempt_at": None}
        try:
            await outlasting_outages(lambda: self._send(callback), is_sure_outage)
            changes |= {"delivered_at": datetime.now(UTC), "last_error": None}
        except NoResultFound:  # retention has deleted the run
            return
        except Deleted as gone:  # with a sub-workflow went the knowledge of what to mask
            changes["last_error"] = str(gone)
        except NodeFailure as failure:
            changes["last_error"] = searchable(failure.message)
            if failure.code != "egress_refused" and callback.attempts < len(_RETRY_SECONDS):
                asked = (failure.retry_after or 0) if isinstance(failure, TransientFailure) else 0
                delay = max(_RETRY_SECONDS[callback.attempts], min(asked, _RETRY_SECONDS[-1]))
                changes["next_attempt_at"] = datetime.now(UTC) + timedelta(seconds=delay)

        async def record() -> None:
            async with self._database.session() as session:
                await session.exec(update(CallbackRow).filter_by(id=callback.id).values(changes))

        await outlasting_outages(record)
        self._has_news.set()

    async def _send(self, callback: CallbackRow) -> None:
        async with self._database.session() as session:
            if hidden := await self._sensitivities.of_stored(session, callback.tenant_id, callback.run_id):
                callback.body = dump_json(masked_event(load_model(RunEvent, callback.body), hidden))
            headers = signed_headers(
                callback, await signing_secret(session, self._cipher, callback.tenant_id)
            )
        try:
            async with asyncio.timeout(_TIMEOUT_SECONDS):
                reply = await self._egress.request(
                    "POST",
                    web_url(callback.url),
                    headers=headers,
                    content=callback.body,
                    follow_redirects=False,
                )
        except TimeoutError:
            raise NodeFailure("timeout", f"There was no reply within {_TIMEOUT_SECONDS} seconds.") from None
        if not reply.is_success:
            raise reply.failure()
