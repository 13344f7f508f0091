"""Backtests, of recorded runs or of a data set."""

from pathlib import Path
from typing import Annotated

import typer

from edgewise import Client
from edgewise.models.backtests import Backtest, BacktestSummary, Breakdown, DataSetReport, Shift, Sums, Total
from edgewise_cli.commands.assignments import ColumnOption, SheetOption, column_fields
from edgewise_cli.commands.run_reports import rule_in_place
from edgewise_cli.commands.support import (
    AsJson,
    BranchOption,
    VersionOption,
    WorkflowArgument,
    line_name,
    with_client,
)
from edgewise_cli.terminal import counted, err, present, print_json, print_table, say
from edgewise_core.values import as_text, preview
from edgewise_core.values.numbers import exact

app = typer.Typer(no_args_is_help=True, help="List, show and delete backtests.")

_BacktestArgument = Annotated[str, typer.Argument(metavar="BACKTEST", help="A backtest's id.")]
_Out = Annotated[
    Path | None, typer.Option("--out", "-o", dir_okay=False, help="Write each row and its results as CSV.")
]
_MOST_RUNS = 5
_MOST_GROUPS = 20
_MOST_TOTALS_IN_A_TABLE = 3


def backtest(  # noqa: PLR0913
    workflow_id: WorkflowArgument,
    file: Annotated[
        typer.FileBinaryRead | None,
        typer.Argument(help="A CSV, XLSX or JSON Lines file. Without one, the latest runs are replayed."),
    ] = None,
    *,
    version: VersionOption = None,
    compare_to: Annotated[int | None, typer.Option(min=1, help="By default, the published version.")] = None,
    by: Annotated[list[str] | None, typer.Option(help="Break the results down by this column.")] = None,
    column: ColumnOption = None,
    sheet: SheetOption = None,
    last: Annotated[int | None, typer.Option(min=1, help="How many runs to replay.")] = None,
    out: _Out = None,
    branch: BranchOption = None,
    as_json: AsJson = False,
) -> None:
    """Take a data set, or the latest runs, through a version. Nothing is called."""
    if not file and (compare_to or by or column or sheet or out):
        raise typer.BadParameter("--compare-to, --by, --column, --sheet and --out need a file.")
    if file and last:
        raise typer.BadParameter("It is for recorded runs, not a file.", param_hint="--last")
    if file and out and out.exists() and Path(file.name).exists() and out.samefile(file.name):
        raise typer.BadParameter("It would overwrite the data set.", param_hint="--out")
    columns = column_fields(column)

    async def start(client: Client) -> Backtest:
        if not file:
            return await client.backtest(
                workflow_id, version, last=last, branch=branch, on_progress=show_progress
            )
        return await client.backtest_data_set(
            workflow_id,
            file.read(),
            version,
            compare_to=compare_to,
            by=by or (),
            columns=columns,
            sheet=sheet,
            branch=branch,
            on_progress=show_progress,
        )

    _report(with_client(start, as_json=as_json), out, as_json=as_json)


@app.command("list")
def list_backtests(workflow_id: WorkflowArgument, as_json: AsJson = False) -> None:
    """List a workflow's backtests, newest first."""

    async def listed(client: Client) -> list[BacktestSummary]:
        return [test async for test in client.list_backtests(workflow_id)]

    tests = with_client(listed, as_json=as_json)
    if as_json:
        print_json(tests)
        return
    rows = (
        (
            each.id,
            f"{each.branch} {each.version}" if each.branch else each.version,
            "a data set" if each.compare_to else "runs",
            each.status,
            each.total,
            each.changed,
        )
        for each in tests
    )
    print_table(("Id", "Version", "Of", "Status", "Total", "Changed"), rows, whole=["Id"])


@app.command()
def show(backtest_id: _BacktestArgument, out: _Out = None, as_json: AsJson = False) -> None:
    """Show a backtest's progress or its findings."""
    _report(
        with_client(lambda client: client.get_backtest(backtest_id), as_json=as_json), out, as_json=as_json
    )


@app.command()
def delete(backtest_id: _BacktestArgument) -> None:
    """Delete a backtest with its data set. One that is running stops."""
    with_client(lambda client: client.delete_backtest(backtest_id))
    say("Deleted.")


def show_progress(test: Backtest) -> None:
    if not test.replayed and test.compare_to:
        say(f"Backtest {test.id} has {test.total:,} rows to try…", style="dim", console=err)
    else:
        say(f"Tried {test.replayed:,} of {test.total:,}…", style="dim", console=err)


def _report(test: Backtest, out: Path | None, *, as_json: bool) -> None:
    if not as_json:
        against = f", against version {test.compare_to}" * (
            test.compare_to not in (None, None if test.branch else test.version)
        )
        line = line_name(test.workflow_id, test.branch)
        say(f"Backtest {test.id}: version {test.version} of {line}{against}", style="bold")
    present(test, print_backtest, as_json=as_json)
    if test.status == "failed":
        raise typer.Exit(1)
    if out:
        rows = with_client(lambda client: client.download_backtest_rows(test.id))
        try:
            out.write_bytes(rows)
        except OSError as error:
            hint = f"{error.strerror}. Try again with `edgewise backtests show {test.id} --out FILE`."
            raise typer.BadParameter(hint, param_hint="--out") from None


