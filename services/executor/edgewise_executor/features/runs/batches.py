"""Many runs in one request. All are stored, in one transaction, or none is."""

import asyncio
import time
from collections.abc import Mapping
from uuid import UUID

from fastapi import Response, status
from pydantic import BaseModel
from sqlalchemy import text

from edgewise.models.batches import REFUSED, Batch, BatchRequest
from edgewise.models.runs import FINAL_STATUSES, RunRequest
from edgewise_core.values import Json, JsonObject
from edgewise_core.values.wire import dump_json, load_model
from edgewise_executor.engine.batches import MOST_RESULT_BYTES, BatchMaker, Made
from edgewise_executor.engine.storing import NewRun
from edgewise_executor.features.parts import Executor, Parts
from edgewise_executor.features.privacy.showing import Screened
from edgewise_executor.features.runs.replying import LONGEST_WAIT_SECONDS, REPLAYED
from edgewise_platform.database import Database, is_outage
from edgewise_platform.web.branches import OnBranch
from edgewise_platform.web.callers import Caller, Runner
from edgewise_platform.web.idempotency import Attempt, Repeatable, Replay
from edgewise_platform.web.routing import router

routes = router("runs")

_WALKING_SECONDS = {True: 20, False: 1}
"""By whether the caller waits."""
_FIRST_LOOK_SECONDS, _LONGEST_LOOK_SECONDS = 0.02, 0.5
_OURS = "tenant_id = :tenant_id AND id = ANY(CAST(:ids AS uuid[]))"
_UNDER_WAY = text(f"SELECT id FROM executor.runs WHERE {_OURS} AND (is_active OR status = 'running')")  # noqa: S608
_RESULTS = text(f"""
    SELECT id, version, reference, status, outcome, output, error FROM (
        SELECT *, sum(coalesce(octet_length(CAST(output AS text)), 0)) OVER (ORDER BY id) AS bytes
        FROM executor.runs WHERE {_OURS}
    ) AS results
    WHERE bytes <= :most_bytes
""")  # noqa: S608


class _Receipt(BaseModel):
    """Kept under an idempotency key, so that a repeat gets the runs as they are by then."""

    items: list[JsonObject]
    """For a run, only its id."""


@routes.post(
    "/workflows/{workflow_id}/runs/batch",
    status_code=201,
    response_model=Batch,
    responses={202: {"model": Batch, "description": "Some run has not ended"}},
)
async def start_batch(
    caller: Runner,
    attempt: Repeatable,
    workflow_id: str,
    body: BatchRequest,
    executor: Executor,
    screen: Screened,
    branch: OnBranch = None,
) -> Response:
    """Every run is stored before the reply. An item that is refused makes no run, and stops no other."""
    deadline = time.monotonic() + (LONGEST_WAIT_SECONDS if body.wait else 0)
    try:
        items, headers = await _start(executor, caller, attempt, workflow_id, branch, body), None
    except Replay as twin:
        items, headers = load_model(_Receipt, twin.reply).items, REPLAYED
        items = [
            each if each["id"] is None else _item({"id": UUID(each["id"]), "status": "queued"})
            for each in items
        ]
    if unfinished := {each["id"]: each for each in items if not _is_over(each)}:
        try:
            await _bring_up_to_date(executor.database, caller.tenant_id, unfinished, deadline)
        except Exception as error:
            if not is_outage(error):  # the runs are safe, so that must not look like a refusal
                raise
    await screen.batch(items)
    code = status.HTTP_201_CREATED if all(map(_is_over, items)) else status.HTTP_202_ACCEPTED
    return Response(dump_json({"items": items}), code, headers, "application/json")


async def _start(
    executor: Parts,
    caller: Caller,
    attempt: Attempt | None,
    workflow_id: str,
    branch: str | None,
    body: BatchRequest,
) -> list[JsonObject]:
    if attempt:
        async with executor.database.session() as session:
            await attempt.replay_if_answered(session)
    request = RunRequest.model_validate({name: value for name, value in body if name != "runs"})
    maker = BatchMaker(executor.launcher, caller, request, time.monotonic() + _WALKING_SECONDS[body.wait])
    made = await maker.make(workflow_id, branch, body.runs, executor.dispatcher.room_for(caller.tenant_id))
    items = list(map(_as_item, made, body.runs))
    async with executor.database.transaction() as transaction:
        if attempt:
            kept = [{"id": each["id"]} if each["id"] else each for each in items]
            await attempt.record(transaction, _Receipt.model_construct(items=kept))
        await executor.new_runs.store(transaction, [new for new in made if isinstance(new, NewRun)])
    if body.callback_url:
        executor.signals.has_callbacks.set()
    return items


def _item(columns: Mapping[str, Json]) -> JsonObject:
    get = columns.get
    return {
        "id": get("id"),
        "version": get("version"),
        "reference": get("reference"),
        "status": columns["status"],
        "outcome": get("outcome"),
        "output": get("output"),
        "error": get("error"),
    }


def _as_item(made: Made, asked: Json) -> JsonObject:
    if isinstance(made, NewRun):
        return _item(made.columns)
    error = {"code": made.code, "message": made.detail, "node_id": None}
    item = _item({"status": REFUSED, "error": error}) | {"errors": made.members.get("errors", [])}
    if isinstance(asked, dict) and isinstance(asked.get("reference"), str):
        item["reference"] = asked["reference"]
    return item


def _is_over(item: JsonObject) -> bool:
    return item["status"] in FINAL_STATUSES or item["id"] is None


async def _bring_up_to_date(
    database: Database, tenant_id: UUID, items: dict[UUID, JsonObject], deadline: float
) -> None:
    """Once all have stopped, or at the deadline. One that the reply has no room for stays as it was."""
    under_way, pause = list(items), _FIRST_LOOK_SECONDS
    while under_way and time.monotonic() < deadline:
        await asyncio.sleep(pause := min(1.5 * pause, _LONGEST_LOOK_SECONDS))
        async with database.connection() as connection:
            under_way = list(await connection.scalars(_UNDER_WAY, {"tenant_id": tenant_id, "ids": under_way}))
    asked = {"tenant_id": tenant_id, "ids": list(items), "most_bytes": MOST_RESULT_BYTES}
    async with database.connection() as connection:
        for row in (await connection.execute(_RESULTS, asked)).mappings():
            items[row["id"]].update(row)
