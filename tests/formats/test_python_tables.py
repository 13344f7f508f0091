"""An exported decision table gives what the engine gives."""

import pytest

from edgewise_authoring.formats.python.module import export_python
from tests.core.tables import grid, table_canvas
from tests.core.test_table_index import POLICIES
from tests.formats.support import expected, in_python, load, program_of


def compared(config, cases):
    program = program_of(table_canvas(config))
    module = load(export_python(program))
    results = [expected(program, inputs) for inputs in cases]
    assert [in_python(module, inputs) for inputs in cases] == results
    return results


@pytest.mark.parametrize(("hit_policy", "aggregation"), POLICIES)
def test_each_hit_policy(hit_policy, aggregation):
    rules = {
        f"r{at}": (f"[{at * 2}..{at * 2 + 2}]", str(at % 3), f"input.score / {at + 2}") for at in range(12)
    }
    inputs = [{"name": "Score", "formula": "input.score", "allowed": "< 26"}]
    outputs = [{"name": "rate", "allowed": "1, 2, 0"}, "fee"]
    config = grid(rules, inputs, outputs, hit_policy=hit_policy, aggregation=aggregation)
    assert len(set(compared(config, [{"score": score} for score in range(-1, 28)]))) > 2


def test_dates_stay_dates_between_a_column_and_its_cells():
    rules = {"a": ('< @"2000-01-01"', 'input.born + @"P1Y"'), "b": ("-", 'date("1995-05-05")')}
    config = grid(rules, ["born"], hit_policy="collect", aggregation="max")
    assert "2000-02-28" in compared(config, [{"born": "1999-02-28"}, {"born": "2001-01-01"}])[0]


def test_a_table_of_more_rules_than_python_can_nest():
    rules = {f"r{at}": (str(at), str(at * 2)) for at in range(400)}
    assert compared(grid(rules, ["score"]), [{"score": 399}, {"score": 400}])[1] == "no_rule_matches"
