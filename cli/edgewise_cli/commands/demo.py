"""A tour of the API on the example workflows. It can be taken any number of times."""

from pathlib import Path

import yaml

from edgewise import Client
from edgewise_cli.commands.foresight import look_ahead, print_outlook
from edgewise_cli.commands.importing import files_in
from edgewise_cli.commands.run_reports import print_run
from edgewise_cli.commands.search import print_answer
from edgewise_cli.commands.support import with_client
from edgewise_cli.terminal import command_name, plain, print_table, say
from edgewise_core.values import JsonObject

_REVIEW_STEPS: list[JsonObject] = [
    {"id": "clone", "type": "clone-repo", "label": "Clone"},
    {"id": "analyze", "type": "analyze-code", "label": "Analyze"},
    {"id": "scan", "type": "security-scan", "label": "Scan"},
    {"id": "report", "type": "report", "label": "Report"},
]
_POLICY_RULE = {
    "name": "No approval under a score of 600",
    "always": {"formula": 'outcome != "approved" or input.credit_score >= 600'},
}
_APPLICANT = {"monthly_income": 5200, "monthly_debt": 900, "amount": 24000, "months": 48, "credit_score": 715}


def demo() -> None:
    """Load the examples, and walk through suggestions, versions, a run, a preview and a search."""
    with_client(_tour)


def _examples() -> Path:
    """Inside the package once it is installed; in a checkout, at the top."""
    package = Path(__file__).parents[1]
    return package / "examples" if (package / "examples").is_dir() else package.parents[1] / "examples"


def _heading(text: str, request: str) -> None:
    say("\n", plain(text, "bold"), plain(f"   {request}", "dim"))


async def _tour(client: Client) -> None:
    _heading("1. Load the examples", "POST /imports")
    present = {workflow.workflow_id async for workflow in client.list_workflows()}
    for file in files_in([_examples()]):
        if file.stem in present:  # perhaps edited since, so it is left alone
            say(f"  {file.stem}: already here")
        else:
            imported = await client.import_file(file.read_bytes(), workflow_id=file.stem)
            say(f"  {file.stem}: {imported.canvas.name}")

    _heading("2. Drop four steps on a canvas, and have their edges suggested", "PUT /workflows/{id}")
    repo = {"type": "object", "properties": {"repo": {"type": "string"}}, "required": ["repo"]}
    canvas = {
        "name": "Demo review",
        "tags": ["demo"],
        "contract": {"input": repo},
        "nodes": _REVIEW_STEPS[:1],
    }
    first = await client.create_workflow(canvas, change_reason="Start with a clone")
    saved = await client.save_workflow(
        first.id,
        {"nodes": _REVIEW_STEPS},
        base_version=1,
        auto_reason=True,
        change_reason="Add the review steps",
    )
    added = (
        (f"{edge.relation_wording.confidence:.2f}", edge.relation_label)
        for edge in saved.relation_updates.added
    )
    print_table(["Confidence", "Edge added"], added)

    _heading("3. Read it as it was, and as it is", "GET /workflows/{id}?as_of=…")
    for moment in (first.version_info.created_at, saved.version_info.created_at):
        then = await client.get_workflow(first.id, as_of=moment)
        info, size = then.version_info, f"nodes: {len(then.canvas.nodes)}, edges: {len(then.canvas.edges)}"
        say(f"  {moment:%H:%M:%S.%f}  version {then.version} ({info.change_type}), {size}")

    _heading("4. Run a lending decision, which calls a sub-workflow", "POST /workflows/loan-decision/runs")
    print_run(await client.run("loan-decision", _APPLICANT, reference="demo"))

    _heading("5. See what a stricter policy would do, before it is published", "POST …/backtests, …/proofs")
    await _preview_stricter_policy(client)

    question = "where do we look for vulnerabilities"
    _heading(f'6. Ask "{question}"', "POST /workflows/{id}/query")
    print_answer(await client.query(question, workflow_id=first.id, top_k=3))

    command = command_name()
    inputs = " ".join(f"{name}={value}" for name, value in (_APPLICANT | {"credit_score": 600}).items())
    say("\nNow try:", style="bold")
    say(f"  {command} show loan-decision\n  {command} run loan-decision {inputs}")
    say(f'  {command} query "who needs to see a doctor urgently"')


async def _preview_stricter_policy(client: Client) -> None:
    """On a copy, as the example itself may be in use."""
    example = yaml.safe_load((_examples() / "loan-decision.yaml").read_text(encoding="utf-8"))
    canvas: JsonObject = {key: example[key] for key in ("contract", "nodes", "edges")} | {
        "name": "Demo policy",
        "tags": ["demo"],
    }
    copy = await client.create_workflow(canvas)
    await client.set_checks(copy.id, rules=[_POLICY_RULE])
    await client.publish(copy.id, 1)
    for score in range(540, 800, 10):
        await client.run(copy.id, _APPLICANT | {"credit_score": score}, reference=f"score-{score}")
    policy = next(node for node in canvas["nodes"] if node["id"] == "policy")
    safe = policy["config"]["branches"][1]["when"]
    safe["formula"] = safe["formula"].replace("680", "710")
    await client.save_workflow(copy.id, canvas, change_reason="Approve from a score of 710, not 680")
    print_outlook(await look_ahead(client, copy.id, None, last=1000))
