"""The examples in the pages on formulas, numbers and extending do what the pages say."""

import re
import subprocess
import sys

import pytest

from edgewise.formats.documents import read_document
from edgewise_core.values.codec import read_json, write_json
from tests.canvases import chain, end
from tests.conftest import ROOT
from tests.core.support import diagnostics, run


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def blocks(name, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page(name), re.DOTALL | re.MULTILINE)


def examples(name):
    tables = re.findall(r"^\| Formula \| Gives \|\n.*\n((?:\|.*\n)+)", page(name), re.MULTILINE)
    return [row[2:-2].split(" | ") for table in tables for row in table.splitlines()]


QUOTE = read_document(blocks("formulas.md", "yaml")[0].encode())
del QUOTE["workflow_id"]
INPUTS = read_json(blocks("formulas.md", "json")[0])


def test_the_first_workflow():
    assert diagnostics(QUOTE) == []
    assert run(QUOTE, INPUTS).result.output == {"instalment": 483.32}


@pytest.mark.parametrize(("written", "said"), examples("formulas.md") + examples("numbers.md"))
def test_a_formula_gives_what_its_row_says(written, said):
    last = end(result={"formula": written.strip("`").strip()})
    canvas = QUOTE | {"nodes": [QUOTE["nodes"][0], last], "edges": chain("terms", "done")}
    errors = [found.code for found in diagnostics(canvas) if found.severity == "error"]
    kind, _, expected = said.removesuffix("`").partition("`")
    assert errors == ([expected] if kind == "The error " else [])
    if kind == "The failure ":
        assert run(canvas, INPUTS).result.code == expected
    elif not kind:
        assert write_json(run(canvas, INPUTS).result.output["result"]) == write_json(read_json(expected))


def test_the_worked_extensions_run_and_reach_the_catalog():
    """In a process of their own, as they add to the table and the registry."""
    registering = """
from edgewise_authoring.catalog.functions import function_reference
from edgewise_authoring.catalog.presentation import category_and_icon
from edgewise_core.nodes.catalog import BUILT_IN_TYPES
from tests.canvases import value
from tests.canvases import on
from tests.foresight.support import proof_of
from tests.formats.support import exported, load

added = (INSTALMENT, SPLIT_TEXT, CHECK_LINK)
BUILT_IN_TYPES.update({each.name: each for each in added})
test_clamp()
test_instalment()
terms = {"amount": value(1200), "rate": value(0), "months": value(12)}
loan = canvas([node("loan", "instalment", inputs=terms), end(payment=path("nodes.loan.payment"))])
assert load(exported(loan)).run({}) == {"payment": 100}
over = {"branches": [{"outcome": "over", "when": {"formula": "clamp(input.x, 0, 9) > 9"}}], "may_end": True}
clamped = canvas([node("c", "condition", config=over), end()], on("c", over="done"), input=fields(x="number"))
assert proof_of(clamped).unreachable == ["done"]
asked = node("n", "split_text", inputs={"text": value("one")})
print(run(canvas([asked, end(lines=path("nodes.n.lines"))])).result.output["lines"])
print(*(category_and_icon(each)[0] for each in added), "`clamp(n: number" in function_reference())
"""
    program = "\n".join([*blocks("extending.md", "python"), registering])
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True, check=False
    )
    assert done.stdout == "['one']\nData Data Calls True\n", done.stderr
