import json

from tests.canvases import call, canvas, end, fields, loan, path
from tests.conftest import ROOT


def test_the_demo_can_be_taken_twice(edgewise):
    first, second = edgewise("demo").stdout, edgewise("demo").stdout
    for expected in (
        "Clone outputs path → Scan requires path",
        "version 2 (auto_reasoned)",
        "Approved at 500.00 a month.",
    ):
        assert expected in first
        assert expected in second
    assert "loan-decision: already here" in second


def test_the_examples_are_valid_and_run(edgewise):
    imported = json.loads(edgewise("import", ROOT / "examples", "--json").stdout)
    assert [(each["imported"]["diagnostics"], each["imported"]["losses"]) for each in imported] == [
        ([], [])
    ] * 3
    run = json.loads(
        edgewise("run", "fever-triage", "temperature=39.5", "breaths_per_minute=25", "--json").stdout
    )
    assert (run["outcome"], run["output"]["points"]) == ("urgent", 3)
    assert "Same-day medical review" in edgewise("query", "urgent doctor visit", "-w", "fever-triage").stdout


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
