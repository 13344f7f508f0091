from collections.abc import Awaitable, Callable
from functools import partial
from typing import Annotated
from uuid import UUID

import typer

from edgewise import Client, EdgewiseError
from edgewise.formats.rows.reading import DataSet
from edgewise.models.runs import Erasure, Run, Wait
from edgewise.models.steps import Step
from edgewise.models.tables import RunStatistics
from edgewise_cli.commands import batches, run_reports
from edgewise_cli.commands.assignments import (
    Assignments,
    ColumnOption,
    SheetOption,
    column_fields,
    read_inputs,
    typed_inputs,
    typed_values,
    workflow_to_run,
)
from edgewise_cli.commands.run_reports import (
    name_of,
    print_run,
    print_steps,
    report,
    rule_in_place,
    status_of,
)
from edgewise_cli.commands.support import AsJson, BranchOption, VersionOption, WorkflowArgument, with_client
from edgewise_cli.terminal import present, print_json, print_table, say, when
from edgewise_core.nodes.sub_workflow import output_of

app = typer.Typer(no_args_is_help=True, help="Look at runs, answer them and control them.")

RunArgument = Annotated[str, typer.Argument(metavar="RUN", help="A run's id.")]


def run(  # noqa: PLR0913
    workflow_id: WorkflowArgument,
    assignments: Assignments = None,
    *,
    inputs_file: Annotated[
        typer.FileBinaryRead | None,
        typer.Option(
            "--inputs",
            help="A JSON file of inputs (- for standard input), or a CSV, XLSX or JSON Lines file of many.",
        ),
    ] = None,
    column: ColumnOption = None,
    sheet: SheetOption = None,
    outputs: Annotated[
        list[str] | None,
        typer.Option("--output", help="Give only this field of the output. Repeat it for more."),
    ] = None,
    version: VersionOption = None,
    reference: Annotated[str | None, typer.Option(help="Your own name for this run.")] = None,
    follow: Annotated[
        bool, typer.Option("--follow", "-f", help="Show each step, until the run ends.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Call nothing and ask nobody: use stand-ins.")
    ] = False,
    step: Annotated[bool, typer.Option("--step", help="Start paused.")] = False,
    branch: BranchOption = None,
    as_json: AsJson = False,
) -> None:
    """Run a workflow until it ends or needs a person. Exits with 1 if the run fails.

    With a file of many inputs, it makes a run for each row, and prints the results as CSV.
    """

    async def start_many(client: Client, content: bytes) -> None:
        workflow = await workflow_to_run(client, workflow_id, version, branch)
        # Naming the version keeps a publication from changing it half way, but would pass a canary by.
        has_canary = workflow.rollout is not None and not workflow.rollout.shadow
        canvas = workflow.canvas
        for_all = typed_values(assignments, contract := canvas.contract.input)
        if contract and for_all:  # they need no column
            contract = contract | {
                "required": [each for each in contract.get("required", ()) if each not in for_all]
            }
        data = DataSet(content, contract, renamed=column_fields(column), sheet=sheet)
        send = partial(
            client.run_batch,
            workflow_id,
            outputs=outputs or None,
            version=version if has_canary else workflow.version,
            branch=branch,
            dry_run=dry_run,
        )
        shown = outputs or list(output_of(canvas)["properties"])
        await batches.run_rows(batches.read_rows(data, for_all), send, shown, as_json=as_json)

    if inputs_file and str(inputs_file.name).lower().endswith(batches.SUFFIXES):
        if follow or step or reference:
            raise typer.BadParameter("--follow, --step and --reference are for a single run.")
        with_client(partial(start_many, content=inputs_file.read()), as_json=as_json)
        return
    if column or sheet:
        raise typer.BadParameter("--column and --sheet need a CSV, XLSX or JSON Lines file as --inputs.")
    from_file = read_inputs(inputs_file.read()) if inputs_file else {}

    async def start(client: Client) -> None:
        inputs = from_file | await typed_inputs(client, workflow_id, version, assignments, branch)
        started = await client.run(
            workflow_id,
            inputs,
            outputs=outputs or None,
            version=version,
            branch=branch,
            reference=reference,
            dry_run=dry_run,
            step=step,
            wait=not follow,
        )
        if follow:
            await run_reports.follow(client, started, as_json=as_json)
            return
        if dry_run and not as_json:
            print_steps([each async for each in client.list_steps(started.id)])
        report(started, as_json=as_json)

    with_client(start, as_json=as_json)


@app.command("list")
def list_runs(
    workflow_id: WorkflowArgument,
    status: Annotated[str | None, typer.Option(help="Only those with this status.")] = None,
    reference: Annotated[str | None, typer.Option(help="Only those with this reference.")] = None,
    last: Annotated[int, typer.Option("--last", "-n", min=1, help="How many to show.")] = 20,
    branch: BranchOption = None,
    as_json: AsJson = False,
) -> None:
    """List a workflow's runs, newest first."""

    async def fetch(client: Client) -> list[Run]:
        runs = []
        async for each in client.list_runs(workflow_id, status=status, reference=reference, branch=branch):
            runs.append(each)
            if len(runs) == last:
                break
        return runs

    def print_runs(runs: list[Run]) -> None:
        rows = ((r.id, when(r.started_at), r.version, status_of(r), r.outcome, r.reference) for r in runs)
        print_table(["Id", "Started", "Version", "Status", "Outcome", "Reference"], rows, whole=["Id"])

    present(with_client(fetch, as_json=as_json), print_runs, as_json=as_json)


