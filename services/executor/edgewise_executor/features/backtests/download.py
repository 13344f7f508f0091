"""A data set's rows with their results, as CSV."""

from collections.abc import AsyncIterator

from sqlmodel import col, select

from edgewise.formats.sheets.delimited import csv_lines
from edgewise_core.values import Json, as_text, is_number
from edgewise_core.values.numbers import exact
from edgewise_executor.features.backtests.batches import no_such_backtest
from edgewise_executor.features.backtests.data_sets import EXPECT, Plan
from edgewise_executor.features.backtests.tables import BacktestRow, DataRow
from edgewise_platform.database import Database

_SIDES = ("old", "new")


async def as_csv(database: Database, test: BacktestRow) -> AsyncIterator[str]:
    plan = Plan.model_validate(test.plan)
    own = [name for name, _ in plan.columns]
    expects = any(path and path[0] == EXPECT for _, path in plan.columns)
    paired = ["status", "outcome", *["as_expected"] * expects]
    fields = [
        "row",
        "verdict",
        "node_id",
        "reason",
        "assumed",
        *(f"{side}_{name}" for name in paired for side in _SIDES),
    ]
    outputs = [(f"{side}_output", name) for name in plan.outputs for side in _SIDES]
    added = [*fields, *map(".".join, outputs)]
    yield "\N{BYTE ORDER MARK}" + csv_lines(
        [[*own, *(each + " (backtest)" * (each in own) for each in added)]]
    )

    def line(cells: Json, result: Json) -> list[str]:
        result["assumed"] = " ".join(result.get("assumed", ()))
        given = ((result[side] or {}).get(name) for side, name in outputs)
        return list(map(_as_cell, (*map(cells.get, own), *map(result.get, fields), *given)))

    query = select(DataRow.number, DataRow.cells, DataRow.result).filter_by(backtest_id=test.id)
    query, after = query.order_by(col(DataRow.number)).limit(plan.batch), 0
    while True:
        async with database.session() as session:
            if not (rows := (await session.exec(query.where(DataRow.number > after))).all()):
                if not await session.get(BacktestRow, test.id):  # a cut file must not pass for a whole one
                    raise no_such_backtest(test.id)
                return
        yield csv_lines(line(cells, result) for _, cells, result in rows)
        after = rows[-1][0]


def _as_cell(value: Json) -> str:
    return "" if value is None else f"{exact(value):f}" if is_number(value) else as_text(value)
