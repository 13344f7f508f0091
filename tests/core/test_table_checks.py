"""What validation sees in a table's cells."""

import pytest

from edgewise_core.language.tables.grid import MOST_RULES
from tests.core.support import diagnostics
from tests.core.tables import PRICES, grid, table_canvas


def only(document):
    (found,) = diagnostics(document)
    return found


def test_a_sound_table_has_no_findings():
    assert diagnostics(table_canvas(grid())) == []


@pytest.mark.parametrize(
    ("cells", "code", "field", "character", "words"),
    [
        (('> 1, "high"', "-", "1"), "type_mismatch", "when.0", 6, "column 'Score'"),
        (("-", "[1..", "1"), "invalid_expression", "when.1", 5, "column 'Term'"),
        ((">= 1e99999", "-", "1"), "invalid_expression", "when.0", 4, "too large"),
        (("North", "-", "1"), "unknown_name", "when.0", 1, "Nothing is called 'North'"),
        (("? + 1", "-", "1"), "type_mismatch", "when.0", 3, "True or false is needed"),
        (("> input.limit", "-", "1"), "unknown_path", "when.0", 3, "has no input limit"),
        (("-", "-", "1 + input.region"), "type_mismatch", "then.0", 3, "column 'rate'"),
    ],
)
def test_a_mistake_names_its_cell_and_position(cells, code, field, character, words):
    columns = ["score", {"name": "Term", "formula": "input.months"}]
    found = only(table_canvas(grid(PRICES | {"d": cells}, columns)))
    assert (found.code, found.field, found.position.character) == (code, f"config.rules.3.{field}", character)
    assert found.message.startswith("In rule 'd', ")
    assert words in found.message


def test_a_date_column_is_not_compared_with_text_or_numbers():
    rules = {
        "a": ('< "2000-01-01"', "1"),
        "b": ("< 2000", "1"),
        "c": ('< @"2000-01-01"', "1"),
        "d": ("< 1", "1"),
    }
    found = diagnostics(table_canvas(grid(rules, ["born"])))
    assert [each.field for each in found] == [f"config.rules.{at}.when.0" for at in (0, 1, 3)]


def test_cells_are_held_to_the_allowed_values():
    inputs = [{"name": "Region", "formula": "input.region", "allowed": '"North", "South"'}]
    outputs = [{"name": "rate", "allowed": '"low", "high"'}]
    rules = {"a": ('"Nort"', '"low"'), "b": ('"South"', '"hihg"')}
    tested, given = diagnostics(table_canvas(grid(rules, inputs, outputs)))
    assert "Did you mean 'North'" in tested.remedy
    assert "Did you mean 'high'" in given.remedy


@pytest.mark.parametrize(
    ("config", "words"),
    [
        (grid({"a": ("-", "1")}), "Rule 'a' needs a cell under then"),
        (grid() | {"rules": grid()["rules"] * 2}, "2 rules have the id 'a'"),
        (grid(aggregation="sum"), "needs the hit policy collect"),
        (grid(hit_policy="priority"), "goes by the order of an output's allowed values"),
        (grid({}, outputs=["rate", {"name": "fee", "default": "0"}]), "'rate' has none"),
        (
            grid({"a": ("-", "-", '"x"')}, hit_policy="collect", aggregation="sum"),
            "cannot be taken of a string",
        ),
        (grid() | {"rules": [None] * (MOST_RULES + 1)}, "may have 20,000 rules, and this has 20,001"),
    ],
)
def test_settings_that_cannot_work_are_errors(config, words):
    assert any(
        words in each.message and each.severity == "error" for each in diagnostics(table_canvas(config))
    )


@pytest.mark.parametrize(
    ("settings", "sound", "unsound"),
    [
        ({}, "nodes.price.due.year", "nodes.price.due > 1"),
        ({"hit_policy": "collect"}, "nodes.price.due[1].year", "nodes.price.due[1] > 1"),
        ({"hit_policy": "collect", "aggregation": "count"}, "nodes.price.due > 1", "nodes.price.due.year"),
    ],
)
def test_outputs_have_the_types_of_their_cells(settings, sound, unsound):
    def errors(formula):
        rules = {"a": ("> 1", 'input.born + @"P1Y"'), "b": ("<= 1", '@"2026-01-01"')}
        document = table_canvas(grid(rules, ["score"], ["due"], **settings))
        document["nodes"][-1]["inputs"] = {"result": {"formula": formula}}
        return len(diagnostics(document))

    assert (errors(sound), errors(unsound)) == (0, 1)


def test_an_optional_input_is_warned_of():
    assert only(table_canvas(grid({"a": ("> 1", "1")}, ["anything"]))).code == "may_be_missing"
