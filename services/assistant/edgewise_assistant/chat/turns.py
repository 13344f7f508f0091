"""Turns run apart from their requests, so that one whose listener hangs up is finished and stored."""

import asyncio
from collections.abc import AsyncIterator
from datetime import UTC, datetime
from functools import partial
from uuid import UUID

import structlog

from edgewise import Client, Refused
from edgewise.models.assistant import TurnEvent
from edgewise.models.common import Notice
from edgewise_assistant.chat.bench import TurnBench
from edgewise_assistant.chat.loop import Cancelled, Loop
from edgewise_assistant.chat.store import INTERRUPTED, KeptTurn, finish_turn, hold
from edgewise_assistant.tables import ChatRow
from edgewise_core.values import NodeFailure
from edgewise_platform.background import repeating
from edgewise_platform.database import Database
from edgewise_platform.llm import ModelClient
from edgewise_platform.refusals import Refusal
from edgewise_platform.settings import Settings

log = structlog.get_logger()

WATCH_SECONDS = 0.5
"""A cancellation may reach any process, so the one that runs the turn looks for it this often."""
_LONGEST_TURN_MINUTES = 30


class Turns:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._settings = settings
        self._running: set[asyncio.Task[None]] = set()

    def start(
        self,
        client: Client,
        model: ModelClient,
        chat: ChatRow,
        earlier: list[KeptTurn],
        turn: KeptTurn,
        *,
        allow_runs: bool,
    ) -> AsyncIterator[TurnEvent]:
        """Closes the client when the turn ends."""
        events: asyncio.Queue[TurnEvent] = asyncio.Queue()
        events.put_nowait(TurnEvent(type="turn_started", turn=turn.model_copy(deep=True)))
        keep = partial(hold, self._database, chat.id, turn)
        bench = TurnBench(client, chat.id, turn, allow_runs=allow_runs)
        loop = Loop(turn, bench, model, self._settings, events.put_nowait, keep)

        async def watch() -> None:
            await asyncio.sleep(WATCH_SECONDS)
            if not await keep():
                loop.interrupt()

        async def take_turn() -> None:
            turn_limit = asyncio.timeout(_LONGEST_TURN_MINUTES * 60)
            try:
                async with client, repeating(watch_turn=watch), turn_limit:
                    await loop.run(earlier, chat.workflow_id)
                turn.status = "succeeded"
            except Cancelled:
                turn.status = "cancelled"
            except asyncio.CancelledError:
                turn.status, turn.error = "failed", INTERRUPTED
                raise
            except Exception as error:  # noqa: BLE001 - whatever happened, the turn must end and say so
                turn.status, turn.error = "failed", _notice(error, is_late=turn_limit.expired())
            finally:
                await self._finish(chat.id, turn)
                events.put_nowait(TurnEvent(type="turn_finished", turn=turn))

        task = asyncio.create_task(take_turn())
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        return _until_finished(events)

    async def aclose(self) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)

    async def _finish(self, chat_id: UUID, turn: KeptTurn) -> None:
        turn.finished_at = datetime.now(UTC)
        try:
            await finish_turn(self._database, chat_id, turn)
        except Exception:  # its hold then runs out, which shows it as interrupted
            log.exception("turn_not_stored", conversation_id=str(chat_id))


def _notice(error: Exception, *, is_late: bool) -> Notice:
    if is_late:
        return Notice(
            code="turn_timeout", message=f"The turn was stopped after {_LONGEST_TURN_MINUTES} minutes."
        )
    if isinstance(error, NodeFailure):
        return Notice(code=error.code, message=error.message)
    if isinstance(error, Refusal | Refused):
        return Notice(code=error.code, message=str(error))
    log.error("turn_failed", exc_info=error)
    return Notice(code="internal_error", message="The assistant failed. The server's log has the cause.")


async def _until_finished(events: asyncio.Queue[TurnEvent]) -> AsyncIterator[TurnEvent]:
    while True:
        yield (event := await events.get())
        if event.type == "turn_finished":
            return
