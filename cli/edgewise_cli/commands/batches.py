"""`edgewise run` on a data set: a run for each row."""

from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from http import HTTPStatus

import typer
from rich.progress import MofNCompleteColumn, Progress

from edgewise import Refused
from edgewise.formats.rows.columns import listed
from edgewise.formats.rows.reading import DataSet
from edgewise.formats.sheets.delimited import csv_lines
from edgewise.models.batches import REFUSED, BatchItem, BatchRun
from edgewise.refusals import Refusal
from edgewise_cli.terminal import err, out, print_json, say, write
from edgewise_core.values import JsonObject, as_text

SUFFIXES = (".csv", ".tsv", ".xlsx", ".jsonl", ".ndjson")

_ROWS_AT_ONCE = 1000
_Send = Callable[[Sequence[BatchRun]], Awaitable[list[BatchItem]]]


def read_rows(data: DataSet, for_all: JsonObject) -> dict[int, BatchRun]:
    """By row number. The whole file is read before any run, so that a broken one starts none."""
    try:
        rows = {
            row.number: BatchRun.model_construct(
                inputs=data.inputs(row) | for_all, reference=data.reference(row)
            )
            for row in data
        }
    except Refusal as refusal:
        raise typer.BadParameter(refusal.detail, param_hint="--inputs") from None
    if unused := [name for name, column in data.columns.found.items() if column.path is None]:
        say(f"These columns give no input: {listed(unused)}.", style="yellow", console=err)
    return rows


async def run_rows(rows: dict[int, BatchRun], send: _Send, outputs: Sequence[str], *, as_json: bool) -> None:
    """Writes the results as they come, so that after an interruption they show which rows were run."""
    numbers, statuses, kept = iter(rows), Counter[str](), []
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    # On one terminal, the results themselves show the progress, and a bar would be drawn among them.
    is_hidden = not err.is_terminal or (out.is_terminal and not as_json)
    try:
        with Progress(*columns, console=err, redirect_stdout=False, transient=True, disable=is_hidden) as bar:
            task = bar.add_task("Running", total=len(rows))
            async for items in _batches(list(rows.values()), send):
                done = [(next(numbers), item) for item in items]
                if as_json:
                    kept += [{"row": number, **dict(item)} for number, item in done]
                else:
                    heading = [] if statuses else [_heading(outputs)]
                    write(csv_lines([*heading, *(_line(*each, rows, outputs) for each in done)]))
                statuses.update(item.status for item in items)
                bar.advance(task, len(items))
    finally:
        if kept:
            print_json({"items": kept})
        if statuses:
            counts = ", ".join(f"{count:,} {status}" for status, count in statuses.most_common())
            say(f"Of {len(rows):,} rows: {counts}.", console=err)
    if statuses.keys() & {"failed", "cancelled", REFUSED}:
        raise typer.Exit(1)


async def _batches(runs: list[BatchRun], send: _Send) -> AsyncIterator[list[BatchItem]]:
    """The first is small, so that the bar soon moves even if each run takes long."""
    at, size, most = 0, 20, _ROWS_AT_ONCE
    while batch := runs[at : at + size]:
        try:
            yield await send(batch)
        except Refused as refusal:
            if refusal.problem.status != HTTPStatus.REQUEST_ENTITY_TOO_LARGE or len(batch) == 1:
                raise
            size = most = len(batch) // 2
        else:
            at, size = at + len(batch), min(2 * size, most)


def _heading(outputs: Sequence[str]) -> list[str]:
    return [
        "row",
        "reference",
        "status",
        "outcome",
        *(f"output.{name}" for name in outputs),
        "error",
        "run_id",
    ]


def _line(number: int, item: BatchItem, rows: dict[int, BatchRun], outputs: Sequence[str]) -> list[str]:
    values = map((item.output or {}).get, outputs)
    error = item.error and item.error.message
    cells = (
        number,
        rows[number].reference,
        item.status,
        item.outcome,
        *values,
        error,
        item.id and str(item.id),
    )
    return ["" if cell is None else as_text(cell) for cell in cells]
