import json
import re

import pytest

from tests.canvases import canvas, end, loan, node, path
from tests.formats.support import load
from tests.formats.test_dmn import LIBRARY, USER

pytestmark = pytest.mark.slow


def test_the_closing_table_says_what_runs(edgewise, tmp_path):
    files = {
        "a": loan(),
        "b": canvas([node("cut", "trim")]),
        "c": canvas([end(x=path("nodes.gone.x"))]),
        "d": {"nodes": [{"name": "Set", "type": "n8n-nodes-base.set"}], "connections": {}},
        "e": ["no workflow"],
    }
    for name, document in files.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(document))
    report = edgewise("import", tmp_path, code=1).stdout
    states = ["runs", "needs mapping", "needs fixing", "does not run", "refused"]
    for name, state in zip(files, states, strict=True):
        assert re.search(rf"(?m)^\W*{name}\.json .* {state}\W*$", report), report
    assert ", ".join(f"{state}: 1" for state in states) in report


def test_a_changed_file_becomes_a_version_and_leaves_as_python(edgewise, api, tmp_path):
    api.ok("PUT", "/workflows/loan", loan(0.4))
    (file := tmp_path / "loan.json").write_text(json.dumps(loan(0.9)))
    assert "unchanged" not in edgewise("import", file, "--into", "loan").stdout
    assert "2 (unchanged)" in edgewise("import", file, "--into", "loan").stdout
    assert len(json.loads(edgewise("export", "loan", "--history").stdout)["history"]) == 2
    module = load(edgewise("export", "loan", "-f", "python").stdout)
    assert module.run({"income": 10, "debt": 8}) == {"result": "approve"}


def test_a_spreadsheet_comes_back_with_its_changes_shown(edgewise, tmp_path):
    (file := tmp_path / "rates.csv").write_text("Score,Rate,Fee\n700+,5.9%,0\n-,8.9%,50\n")
    edgewise("import", file, "--into", "rates", "--outputs", "Rate,Fee", "--hit-policy", "first")
    exported = edgewise("export", "rates", "-f", "csv").stdout
    assert "Hit policy: first" in exported
    file.write_text(exported.replace("0.089", "0.091"), encoding="utf-8")
    report = edgewise("import", file, "--into", "rates").stdout
    assert "0.091" in report
    assert "0.059" not in report


def test_dmn_models_arrive_in_order_run_and_leave(edgewise, tmp_path):
    (tmp_path / "a.dmn").write_text(USER)
    (tmp_path / "b.dmn").write_text(LIBRARY)
    user = json.loads(edgewise("import", tmp_path, "--json").stdout)[0]["imported"]
    ran = edgewise("run", user["workflow_id"], "N=3", "Base=1", "--output", "Sum", "--json").stdout
    assert (user["losses"], json.loads(ran)["output"]) == ([], {"Sum": 8})
    assert 'name="lib.Fact"' in edgewise("export", user["workflow_id"], "-f", "dmn").stdout


def test_a_first_sheet_is_explained_and_its_outputs_can_be_corrected(edgewise, tmp_path):
    (file := tmp_path / "a.csv").write_text("Score,Decision,Max LTV\n740+,Approve,90%\n<680,Decline,0%\n")
    report = edgewise("import", file, "--into", "a").stdout
    assert "Inputs: Score, Decision. Outputs: Max LTV." in report
    assert "--outputs 'Decision,Max LTV'" in report
    edgewise("import", file, "--into", "a", "--outputs", "Decision,Max LTV")
    assert "Approve" in edgewise("run", "a", "Score=750").stdout
    assert "never_fails" in edgewise("check", "a").stdout
