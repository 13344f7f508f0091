from typing import Annotated

import typer

from edgewise.calls.search import SearchType
from edgewise.models.queries import Answer, EdgeResult, Result
from edgewise_cli.commands.support import AsJson, AsOf, VersionOption, with_client
from edgewise_cli.terminal import err, present, print_table, say


def query(
    question: str,
    workflow_id: Annotated[
        str | None, typer.Option("--workflow", "-w", help="Search only this workflow.")
    ] = None,
    search_type: Annotated[SearchType, typer.Option("--type", help="What to look for.")] = "all",
    version: VersionOption = None,
    as_of: AsOf = None,
    top: Annotated[int, typer.Option(min=1, help="How many results to show.")] = 5,
    as_json: AsJson = False,
) -> None:
    """Search the workflows by meaning."""
    if version and not workflow_id:
        raise typer.BadParameter("A version belongs to one workflow; name it with --workflow.")
    answer = with_client(
        lambda client: client.query(
            question,
            workflow_id=workflow_id,
            search_type=search_type,
            version=version,
            as_of=as_of,
            top_k=top,
        ),
        as_json=as_json,
    )
    present(answer, print_answer, as_json=as_json)


def print_answer(answer: Answer) -> None:
    for warning in answer.warnings:
        say(warning.message, style="yellow", console=err)
    if not answer.results:
        say("Nothing matches.")
        return
    rows = (
        (f"{r.similarity_score:.2f}", f"{r.workflow_id} v{r.version}", r.kind, _match(r))
        for r in answer.results
    )
    print_table(["Score", "Workflow", "Kind", "Match"], rows, whole=["Workflow"])


def _match(result: Result) -> str:
    if isinstance(result, EdgeResult):
        return result.relation_label
    return ": ".join(filter(None, (result.name, result.description)))