@app.command()
def show(run_id: RunArgument, as_json: AsJson = False) -> None:
    """Show a run and its steps."""

    async def fetch(client: Client) -> tuple[Run, list[Step]]:
        return await client.get_run(run_id), [step async for step in client.list_steps(run_id)]

    found, steps = with_client(fetch, as_json=as_json)
    if as_json:
        print_json({"run": found, "steps": steps})
    else:
        print_steps(steps)
        print_run(found)


@app.command()
def statistics(workflow_id: WorkflowArgument, version: VersionOption = None, as_json: AsJson = False) -> None:
    """Count a workflow's runs, and how often each rule of its decision tables fired."""

    def print_counts(found: RunStatistics) -> None:
        print_table(["Status", "Runs"], found.runs.items())
        if found.rules:
            print_table(
                ["Table", "Rule", "Fired"], ((*rule_in_place(each), each.fired) for each in found.rules)
            )

    found = with_client(lambda client: client.run_statistics(workflow_id, version=version), as_json=as_json)
    present(found, print_counts, as_json=as_json)


@app.command("follow")
def follow_run(run_id: RunArgument, as_json: AsJson = False) -> None:
    """Show each step of a run, until it ends."""

    async def watch(client: Client) -> None:
        await run_reports.follow(client, await client.get_run(run_id), as_json=as_json)

    with_client(watch, as_json=as_json)


@app.command()
def waiting(
    mine: Annotated[bool, typer.Option("--mine", help="Only what you may answer.")] = False,
    as_json: AsJson = False,
) -> None:
    """List what is waiting for a person, oldest first."""

    async def fetch(client: Client) -> list[Wait]:
        return [wait async for wait in client.list_waits(mine=mine)]

    def print_waits(waits: list[Wait]) -> None:
        rows = (
            (w.run_id, w.workflow_id, name_of(w), w.prompt, w.deadline and when(w.deadline)) for w in waits
        )
        if waits:
            print_table(["Run", "Workflow", "Node", "Asks", "Until"], rows, whole=["Run"])
        else:
            say("Nothing is waiting.")

    present(with_client(fetch, as_json=as_json), print_waits, as_json=as_json)


@app.command()
def answer(
    run_id: RunArgument,
    outcome: Annotated[str, typer.Argument(help="approved, rejected, or for a form submitted.")],
    assignments: Assignments = None,
    waiting_id: Annotated[UUID | None, typer.Option(help="Which wait, if the run has several.")] = None,
    as_json: AsJson = False,
) -> None:
    """Answer a waiting run, and show how it goes on."""

    async def send(client: Client) -> Run:
        asked = await client.get_run(run_id)
        waits = [wait for wait in asked.waiting if waiting_id in (None, wait.id)]
        if len(waits) > 1:
            listed = ", ".join(f"{wait.id} ({name_of(wait)})" for wait in waits[:10])
            raise EdgewiseError(f"The run has several waits. Choose one with --waiting-id: {listed}")
        if not waits:
            raise EdgewiseError(
                f"The run is {asked.status}, and has no {'such ' if waiting_id else ''}open wait"
            )
        return await client.answer(
            run_id, waits[0].id, outcome, typed_values(assignments, waits[0].form), wait=True
        )

    report(with_client(send, as_json=as_json), as_json=as_json)


def _add_control(name: str, summary: str, call: Callable[[Client, str], Awaitable[Run]]) -> None:
    @app.command(name, help=summary)
    def control(run_id: RunArgument, as_json: AsJson = False) -> None:
        async def send(client: Client) -> Run:
            return await call(client, run_id)

        present(with_client(send, as_json=as_json), print_run, as_json=as_json)


_add_control("pause", "Let a run start nothing new.", Client.pause_run)
_add_control("step", "Let a paused run start one more node.", Client.step_run)
_add_control("resume", "Let a paused run go on.", Client.resume_run)
_add_control("cancel", "End a run, and interrupt its calls.", Client.cancel_run)


@app.command()
def retry(run_id: RunArgument, as_json: AsJson = False) -> None:
    """Start a new run from where a failed or cancelled one stopped."""
    report(with_client(lambda client: client.retry_run(run_id), as_json=as_json), as_json=as_json)


@app.command()
def erase(
    run_id: Annotated[str | None, typer.Argument(metavar="[RUN]", help="A run's id.")] = None,
    *,
    reference: Annotated[str | None, typer.Option(help="Erase all the runs that have it.")] = None,
    workflow_id: Annotated[
        str | None, typer.Option("--workflow", help="With --reference: only in this one.")
    ] = None,
    with_later_runs: Annotated[
        bool, typer.Option("--with-later-runs", help="Those of their conversations too.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Erase all that is stored of a run, but for its version and its outcome. It cannot be undone."""

    async def send(client: Client) -> Erasure:
        if run_id and not (reference or workflow_id):
            return await client.erase_run(run_id, with_later_runs=with_later_runs)
        if reference and not run_id:
            return await client.erase_runs(
                reference, workflow_id=workflow_id, with_later_runs=with_later_runs
            )
        raise EdgewiseError("Give either a run's id or --reference")

    def print_erasure(done: Erasure) -> None:
        say(f"Runs erased: {len(done.run_ids):,}.")
        say(f"  Files deleted: {done.files:,}. Conversations forgotten: {done.conversations:,}.", style="dim")
        if done.backtests:
            say(f"  Backtests deleted, as their data set had the reference: {done.backtests:,}.", style="dim")

    present(with_client(send, as_json=as_json), print_erasure, as_json=as_json)
