import subprocess

import pytest
from lxml import etree

from edgewise.folders.yaml_text import to_yaml
from tests.canvases import call, canvas, end, fields, loan, node, path
from tests.installation import EDGEWISE

pytestmark = pytest.mark.slow


def check(folder, *arguments):
    nowhere = {"EDGEWISE_HOME": str(folder / "no-home")}
    command = [EDGEWISE, "check", *arguments]
    return subprocess.run(command, cwd=folder, env=nowhere, capture_output=True, text=True, check=False)


def test_files_are_checked_with_no_server(tmp_path):
    (folder := tmp_path / "flows").mkdir()
    rules = [{"name": "Always <answers>\x1b", "never_fails": True}]
    (folder / "loan.yaml").write_text(to_yaml(loan() | {"checks": {"rules": rules}}))
    source = "def main(inputs):\n    return inputs['n'] / 10"
    nodes = [
        node("tenth", "code", config={"source": source}, inputs={"n": path("input.pay")}),
        call("decide", "loan", income=path("input.pay"), debt=path("nodes.tenth.result")),
        end(result=path("nodes.decide.result")),
    ]
    case = {"name": "Low", "inputs": {"pay": 100}, "expect": {"output": {"result": "approve"}}}
    caller = canvas(nodes, input=fields(pay="number")) | {"checks": {"cases": [case]}}
    (folder / "car.yaml").write_text(to_yaml(caller))
    (folder / "broken.yaml").write_text("nodes: [")
    (folder / "lonely.yaml").write_text(to_yaml(canvas([call("ask", "absent")])))

    done = check(tmp_path, "flows/car.yaml")
    assert (done.returncode, "Case 'Low': passes" in done.stdout) == (0, True), done
    assert check(tmp_path, "flows", "--junit", "reports/checks.xml").returncode == 1
    report = etree.parse(tmp_path / "reports/checks.xml").getroot()
    failures = {each.getparent().get("classname"): each.text for each in report.iter("failure")}
    assert (report.get("tests"), list(failures)) == ("6", ["broken.yaml", "loan", "lonely"])
    assert failures["loan"].startswith("broken for {")
    assert "unknown_workflow" in failures["lonely"]
    assert check(tmp_path, "flows/absent.yaml").returncode == 2
    assert not (tmp_path / "no-home").exists()
