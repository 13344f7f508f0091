import asyncio
import shlex
from typing import Annotated

import typer
from pydantic import ValidationError
from rich.progress import Progress

from edgewise import Client, EdgewiseError
from edgewise.models.queries import (
    Answer,
    EdgeResult,
    IndexStatus,
    NodeResult,
    Plan,
    RankingProfile,
    Result,
    SearchType,
    WorkflowResult,
)
from edgewise_cli.commands.support import AsJson, AsOf, VersionOption, with_client
from edgewise_cli.terminal import err, present, print_table, say, when
from edgewise_core.values import preview
from edgewise_core.values.paths import pointer

_POLL_SECONDS = 0.3


def query(  # noqa: PLR0913
    question: Annotated[str, typer.Argument()] = "",
    *,
    workflow_id: Annotated[
        str | None, typer.Option("--workflow", "-w", help="Search only this workflow.")
    ] = None,
    search_type: Annotated[SearchType, typer.Option("--type", help="What to look for.")] = "all",
    plan: Annotated[
        str | None, typer.Option(help="A plan in JSON, to follow in place of the question.")
    ] = None,
    version: VersionOption = None,
    as_of: AsOf = None,
    top: Annotated[int, typer.Option(min=1, max=200, help="How many results to show.")] = 10,
    profile: Annotated[RankingProfile, typer.Option(help="How to rank them.")] = "default",
    answer: Annotated[bool, typer.Option("--answer", help="Also answer in a few sentences.")] = False,
    as_json: AsJson = False,
) -> None:
    """Ask about the workflows: their steps, settings, paths, changes and runs."""
    if version and not workflow_id:
        raise typer.BadParameter("A version belongs to one workflow; name it with --workflow.")
    if not (question or plan):
        raise typer.BadParameter("Give a question, or a plan with --plan.")
    try:
        planned = Plan.model_validate_json(plan) if plan else None
    except ValidationError as error:
        fault = error.errors()[0]
        raise typer.BadParameter(f"{pointer(fault['loc'])}: {fault['msg']}", param_hint="--plan") from None
    reply = with_client(
        lambda client: client.query(
            question,
            workflow_id=workflow_id,
            search_type=search_type,
            plan=planned,
            planner="auto",
            version=version,
            as_of=as_of,
            top_k=top,
            ranking_profile=profile,
            answer=answer,
        ),
        as_json=as_json,
    )
    present(reply, print_answer, as_json=as_json)


def print_answer(answer: Answer) -> None:
    is_a_search = answer.plan.intent == "search"
    if answer.reading and not is_a_search:
        say(f"Read as: {answer.reading}", style="dim", console=err)
    for warning in answer.warnings:
        say(warning.message, style="yellow", console=err)
    for other in answer.alternatives:
        plan = other.plan.model_dump_json(exclude_defaults=True, exclude={"read_by"})
        say(f"Instead: {other.reading} --plan {shlex.quote(plan)}", style="dim", console=err)
    if not answer.results:
        say("There is no answer." if answer.unread else "Nothing matches.")
        return
    if answer.answer:
        say(answer.answer.text, "\n")
    if answer.tally:
        print_table(["Value", "Count"], ((each.value, f"{each.count:,}") for each in answer.tally))
        return
    rows = (
        (number, _place(result), _standing(result, is_a_search=is_a_search), result.kind, _match(result))
        for number, result in enumerate(answer.results, 1)
    )
    print_table(["#", "Workflow", "Score" if is_a_search else "Detail", "Kind", "Match"], rows)
    if answer.has_more and not is_a_search:
        say(f"{answer.total_count:,} in all. --top shows more.", style="dim", console=err)


def _place(result: Result) -> str:
    return f"{result.workflow_name} v{result.version}{' (not live)' if result.is_draft else ''}"


def _standing(result: Result, *, is_a_search: bool) -> str:
    if change := result.change:
        values = (
            f"\n{each.pointer}: {preview(each.old, 40)} → {preview(each.new, 40)}" for each in change.fields
        )
        said = f"{change.action} in v{change.version} by {change.changed_by}, {when(change.changed_at)}"
        return said + "".join(values)
    if isinstance(result, WorkflowResult) and (made := result.publication):
        return f"published by {made.published_by}, {when(made.published_at)}"
    if isinstance(result, WorkflowResult) and (run := result.run):
        return f"run {run.id} {run.status}, {when(run.started_at)}"
    if result.figure is not None:
        return f"{result.figure:,g}"
    return f"{result.similarity_score:.2f}" if is_a_search else ""


def _match(result: Result) -> str:
    if isinstance(result, EdgeResult):
        return result.relation_label
    if isinstance(result, NodeResult) and result.rules:
        return "\n".join([result.name, *(f"Rule {each.id}: {each.text}" for each in result.rules)])
    return ": ".join(filter(None, (result.name, result.description)))


def reindex(
    wait: Annotated[bool, typer.Option(help="Follow the rebuild to its end.")] = True, as_json: AsJson = False
) -> None:
    """Build the tenant's search index again, with the embedding model that is now set."""

    async def rebuild(client: Client) -> IndexStatus:
        status = await client.rebuild_index()
        with Progress(console=err, transient=True, disable=not err.is_terminal) as progress:
            task, total = progress.add_task("Indexing", total=status.pending), status.pending
            while wait and status.pending:
                if status.failing:
                    failure = status.failing[0]
                    raise EdgewiseError(f"{failure.workflow_id} cannot be indexed yet: {failure.error}")
                await asyncio.sleep(_POLL_SECONDS)
                status = await client.get_index_status()
                progress.update(task, completed=max(total - status.pending, 0))
        return status

    present(with_client(rebuild, as_json=as_json), _print_status, as_json=as_json)


def _print_status(status: IndexStatus) -> None:
    model = status.embedding_model
    if status.pending:
        say(f"The index is being rebuilt. Versions to go: {status.pending:,}.")
    elif model.error:
        say(f"The index is rebuilt, for search by words only. {model.name} is not available: {model.error}")
    else:
        say(f"The index is rebuilt, with {model.name}.")
