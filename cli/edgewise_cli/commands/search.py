import asyncio
from typing import Annotated

import typer
from rich.progress import Progress

from edgewise import Client, EdgewiseError
from edgewise.models.queries import Answer, EdgeResult, IndexStatus, Plan, RankingProfile, Result, SearchType
from edgewise_cli.commands.support import AsJson, AsOf, VersionOption, with_client
from edgewise_cli.terminal import err, present, print_table, say, when

_POLL_SECONDS = 0.3


def query(  # noqa: PLR0913
    question: str,
    *,
    workflow_id: Annotated[
        str | None, typer.Option("--workflow", "-w", help="Search only this workflow.")
    ] = None,
    search_type: Annotated[SearchType, typer.Option("--type", help="What to look for.")] = "all",
    version: VersionOption = None,
    as_of: AsOf = None,
    top: Annotated[int, typer.Option(min=1, max=200, help="How many results to show.")] = 10,
    profile: Annotated[RankingProfile, typer.Option(help="How to rank them.")] = "default",
    answer: Annotated[bool, typer.Option("--answer", help="Also answer in a few sentences.")] = False,
    as_json: AsJson = False,
) -> None:
    """Ask about the workflows: their steps, paths and changes."""
    if version and not workflow_id:
        raise typer.BadParameter("A version belongs to one workflow; name it with --workflow.")
    reply = with_client(
        lambda client: client.query(
            question,
            workflow_id=workflow_id,
            search_type=search_type,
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
    if answer.plan.intent != "search":
        say(f"Read as: {_reading(answer.plan)}", style="dim", console=err)
    for warning in answer.warnings:
        say(warning.message, style="yellow", console=err)
    if not answer.results:
        say("Nothing matches.")
        return
    if answer.answer:
        say(answer.answer.text, "\n")
    heading = "Change" if answer.plan.intent == "changes" else "Score"
    rows = (
        (number, f"{result.workflow_id} v{result.version}", _standing(result), result.kind, _match(result))
        for number, result in enumerate(answer.results, 1)
    )
    print_table(["#", "Workflow", heading, "Kind", "Match"], rows, whole=["Workflow"])
    if answer.has_more and answer.plan.intent != "search":
        say(f"{answer.total_count:,} in all. --top shows more.", style="dim", console=err)


def _reading(plan: Plan) -> str:
    mentions = (f"{'no ' * mention.absent}{mention.text!r}" for mention in plan.mentions)
    unsaid = {"intent", "mentions", "direction", "depth", "read_by", "matched_by"}
    fields = plan.model_dump(mode="json", exclude=unsaid, exclude_defaults=True)
    if plan.actions:
        fields["actions"] = " or ".join(plan.actions)
    intent = f"{plan.direction} neighbours" if plan.intent == "neighbours" else plan.intent
    details = (f"{name.replace('_', ' ')} {value}" for name, value in fields.items())
    return ", ".join([intent.removeprefix("both "), *mentions, *details])


def _standing(result: Result) -> str:
    if change := result.change:
        return f"{change.action} in v{change.version} by {change.changed_by}, {when(change.changed_at)}"
    return f"{result.similarity_score:.2f}"


def _match(result: Result) -> str:
    if isinstance(result, EdgeResult):
        return result.relation_label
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