def print_backtest(test: Backtest) -> None:
    if test.status == "running":
        show_progress(test)
        return
    if test.status != "finished" or not test.total:
        say(
            "  There are no runs to replay." if test.status == "finished" else "  The backtest failed.",
            style="dim",
        )
        return
    print_counts(test.total, "row" if test.compare_to else "recorded run", test.changed, test.undetermined)
    print_shifts(test.shifts)
    for rule in sorted(test.rules, key=lambda rule: -abs(rule.new_fired - rule.old_fired))[:_MOST_RUNS]:
        if rule.new_fired != rule.old_fired:
            table, _ = rule_in_place(rule)
            which = f"Rule {rule.rule_id}" if rule.rule_id else "No rule"
            say(f"    {which} of {table!r} fired: {rule.old_fired:,} before, {rule.new_fired:,} now")
    for run in test.runs[:_MOST_RUNS]:
        change = (
            f": {preview(run.old_output)} → {preview(run.new_output)}" if run.verdict == "changed" else ""
        )
        at = f" at {run.node_id}" if run.node_id else ""
        say(f"    {run.reference or run.run_id} {run.verdict}{at}{change}", style="dim")
    if test.data_set:
        _print_data_set(test.data_set)


def print_counts(total: int, noun: str, changed: int, undetermined: int) -> None:
    unknown = f", and {undetermined:,} cannot be replayed to the end (undetermined)" if undetermined else ""
    say(f"  Of {counted(total, noun)}, {changed:,} would change{unknown}.")


def print_shifts(shifts: list[Shift]) -> None:
    for shift in shifts:
        before, after = shift.old_outcome or shift.old_status, shift.new_outcome or shift.new_status
        moved = (
            f"{before} → {after}" if before != after else f"the same outcome ({before}), with another result"
        )
        say(f"    {counted(shift.count, 'run')}: {moved}")


def _print_data_set(report: DataSetReport) -> None:
    for row in report.rows[:_MOST_RUNS]:
        verdict = "not as expected" if row.verdict == "unchanged" and not row.reason else row.verdict
        before = f"{row.old_outcome} {preview(row.old_output)} → " * (row.verdict == "changed")
        what = row.reason or f"{before}{row.new_outcome} {preview(row.new_output)}"
        at = f" at {row.node_id}" if row.node_id else ""
        say(
            f"    Row {row.row}{f' ({row.reference})' * bool(row.reference)} {verdict}{at}: {what}",
            style="dim",
        )
    for count in report.outcomes:
        say(f"  Ended {count.outcome or count.status}: {_moved(count.old, count.new)}")
    for name, total in report.totals.items():
        say(f"  Total {name}: {_moved(total.old, total.new)}")
    if (expected := report.expected).rows:
        say(f"  As expected: {_moved(expected.old, expected.new)} of {expected.rows:,}")
    grouping = {breakdown.column for breakdown in report.breakdowns}
    if unused := [name for name, field in report.columns.items() if not field and name not in grouping]:
        say(f"  Columns that give no field: {', '.join(unused)}", style="dim")
    if report.unfilled:
        say(f"  Inputs that have no column: {', '.join(report.unfilled)}", style="yellow")
    for assumption, rows in report.assumed.items():
        say(f"  Assumed for {rows:,} of the rows: {assumption}", style="yellow")
    for breakdown in report.breakdowns:
        _print_breakdown(breakdown, report)


def _print_breakdown(breakdown: Breakdown, report: DataSetReport) -> None:
    endings = [(count.status, count.outcome) for count in report.outcomes if report.outcomes[1:]]
    totals = list(report.totals)[:_MOST_TOTALS_IN_A_TABLE]

    def cells(name: str, sums: Sums) -> list[object]:
        counts = {(each.status, each.outcome): Total(old=each.old, new=each.new) for each in sums.outcomes}
        pairs = [*map(counts.get, endings), *map(sums.totals.get, totals)]
        moves = (_moved(each.old, each.new) if each else 0 for each in pairs)
        return [name, f"{sums.rows:,}", f"{sums.changed:,}", f"{sums.undetermined:,}", *moves]

    shown = breakdown.groups[:_MOST_GROUPS]
    rows = [cells("(empty)" if group.value is None else as_text(group.value), group) for group in shown]
    headings = [breakdown.column, "Rows", "Changed", "Undetermined"]
    say()
    print_table([*headings, *(outcome or status for status, outcome in endings), *totals], rows)
    if rest := sum(each.rows for each in (*breakdown.groups[_MOST_GROUPS:], breakdown.others) if each):
        say(f"  {rest:,} rows have other values.", style="dim")


def _moved(old: float, new: float) -> str:
    return " → ".join(dict.fromkeys(f"{exact(each):,f}" for each in (old, new)))
