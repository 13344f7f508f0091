from typing import Annotated

import typer

from edgewise import Client
from edgewise.models.triggers import CreatedTrigger, Trigger
from edgewise_cli.commands.assignments import Assignments, typed_inputs
from edgewise_cli.commands.support import AsJson, WorkflowArgument, with_client
from edgewise_cli.terminal import plain, present, print_table, say, when

app = typer.Typer(no_args_is_help=True, help="Start runs from webhooks and schedules.")


@app.command()
def webhook(
    workflow_id: WorkflowArgument,
    assignments: Assignments = None,
    wait: Annotated[bool, typer.Option("--wait", help="Give the caller the run's result.")] = False,
    secret: Annotated[
        str | None, typer.Option(help="The name of the secret that the sender signs with.")
    ] = None,
    signature_header: Annotated[
        str | None, typer.Option(help="Holds a plain HMAC. By default, Standard Webhooks.")
    ] = None,
    id_header: Annotated[str | None, typer.Option(help="Tells the repeats of a delivery.")] = None,
    as_json: AsJson = False,
) -> None:
    """Make an address that starts a run, with the JSON or form that is posted to it as inputs."""

    async def create(client: Client) -> None:
        inputs = await typed_inputs(client, workflow_id, None, assignments)
        created = await client.create_webhook(
            workflow_id,
            inputs,
            wait=wait,
            secret=secret,
            signature_header=signature_header,
            id_header=id_header,
        )
        address = plain(f"{client.url}{created.path}", "bold")
        present(
            created,
            lambda _: say("POST ", address, "\nIt needs no key, and is shown only now."),
            as_json=as_json,
        )

    with_client(create, as_json=as_json)


@app.command()
def schedule(
    workflow_id: WorkflowArgument,
    cron: Annotated[str, typer.Argument(help='Such as "30 6 * * mon-fri" or @daily.')],
    assignments: Assignments = None,
    time_zone: Annotated[str, typer.Option(help="Such as Europe/Berlin.")] = "UTC",
    as_json: AsJson = False,
) -> None:
    """Run a workflow at set times."""

    async def create(client: Client) -> CreatedTrigger:
        inputs = await typed_inputs(client, workflow_id, None, assignments)
        return await client.create_schedule(workflow_id, cron, inputs, time_zone=time_zone)

    present(with_client(create, as_json=as_json), lambda created: _print_triggers([created]), as_json=as_json)


@app.command("list")
def list_triggers(workflow_id: WorkflowArgument, as_json: AsJson = False) -> None:
    """List a workflow's triggers."""

    async def fetch(client: Client) -> list[Trigger]:
        return [trigger async for trigger in client.list_triggers(workflow_id)]

    present(with_client(fetch, as_json=as_json), _print_triggers, as_json=as_json)


@app.command("delete")
def delete_trigger(
    workflow_id: WorkflowArgument, trigger_id: Annotated[str, typer.Argument(metavar="TRIGGER")]
) -> None:
    """Delete a trigger."""
    with_client(lambda client: client.delete_trigger(workflow_id, trigger_id))
    say(f"Deleted {trigger_id}.")


def _print_triggers(triggers: list[Trigger]) -> None:
    rows = (
        (t.id, t.kind, t.cron, t.time_zone, t.next_run_at and when(t.next_run_at), _missed(t), t.last_error)
        for t in triggers
    )
    print_table(
        ["Id", "Kind", "Cron", "Time zone", "Next (your time)", "Missed", "Last error"], rows, whole=["Id"]
    )


def _missed(trigger: Trigger) -> str | None:
    return f"{trigger.missed_count:,}, last at {when(trigger.missed[-1].last)}" if trigger.missed else None
