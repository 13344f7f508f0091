"""A schema's `format` is enforced wherever a value meets a schema, except in a run of revision 0."""

import pytest

from edgewise_core.running.rehearsal import rehearse
from edgewise_core.running.stand_ins import made_up
from edgewise_core.values.limits import Limits
from edgewise_core.values.schemas import FORMAT_EXAMPLES, Checker
from tests.canvases import call, canvas, chain, effect, end, path, value
from tests.core.support import run
from tests.foresight.support import program_of

DATE = {"type": "string", "format": "date"}
DAY = {"type": "object", "properties": {"day": DATE}}
GIVEN = path("input.text")
EXTRACT = {
    "id": "step",
    "type": "parameter_extractor",
    "config": {"method": "regex", "parameters": [{"name": "day", "pattern": ".+", "json_schema": DATE}]},
    "inputs": {"source": GIVEN},
}
PLACES = {
    "invalid_output": ([end(day=GIVEN)], {"output": DAY}),
    "invalid_state": ([end() | {"writes": {"state.day": GIVEN}}], {"state": DAY}),
    "invalid_inputs": ([call("step", "child", day=GIVEN), end()], {}),
    "wrong_type": ([EXTRACT, end()], {}),
}


@pytest.mark.parametrize("code", PLACES)
def test_a_run_enforces_formats_unless_it_began_before_they_were(code):
    nodes, contract = PLACES[code]
    document = canvas(nodes, chain(*(node["id"] for node in nodes)))
    document["contract"] = contract | {
        "input": {"type": "object", "properties": {"text": {"type": "string"}}}
    }
    child = canvas([end(done=value(1))]) | {"contract": {"input": DAY}}
    assert run(document, {"text": "2026-02-30"}, child=child).result.code == code
    assert run(document, {"text": "2026-02-28"}, child=child).result.outcome == "ok"
    assert run(document, {"text": "banana"}, revision=0, child=child).result.outcome == "ok"


@pytest.mark.parametrize("name", FORMAT_EXAMPLES)
def test_a_made_up_value_has_its_format(name):
    schema = {"type": "string", "format": name}
    assert not Checker(schema).violations(made_up(schema, {}, "text"))
    assert Checker(schema).violations("<a text>")


def test_a_dry_run_makes_up_text_in_the_format_of_the_field_that_it_goes_to():
    nodes = [
        effect("one", value("When?"), writes={"state.day": path("nodes.one.output")}),
        effect("two", value("When?")),
        end(day=path("nodes.two.output")),
    ]
    rehearsal = rehearse(program_of(canvas(nodes, state=DAY, output=DAY)), {}, {}, Limits())
    assert rehearsal.ending.result.output == {"day": "2026-01-01"}
