"""Files that once came in as something that they are not."""

import io
import json
import zipfile

import pytest

from edgewise.refusals import Invalid
from edgewise_authoring.formats.translating import translate_file
from edgewise_core.nodes.declaration import Finished
from edgewise_core.values.limits import Limits
from tests.canvases import chain, loan
from tests.data.test_clouisle import answer, box, definition, entry
from tests.formats.support import in_engine, program_of
from tests.formats.test_dmn import LIBRARY


def read(document):
    content = document if isinstance(document, bytes) else json.dumps(document).encode()
    kind, translation = translate_file(content, Limits())
    return kind.name, translation


def run(translation, perform=None, **inputs):
    return in_engine(program_of(translation.canvas.model_dump()), inputs, perform).output


def workbook():
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("xl/workbook.xml", "<workbook/>" * 50)
    return content.getvalue()


@pytest.mark.parametrize("content", [json.dumps(loan()).encode(), LIBRARY.strip().encode(), workbook()])
def test_a_file_that_is_cut_off_is_refused_as_that(content):
    for length in range(60, len(content) - 1, 7):
        with pytest.raises(Invalid, match="cut off"):
            read(content[:length])


@pytest.mark.parametrize(
    "end", ["- id: b\n  type: sta", "- id: b", "- {id: b, type: end}\nedges:\n- source: a"]
)
def test_a_canvas_that_ends_inside_a_line_is_refused(end):
    with pytest.raises(Invalid) as refusal:
        read(f"name: Café\nnodes:\n- id: a\n  type: start\n{end}".encode())
    assert "cut off" in refusal.value.detail


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("```yaml\nnodes: []\n```\n", "code fence"),
        ("name: A\nnodes:\n\t- id: a\n", "not tabs"),
        ("name:\u00a0A\nnodes: []\n", "no-break space"),
        ('{"nodes": [],\n}', "no comma after"),
        ('{\n// Mine\n"nodes": []}', "comments"),
    ],
)
def test_a_slip_of_pasting_is_named(text, cause):
    with pytest.raises(Invalid, match=cause):
        read(text.encode())


def test_a_csv_that_ends_inside_a_row_is_refused():
    with pytest.raises(Invalid, match=r"Row 3 .* cut off"):
        read(b"Score,Term,Rate\n700+,short,5\n< 700,sho")


@pytest.mark.parametrize(
    ("sheet", "losses"),
    [
        ("Score,Gold,Silver\n700+,10,200\n< 700,30,400\n", ["may_be_a_matrix"]),
        ("Score,New,Known\n700+,refer,approve\n< 700,decline,call\n", ["may_be_a_matrix"]),
        ("Score,Term,Rate\n700+,12,5\n700+,360,6\n", []),
        ("Score,Term,Rate\n700+,< 12,5\n< 700,>= 12,6\n", []),
        ("Outputs: Silver\nScore,Gold,Silver\n700+,10,200\n< 700,30,400\n", []),
    ],
)
def test_two_columns_that_may_both_be_results_get_a_message(sheet, losses):
    assert [loss.code for loss in read(sheet.encode())[1].losses] == losses


def test_lemons_types_are_read_in_any_letter_case():
    variables = [{"name": "Age", "type": "NUMBER", "source": "Input"}, {"name": "Price", "type": "money"}]
    _, translation = read({"variables": variables, "nodes": [{"id": "s", "type": "Start"}], "edges": []})
    assert translation.canvas.contract.input["properties"] == {"Age": {"type": "number"}, "Price": {}}
    assert [loss.code for loss in translation.losses] == ["unknown_type"]


def test_a_clouisle_branch_names_its_conditions_by_id():
    tests = [{"id": "big", "variable": "{{in.n}}", "operator": "greater_than", "value": "5"}]
    branches = [{"id": "if", "conditions": ["big"]}, {"id": "else", "isDefault": True}]
    nodes = entry(n="number"), box("c", "condition", conditions=tests, branches=branches), answer("{{in.n}}")
    edges = [*chain("in", "c"), {"source": "c", "sourceHandle": "if", "target": "out"}]
    _, translation = read(definition(*nodes, edges=edges))
    assert [run(translation, n=n).get("answer") for n in (6, 5)] == ["6", None]


def sketch(node_id, kind, **data):
    return {"id": node_id, "type": kind, "data": {"label": node_id, **data}}


CASES = [{"condition": "sort.output == 'sales'", "target": "sell"}, {"condition": "true", "target": "help"}]
TEMPLATE = {
    "author_id": "a",
    "visibility": "public",
    "nodes": [
        sketch("in", "start"),
        sketch("sort", "llm", model_id="{{model_id}}", prompt="{{kinds}}: {{input.message}}"),
        sketch("route", "condition", conditions=CASES),
        sketch("sell", "llm", model_id="{{model_id}}", prompt="sell {{input.message}}"),
        sketch("help", "llm", model_id="{{model_id}}", prompt="help {{input.message}}"),
        sketch("out", "end"),
    ],
    "edges": chain("in", "sort", "route", "sell", "out") + chain("route", "help", "out"),
    "variables": [{"name": "model_id", "type": "model"}, {"name": "kinds", "default": "sales or help"}],
}


def test_a_template_of_clouisles_gallery_runs():
    def model(_type, _id, inputs):
        return Finished({"response": inputs["prompt"].removeprefix("sales or help: ")})

    name, translation = read(TEMPLATE)
    assert name == "clouisle"
    assert [run(translation, model, message=m)["answer"] for m in ("sales", "x")] == ["sell sales", "help x"]
