"""Runs, their steps and their events, as the terminal shows them."""

from collections.abc import Iterable

import typer
from rich.text import Text

from edgewise import Client
from edgewise.models.runs import Place, Run, Wait
from edgewise.models.steps import RunEvent, Step
from edgewise.models.tables import RuleCount, RuleShift
from edgewise_cli.terminal import command_name, out, plain, present, print_table, say, when
from edgewise_core.values import preview
from edgewise_core.values.codec import write_json
from edgewise_core.values.wire import dump_text

_COLOURS = {"succeeded": "green", "failed": "red", "cancelled": "red", "skipped": "dim"}


def status_of(subject: Run | Step) -> Text:
    return plain(subject.status, f"bold {_COLOURS.get(subject.status, 'yellow')}")


def name_of(place: Place) -> str:
    return "/".join([*place.calls, place.node_id]) + "".join(f"[{index}]" for index in place.rounds)


def report(run: Run, *, as_json: bool) -> None:
    """Exits with 1 if the run failed or was cancelled."""
    present(run, print_run, as_json=as_json)
    _exit_unless_well(run)


def _exit_unless_well(run: Run) -> None:
    if run.status in ("failed", "cancelled"):
        raise typer.Exit(1)


def print_run(run: Run) -> None:
    if error := run.error:
        say(
            status_of(run),
            f" at {error.node_id}" if error.node_id else "",
            f": {error.message} ({error.code})",
        )
    else:
        say(status_of(run), f" ({run.outcome})" if run.outcome else "")
    for name, value in (run.output or {}).items():
        say(f"  {name} = ", plain(write_json(value), "bold"))
    for wait in run.waiting:
        _print_wait(wait)
    if run.path:
        say(f"  path: {' → '.join(run.path)}", style="dim")
    kind = "dry run, with stand-ins for its calls," if run.dry_run else "run"
    say(f"  {kind} {run.id} of version {run.version}", style="dim")
    if run.erased_at:
        say(f"  erased on {when(run.erased_at)}", style="dim")


def _print_wait(wait: Wait) -> None:
    until = f" (until {when(wait.deadline)})" if wait.deadline else ""
    say(f"  {name_of(wait)} asks: ", plain(wait.prompt, "bold"), until)
    say(f"    {command_name()} runs answer {wait.run_id} {'|'.join(wait.outcomes)} --waiting-id {wait.id}")


def _result_of(step: Step) -> str:
    marks = {"stand-in": step.stand_in, "reused": step.reused, f"{step.attempts} attempts": step.attempts > 1}
    fired = [rule_id for use in step.tables for rule_id in use.fired]
    marks[f"{'rules' if fired[1:] else 'rule'} {', '.join(fired[:5])}{'…' * bool(fired[5:])}"] = bool(fired)
    marks[f"became null: {step.nulled[0]}" if step.nulled else ""] = bool(step.nulled)
    said = step.error.message if step.error else preview(step.outputs, 80) if step.outputs else step.outcome
    because = [f"({'; '.join(test.text for test in step.compared)})"] if step.compared else []
    because += (
        f"({each.target} {'=' if each.reducer == 'replace' else each.reducer} {preview(each.value)})"
        for each in step.writes
        if f"writes.{each.target}" not in step.omitted
    )
    return " ".join([*(f"({mark})" for mark, applies in marks.items() if applies), said or "", *because])


def rule_in_place(rule: RuleCount | RuleShift) -> tuple[str, str]:
    return "/".join([*rule.calls, rule.node_id]), rule.rule_id or "(no rule)"


def print_steps(steps: Iterable[Step]) -> None:
    rows = (
        (name_of(step), status_of(step), f"{step.seconds:.3f}" if step.seconds else "", _result_of(step))
        for step in steps
    )
    print_table(["Step", "Status", "Seconds", "Result"], rows)


async def follow(client: Client, run: Run, *, as_json: bool) -> None:
    """Until the run ends. As JSON, each event is a line."""
    is_mid_line = False
    async for event in client.follow_run(run.id, unmasked=True):
        if as_json:
            print(dump_text(event), flush=True)  # noqa: T201
        elif event.type == "token":
            out.print(plain(event.text, "dim"), end="", soft_wrap=True)
            is_mid_line = True
        elif event.type not in ("answer", "step_started"):
            if is_mid_line:
                say()
            is_mid_line = False
            _print_event(event)
        run = event.run or run
    _exit_unless_well(run)


def _print_event(event: RunEvent) -> None:
    if event.type == "run_started":
        say(f"run {event.run_id}", style="dim")
    elif event.run:
        print_run(event.run)
    elif event.wait:
        _print_wait(event.wait)
    elif step := event.step:
        status = plain("will retry", "yellow") if event.type == "attempt_failed" else status_of(step)
        say(f"  {name_of(step)} ", status, plain(f" {_result_of(step)}", "dim"))
    elif event.by:
        say(f"  {event.type} by {event.by}", style="yellow")
