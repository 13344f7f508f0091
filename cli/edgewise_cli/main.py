from importlib.metadata import version
from typing import Annotated

import typer

from edgewise_cli.commands import (
    accounts,
    advice,
    apis,
    assistant,
    audit,
    backtests,
    branches,
    console,
    demo,
    folders,
    foresight,
    history,
    hosting,
    importing,
    library,
    mapping,
    reviews,
    rollouts,
    runs,
    search,
    secrets,
    suggestions,
    triggers,
    upkeep,
    workflows,
)
from edgewise_cli.terminal import say

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _print_version(asked: bool) -> None:  # noqa: FBT001
    if asked:
        say(f"edgewise {version('edgewise')}")
        raise typer.Exit


@app.callback()
def main(
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Workflows as typed graphs: versioned, explained, run and searched.

    Commands use the local `edgewise up`, or the server in EDGEWISE_URL with the key in EDGEWISE_API_KEY.
    """


app.command()(hosting.up)
app.command()(console.console)
app.command()(demo.demo)
app.command("import")(importing.import_files)
app.command("map")(mapping.map_tool)
app.command("list")(workflows.list_workflows)
app.command()(workflows.show)
app.command()(runs.run)
app.command()(search.query)
app.command()(suggestions.suggest)
app.command()(workflows.validate)
app.command()(workflows.formula)
app.command()(history.log)
app.command()(history.diff)
app.command()(history.restore)
app.command()(foresight.check)
app.command()(foresight.checks)
app.command()(backtests.backtest)
app.command()(history.publish)
app.command()(rollouts.rollout)
app.command()(rollouts.promote)
app.command()(rollouts.withdraw)
app.command()(workflows.export)
app.command()(folders.pull)
app.command()(folders.push)
app.command()(library.duplicate)
app.command()(library.losses)
app.command()(workflows.archive)
app.command()(library.delete)
app.command()(audit.audit)
app.command()(search.reindex)
app.command()(assistant.chat)
app.command()(assistant.mcp)
app.command()(hosting.serve)
app.command()(upkeep.doctor)
app.command()(upkeep.migrate)
app.command()(upkeep.backup)
app.command()(upkeep.restore_backup)
app.command()(hosting.contracts)
app.add_typer(advice.app, name="advice")
app.add_typer(apis.app, name="apis")
app.add_typer(branches.app, name="branches")
app.add_typer(reviews.app, name="reviews")
app.add_typer(runs.app, name="runs")
app.add_typer(backtests.app, name="backtests")
app.add_typer(triggers.app, name="triggers")
app.add_typer(secrets.app, name="secrets")
app.add_typer(accounts.users, name="users")
app.add_typer(accounts.keys, name="keys")
