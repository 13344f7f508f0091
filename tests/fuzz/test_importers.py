"""A damaged file is refused by its cause, or gives a canvas that all later stages can take.

Nothing is called: the one run is a rehearsal, in which every effect has a stand-in.
"""

import json
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree as ET

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgewise.formats.documents import read_document
from edgewise_authoring.formats.dmn.writing import export_dmn
from edgewise_authoring.formats.mermaid import draw
from edgewise_authoring.formats.python.module import export_python
from edgewise_authoring.formats.translating import translate_file
from edgewise_core.analysis.completion import complete
from edgewise_core.analysis.findings import findings
from edgewise_core.analysis.flow import Flow
from edgewise_core.canvas import Canvas
from edgewise_core.changes.diff import diff
from edgewise_core.nodes.catalog import Catalog
from edgewise_core.running.program import InvalidCanvas, VersionRef, compile_program
from edgewise_core.running.rehearsal import rehearse
from edgewise_core.running.stand_ins import made_up
from edgewise_core.values.limits import Limits
from edgewise_platform.refusals import Invalid
from tests.api import test_lemon, test_n8n
from tests.conftest import ROOT
from tests.data.test_clouisle import package
from tests.formats import test_dmn
from tests.formats.test_dify import app, start
from tests.formats.test_dify_apps import agent, chat_app, tool
from tests.formats.test_untidy_files import TEMPLATE
from tests.fuzz.effort import tries
from tests.fuzz.mutants import damaged, mutants, mutated

pytestmark = pytest.mark.slow

LIMITS = Limits(max_steps=500)
CALCULATING = test_lemon.record(
    [test_lemon.calculate("c", "Twice", "multiply", "var_age_number", 2), test_lemon.finish(label="{Twice}")],
    "s c",
    "c e",
)
FILES = {
    "edgewise": [read_document(file.read_bytes()) for file in sorted(ROOT.glob("examples/*.yaml"))],
    "lemon": [test_lemon.STORED, test_lemon.EXPORT, test_lemon.TREE, CALCULATING],
    "n8n": [test_n8n.FILE],
} | {
    file.stem: list(map(json.loads, file.read_bytes().splitlines()))
    for file in sorted(Path(__file__).with_name("files").iterdir())
}
FILES["dify"] += [
    chat_app("agent-chat", agent_mode={"tools": [{"provider_id": "time", "tool_name": "current_time"}]}),
    app(
        [
            start(),
            agent(mcp_server='{"a": {"url": "https://a.example.com/mcp"}}'),
            tool("t", "jina.jina_reader", url="u"),
        ]
    ),
]
FILES["clouisle"] += [TEMPLATE]
# What the other formats become has settings of nearly every node type.
FILES["edgewise"] += [
    translate_file(json.dumps(file).encode(), LIMITS)[1].canvas.model_dump()
    for file in (*FILES["dify"], *FILES["clouisle"], *FILES["lda"])
]


def take_through_every_stage(content):
    try:
        _, translation = translate_file(content, LIMITS)
    except Invalid:
        return
    catalog = Catalog()
    canvas = complete(translation.canvas, catalog, None)
    assert Canvas.model_validate_json(canvas.model_dump_json()).model_dump() == canvas.model_dump()
    assert diff(Canvas(), canvas).summary
    assert draw(canvas)
    findings(Flow(canvas, catalog))
    with suppress(InvalidCanvas, Invalid):
        program = compile_program(VersionRef("fuzzed", 1), canvas, catalog, LIMITS)
        rehearse(program, made_up(program.flow.input_schema | {"type": "object"}, {}, "input"), {}, LIMITS)
        with suppress(Invalid):
            export_dmn(program.flow, "urn:fuzzed")
        compile(export_python(program), "exported", "exec")


@pytest.mark.parametrize("name", FILES)
def test_the_undamaged_files_import(name):
    formats = {translate_file(json.dumps(file).encode(), LIMITS)[0].name for file in FILES[name]}
    assert len(formats) == 1


@pytest.mark.parametrize("name", FILES)
def test_a_file_with_odd_values(name):
    @tries(80, shrink=False)
    @given(mutants(*FILES[name]))
    def check(document):
        take_through_every_stage(json.dumps(document).encode())

    check()


@tries(200, shrink=False)
@given(
    st.one_of(
        damaged((ROOT / "examples/loan-decision.yaml").read_bytes()),
        damaged(json.dumps(test_lemon.STORED).encode("utf-16")),
        damaged((ROOT / "examples/loan-rates.csv").read_bytes()),
        damaged(package({"definition": FILES["clouisle"][0]})),
    )
)
def test_a_file_with_damaged_bytes(content):
    take_through_every_stage(content)


@tries(25, shrink=False)
@given(st.sampled_from([test_dmn.SERVED, test_dmn.LIBRARY, test_dmn.USER]), st.randoms(use_true_random=False))
def test_a_dmn_file_with_odd_elements(content, random):
    root = ET.fromstring(content)
    elements = list(root.iter())[1:]
    for _ in range(3):
        one, other = random.sample(elements, 2)
        odd = random.choice(["", " ", "#Ask", "#Later", "Band", "a.b", "`", "x" * 300, "tSmall"])
        match random.randrange(4):
            case 0:
                one.clear()
            case 1:
                one.tag = other.tag
            case 2:
                one.text = odd
            case 3:
                one.set(random.choice([*one.keys(), "typeRef", "name"]), odd)
    take_through_every_stage(ET.tostring(root))


@pytest.mark.parametrize("name", ["dify", "lemon", "n8n"])
def test_a_real_file_with_odd_values(corpus, name):
    files = sorted(file for file in (corpus / name).rglob("*.*") if "recorded" not in file.parts)

    @tries(15, shrink=False)
    @given(st.randoms(use_true_random=True))
    def check(random):
        with suppress(Invalid):  # not every file there is a workflow
            document = read_document(random.choice(files).read_bytes())
            take_through_every_stage(json.dumps(mutated(document, random)).encode())

    check()
