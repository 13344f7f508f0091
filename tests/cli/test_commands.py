import json

import pytest

from tests.canvases import call, canvas, end, fields, loan, path
from tests.conftest import ROOT

pytestmark = pytest.mark.slow


def test_the_demo_can_be_taken_twice(edgewise):
    first, second = edgewise("demo").stdout, edgewise("demo").stdout
    for expected in (
        "Clone outputs path → Scan requires path",
        "version 2 (auto_reasoned)",
        "Approved at 500.00 a month.",
        "3 runs: approved → referred",
    ):
        assert expected in first
        assert expected in second
    assert "loan-decision: already here" in second


def test_the_examples_are_valid_and_run(edgewise):
    imported = json.loads(edgewise("import", ROOT / "examples", "--json").stdout)
    assert [(each["imported"]["diagnostics"], each["imported"]["losses"]) for each in imported] == [
        ([], [])
    ] * len(list((ROOT / "examples").iterdir()))
    run = json.loads(
        edgewise("run", "fever-triage", "temperature=39.5", "breaths_per_minute=25", "--json").stdout
    )
    assert (run["outcome"], run["output"]["points"]) == ("urgent", 3)
    assert "Same-day medical review" in edgewise("query", "urgent doctor visit", "-w", "fever-triage").stdout
    assert (
        "Read as: Changes that have the action “added” or “removed”.\n"
        in edgewise("query", "what was added or removed").stderr
    )


def test_import_sends_children_first_and_goes_on_past_a_bad_file(edgewise, api, tmp_path):
    api.ok(
        "PUT", "/workflows/child", canvas([end()])
    )  # takes the id, so only the right order finds the new child
    (tmp_path / "a-parent.json").write_text(
        json.dumps(canvas([call("inner", "child"), end(n=path("nodes.inner.n"))]))
    )
    (tmp_path / "b-broken.json").write_text("{")
    (tmp_path / "c-child.json").write_text(
        json.dumps(canvas([end(n={"value": 7})]) | {"workflow_id": "child"})
    )
    (tmp_path / "notes.txt").write_text("not a workflow")
    report = edgewise("import", tmp_path, code=1).stdout
    assert "b-broken.json was refused: The file breaks at line 1, column 2" in report
    [parent] = json.loads(edgewise("list", "a-parent", "--json").stdout)
    assert "n = 7" in edgewise("run", parent["workflow_id"]).stdout


def test_inputs_are_typed_by_the_contract(edgewise, api):
    api.ok("PUT", "/workflows/echo", canvas([end(got=path("input"))], input=fields(zip="string", n="number")))
    done = edgewise(
        "run", "echo", "zip=10115", "n=2.0", "--inputs", "-", "--json", stdin='{"n": 1, "extra": [true]}'
    )
    assert repr(json.loads(done.stdout)["output"]["got"]) == repr({"n": 2.0, "extra": [True], "zip": "10115"})


def test_failures_exit_with_one_and_say_why(edgewise, api):
    api.ok("PUT", "/workflows/loan", loan())
    assert (
        "failed at ratio: divide of [1, 0] divides by zero."
        in edgewise("run", "loan", "income=0", "debt=1", code=1).stdout
    )
    assert "debt: is required" in edgewise("run", "loan", "income=1", code=1).stderr
    assert json.loads(edgewise("show", "gone", "--json", code=1).stdout)["code"] == "workflow_not_found"


def test_a_users_text_is_printed_as_text(edgewise, api):
    api.ok("PUT", "/workflows/loan", loan() | {"name": "[bold]x[/] \x1b[2J :smile:"})
    for command in (("list",), ("show", "loan")):
        assert "[bold]x[/] \ufffd[2J :smile:" in edgewise(*command).stdout


def test_a_bad_setting_is_named(installation):
    done = installation.command("list", EDGEWISE_MAX_NODES="many")
    assert (done.returncode, done.stderr.startswith("Error: EDGEWISE_MAX_NODES: ")) == (1, True)


def test_history_from_the_command_line(edgewise, api, installation):
    api.ok("PUT", "/workflows/loan", loan())
    api.ok("PUT", "/workflows/loan", loan(0.3) | {"change_reason": "Stricter", "user_id": "risk"})
    assert "Version 2 of loan is live" in edgewise("publish", "loan", 2, "-m", "Signed off").stdout
    assert "Version 3 of loan is now a copy of version 1" in edgewise("restore", "loan", 1).stdout
    log = edgewise("log", "loan", "-n", 2).stdout
    assert [line.split("  ")[0] for line in log.splitlines() if line[0] == "v"] == ["v3", "v2 live"]
    for expected in (
        "restore of v1",
        "risk (through key:admin)",
        "Stricter",
        "Changed node low (config)",
        "Signed off",
    ):
        assert expected in log

    coloured = installation.command(
        "diff", "loan", 1, 2, EDGEWISE_API_KEY=api.key, FORCE_COLOR=1, TERM="xterm", NO_COLOR=None
    )
    assert "\x1b[31m    - /config/branches/0/when/right/value: 0.4" in coloured.stdout
    assert "\x1b[32m    + /config/branches/0/when/right/value: 0.3" in coloured.stdout
    assert "class n2 modified" in edgewise("diff", "loan", "--mermaid").stdout
    assert edgewise("export", "loan", "-f", "mermaid").stdout.startswith("flowchart TD")
    assert json.loads(edgewise("show", "loan", "--published", "--json").stdout)["version"] == 2


def test_validate_and_publish_list_the_errors(edgewise, api):
    api.ok("PUT", "/workflows/loan", loan() | {"edges": loan()["edges"][:2]})
    assert edgewise("validate", "loan", code=1).stdout.count("error missing_branch at low") == 2
    assert edgewise("publish", "loan", 1, code=1).stderr.count("error missing_branch at low") == 2
    edgewise("archive", "loan")
    assert "loan" in edgewise("list", "--archived").stdout
