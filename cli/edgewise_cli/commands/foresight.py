"""What a version will do, before it is published."""

import asyncio
from pathlib import Path
from typing import Annotated, NamedTuple

import typer
from rich.text import Text

from edgewise import Client
from edgewise.formats.documents import read_document
from edgewise.models.backtests import Backtest
from edgewise.models.proofs import (
    CheckChange,
    CheckReport,
    Equivalence,
    KeptChecks,
    Proof,
    RuleResult,
    TableAnalysis,
    Witness,
)
from edgewise.refusals import Refusal
from edgewise.transport import route
from edgewise_cli.commands.backtests import print_backtest, show_progress
from edgewise_cli.commands.history import print_diff
from edgewise_cli.commands.support import (
    AsJson,
    BranchOption,
    VersionOption,
    WorkflowArgument,
    line_name,
    load_settings,
    reporting_errors,
    with_client,
)
from edgewise_cli.junit import Suite, as_junit
from edgewise_cli.terminal import counted, plain, present, print_diagnostics, print_json, say, when
from edgewise_core.canvas.diagnostics import errors_in
from edgewise_core.values import Json, preview
from edgewise_core.values.codec import write_json
from edgewise_core.values.model import is_workflow_id

_GOOD = ("holds", "passes", "same")


class Outlook(NamedTuple):
    report: CheckReport
    published: int | None
    proof: Proof | None = None
    backtest: Backtest | None = None


async def look_ahead(
    client: Client, workflow_id: str, version: int | None, last: int, branch: str | None = None
) -> Outlook:
    report = await client.check(workflow_id, version, branch=branch)
    published = (await client.get_workflow(workflow_id, unseen=True)).published_version
    if errors_in(report.diagnostics):
        return Outlook(report, published)
    proof = await client.prove(workflow_id, report.version, compare_to=published, branch=branch)
    test = await client.backtest(
        workflow_id, report.version, last=last, of_version=published, on_progress=show_progress, branch=branch
    )
    return Outlook(report, published, proof, test)


