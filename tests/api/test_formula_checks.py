import pytest

from tests.canvases import canvas, end, fields, node

INPUT = fields(**{"net pay": "number", "born": {"type": "string", "format": "date"}})


@pytest.fixture
def check(api):
    nodes = [node("fee", "compute", inputs={"net": {"formula": "4"}}), end(r={"formula": "nodes.fee.net"})]
    workflow = api.create(canvas(nodes, input=INPUT))
    return lambda formula, **options: api.ok("POST", f"{workflow}/formula", {"formula": formula, **options})


def test_a_formula_has_a_type_and_an_exact_value_for_samples(check):
    checked = check("input.net pay + input.born.year * 0.1")
    assert (checked["type"], checked["has_value"]) == ("number", False)
    assert checked["reads"] == {
        'input["net pay"]': {"type": "number"},
        "input.born": INPUT["properties"]["born"],
    }
    values = {'input["net pay"]': 0.2, "input.born": "1981-02-28"}
    assert check("input.net pay + input.born.year * 0.1", values=values)["value"] == 198.3
    assert check("input.born < today()", values=values, node_id="fee")["value"] is True
    assert check('input.born + @"P1D"', values=values)["value"] == "1981-03-01"
    assert check("1 / (input.net pay - 0.2)", values=values)["error"]["code"] == "calculation_failed"
    assert check("input.born.year", values={})["error"]["code"] == "missing_value"
    assert check("input.born.year", values={"input.born": "soon"})["has_value"] is False
    endless = "for a in 1..100000 return count(for b in 1..100000 return a)"
    assert check(endless, values={})["error"]["code"] == "limit_exceeded"


def test_mistakes_depend_on_where_the_formula_is_read(check):
    def mistakes(formula, **options):
        return [(each["code"], each["character"]) for each in check(formula, **options)["mistakes"]]

    assert mistakes("1 + input.bron") == [("unknown_path", 5)]
    assert mistakes("1 +") == [("invalid_expression", 4)]
    assert mistakes("nodes.fee.net", node_id="fee") == [("not_an_ancestor", 1)]
    assert mistakes("nodes.fee.net", node_id="fee", moment="finished") == []
    assert mistakes("nodes.fee.net", node_id="done", is_condition=True) == [("type_mismatch", 1)]
    assert mistakes('output.r > 1 and outcome = "okay"', is_rule=True) == [("type_mismatch", 28)]
    assert check('outcome = "ok"', is_rule=True, values={"outcome": "ok"})["value"] is True