def check(
    targets: Annotated[
        list[str],
        typer.Argument(
            metavar="WORKFLOW|FILE...", help="A workflow's id. Or files or folders, which need no server."
        ),
    ],
    version: VersionOption = None,
    last: Annotated[int, typer.Option(min=1, help="How many runs to replay.")] = 1000,
    same: Annotated[
        bool, typer.Option("--same", help="Also fail unless it is proved to behave as published.")
    ] = False,
    branch: BranchOption = None,
    junit: Annotated[Path | None, typer.Option(dir_okay=False, help="Also write a JUnit XML report.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show what a version or a file would do if it were published. Exits with 1 if it could not be."""
    workflow_id = targets[0]
    if (
        targets[1:]
        or not is_workflow_id(workflow_id)
        or (_holds_files(workflow_id) and not (version or same or branch))
    ):
        if version or same or branch:
            raise typer.BadParameter("--version, --same and --branch are for a workflow on a server.")
        _check_files(list(map(Path, targets)), junit, as_json=as_json)
        return
    outlook = with_client(
        lambda client: look_ahead(client, workflow_id, version, last, branch), as_json=as_json
    )
    if as_json:
        print_json(outlook._asdict())
    else:
        print_outlook(outlook)
    faults = ["It lacks changes that are live."] if outlook.report.lacks else []
    comparison = outlook.proof and outlook.proof.comparison
    if same and not (comparison and comparison.verdict == "same"):
        faults.append("It is not proved to behave as the published version.")
    _conclude([Suite(workflow_id, None, _tests_in(outlook.report, faults))], junit)


def _holds_files(name: str) -> bool:
    """A folder may happen to have a workflow's id for its name."""
    return any(Path(name).rglob("*.y*ml"))


def _check_files(paths: list[Path], junit: Path | None, *, as_json: bool) -> None:
    from edgewise_cli.checking import check_files

    for path in (path for path in paths if not path.exists()):
        raise typer.BadParameter(f"There is no file or folder {path}.")
    with reporting_errors():
        checked = asyncio.run(check_files(paths, load_settings()))
    if not checked:
        raise typer.BadParameter("There is no workflow's YAML file there.")
    if as_json:
        print_json([each._asdict() for each in checked])
    suites = []
    for file, report, proof, fault in checked:
        tests = _tests_in(report, []) if report else [("can be read", fault)]
        suites.append(Suite(report.workflow_id if report else file.name, file, tests))
        if report and not as_json:
            print_outlook(Outlook(report, None, proof), f"{file} ({report.workflow_id})")
        elif not as_json:
            say(plain(file, "bold"), plain(" cannot be read. ", "bold red"), fault)
    if checked[1:] and not as_json:
        say(f"{sum(suite.has_passed for suite in suites)} of {len(suites)} files pass.", style="bold")
    _conclude(suites, junit)


def _tests_in(report: CheckReport, faults: list[str]) -> list[tuple[str, str | None]]:
    errors = [f"{each.code}: {each.message} {each.remedy}" for each in errors_in(report.diagnostics)]
    return [
        ("is valid", "\n".join(errors) or None),
        *(
            (f"rule: {rule.name}", None if rule.verdict == "holds" else rule.verdict + _why(rule))
            for rule in report.rules
        ),
        *(
            (f"case: {case.name}", None if case.passed else case.reason or "It fails.")
            for case in report.cases
        ),
        *(("can be published", fault) for fault in faults),
    ]


def _conclude(suites: list[Suite], junit: Path | None) -> None:
    if junit:
        try:
            junit.parent.mkdir(parents=True, exist_ok=True)
            junit.write_bytes(as_junit(suites))
        except OSError as error:
            raise typer.BadParameter(f"{error.strerror}.", param_hint="--junit") from None
    if not all(suite.has_passed for suite in suites):
        raise typer.Exit(1)


def checks(
    workflow_id: WorkflowArgument,
    file: Annotated[
        typer.FileBinaryRead | None,
        typer.Option("--set", help="Replace them with those of a YAML or JSON file."),
    ] = None,
    history: Annotated[bool, typer.Option("--history", help="Show who changed them, newest first.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show or set the rules and test cases that publishing requires."""
    if history and file:
        raise typer.BadParameter("It cannot go with --set.", param_hint="--history")

    async def changes(client: Client) -> list[CheckChange]:
        return [change async for change in client.list_check_changes(workflow_id)]

    async def send(client: Client) -> KeptChecks:
        if file is None:
            return await client.get_checks(workflow_id)
        return await client.call(
            KeptChecks, "PUT", route("workflows", workflow_id, "checks"), _read(file.read())
        )

    def print_changes(made: list[CheckChange]) -> None:
        for change in made:
            _print_change(change)

    if history:
        present(with_client(changes, as_json=as_json)[::-1], print_changes, as_json=as_json)
        return
    kept = with_client(send, as_json=as_json)
    if file and not as_json:
        rules, cases = counted(len(kept.rules), "rule"), counted(len(kept.cases), "test case")
        say(f"To be published, {workflow_id} must now pass {rules} and {cases}.")
    else:
        print_json(kept.model_dump(exclude={"workflow_id"}))


def _print_change(change: CheckChange) -> None:
    made = (
        f"{when(change.changed_at)}  {change.changed_by}"
        if change.changed_at
        else "Before changes were recorded"
    )
    say(made, style="bold")
    for sign, colour, listed in (("-", "red", change.removed), ("+", "green", change.added)):
        for rule in listed.rules:
            say(f"  {sign} rule {rule.name!r}", style=colour)
        for case in listed.cases:
            say(f"  {sign} case {case.name!r}", style=colour)


def _read(content: bytes) -> Json:
    try:
        return read_document(content)
    except Refusal as refusal:
        raise typer.BadParameter(refusal.detail, param_hint="--set") from None


def _verdict(word: str) -> Text:
    return plain(
        word, "green" if word in _GOOD else "yellow" if word in ("unknown", "different") else "bold red"
    )


def _case(shown: Witness | RuleResult | Equivalence) -> str:
    assumed = {node_id: each.model_dump(exclude_defaults=True) for node_id, each in shown.stand_ins.items()}
    started = f", in a run that starts at {shown.started_at}" if shown.started_at else ""
    return write_json(shown.inputs) + started + (f", assuming {preview(assumed, 200)}" if assumed else "")


def _why(judged: RuleResult | Equivalence) -> str:
    if isinstance(judged, RuleResult) and judged.other_inputs is not None:
        other = Witness(inputs=judged.other_inputs, stand_ins=judged.other_stand_ins)
        return f" for {_case(judged)} against {_case(other)}"
    if judged.inputs is not None:
        return f" for {_case(judged)}"
    return f". {judged.reason}" if judged.reason else ""


def print_outlook(outlook: Outlook, title: str | None = None) -> None:
    report = outlook.report
    say(title or f"Version {report.version} of {line_name(report.workflow_id, report.branch)}", style="bold")
    print_checks(report)
    if outlook.proof:
        print_proof(outlook.proof, outlook.published)
    if outlook.backtest:
        print_backtest(outlook.backtest)
    if report.lacks:
        say("  It lacks these changes, which are live:")
        print_diff(report.lacks)
    if report.passed and outlook.proof and outlook.proof.failures:
        say("  Some runs would fail. To forbid that, add a rule with never_fails: true (`edgewise checks`).")
    allowed = "It can be published only with --force." if report.lacks else "It can be published."
    if report.needs_approval:
        allowed += " It needs an approval first."
    say(allowed if report.passed else "It cannot be published.", style="bold")


def print_checks(report: CheckReport) -> None:
    print_diagnostics(report.diagnostics)
    for rule in report.rules:
        say(f"  Rule {rule.name!r}: ", _verdict(rule.verdict), _why(rule))
    for case in report.cases:
        say(
            f"  Case {case.name!r}: ",
            _verdict("passes" if case.passed else "fails"),
            f". {case.reason}" if case.reason else "",
        )
    for caller in report.callers:
        kept = sum(rule.verdict == "holds" for rule in caller.rules)
        say(f"  If its caller {caller.workflow_id} takes it up, {kept} of {len(caller.rules)} rules hold.")
        for rule in (rule for rule in caller.rules if rule.verdict != "holds"):
            say(f"    Rule {rule.name!r}: ", _verdict(rule.verdict), _why(rule))


def print_proof(proof: Proof, published: int | None) -> None:
    total = len(proof.examples) + len(proof.unreachable) + len(proof.unknown)
    if len(proof.examples) < total:
        say(f"  {len(proof.examples)} of {total} nodes are known to be reachable.")
    else:
        say("  Every node can be reached.")
    if proof.unreachable:
        say("  Can never run: ", plain(", ".join(proof.unreachable), "yellow"))
    for reason in dict.fromkeys(proof.reasons.values()):
        node_ids = (node_id for node_id, own in proof.reasons.items() if own == reason)
        say(f"  Not settled: {', '.join(node_ids)}. {reason}", style="dim")
    for failure in proof.failures:
        say(
            plain("  Fails", "yellow"),
            f" at {failure.node_id or 'the output'} for {_case(failure)}: {failure.message}",
        )
    for table in proof.tables:
        _print_table(table)
    if comparison := proof.comparison:
        say(
            f"  Against version {published}, which is published: ",
            _verdict(comparison.verdict),
            _why(comparison),
        )


def _print_table(table: TableAnalysis) -> None:
    is_sound = not (table.gaps or table.overlaps or table.never_fire or table.unsettled)
    say(f"  Decision table {table.node_id!r}:", " no gap, no overlap, and every rule can fire." * is_sound)
    for gap in table.gaps:
        say(plain("    No rule matches", "yellow"), f" {_case(gap)}")
        say(f"      The missing rule tests: {' | '.join(gap.when)}", style="dim")
    for overlap in table.overlaps:
        say(plain(f"    Rules {' and '.join(overlap.rules)} overlap", "yellow"), f" for {_case(overlap)}")
    if table.never_fire:
        say(plain("    Can never fire", "yellow"), f": {', '.join(table.never_fire)}")
    for each in table.unsettled:
        rules = f" ({preview(each.rules, 200)})" if each.rules else ""
        say(f"    Not settled: {each.about}{rules}. {each.reason}", style="dim")
