"""Edits and diffs speak of a table's rules, cells and columns."""

import random

import pytest

from edgewise_core.changes.fields import field_changes
from tests.core.tables import PRICES, grid, table_canvas


@pytest.fixture
def workflow(api):
    return api.create(table_canvas(grid()))


def batch(*operations):
    return {"operations": [{"op": op, "node_id": "price", **fields} for op, fields in operations]}


def edited(api, workflow, *operations):
    reply = api.ok("POST", f"{workflow}/edits", batch(*operations))
    assert reply["diagnostics"] == []
    return reply["canvas"]["nodes"][1]["config"]


def changes(api, workflow):
    diff = api.ok("GET", f"{workflow}/diff")
    listed = diff["nodes"]["modified"][0]["changes"]
    return diff["summary"], {
        each["pointer"].removeprefix("/config/"): (each["old"], each["new"]) for each in listed
    }


def test_rules_are_added_changed_moved_and_removed(api, workflow):
    config = edited(
        api,
        workflow,
        ("add_rule", {"rule": {"when": ["< 600", "-"], "then": ["0.149"]}, "before": "a"}),
        ("set_cell", {"rule_id": "c", "column": "rate", "cell": "0.09"}),
        ("update_rule", {"id": "a", "set": {"note": "Prime"}}),
        ("remove_rule", {"id": "b"}),
    )
    assert [rule["id"] for rule in config["rules"]] == ["v2_1", "a", "c"]
    summary, found = changes(api, workflow)
    assert summary == (
        "Changed node price (added rule v2_1, removed rule b, changed rule a, changed cell rate of rule c)."
    )
    added = {
        "id": "v2_1",
        "when": {"Score": "< 600", "Months": "-"},
        "then": {"rate": "0.149"},
        "after": None,
    }
    assert found.pop("rules/b")[1] is None
    assert found == {
        "rules/v2_1": (None, added),
        "rules/a/note": (None, "Prime"),
        "rules/c/then/rate": ("0.089", "0.09"),
    }

    edited(api, workflow, ("move_rule", {"id": "v2_1", "before": None}))
    assert changes(api, workflow) == (
        "Changed node price (moved rule v2_1).",
        {"rules/v2_1/after": (None, "c")},
    )


def test_cells_follow_their_columns(api, workflow):
    region = {"name": "Region", "formula": "get or else(input.region, null)"}
    config = edited(
        api,
        workflow,
        ("add_column", {"side": "inputs", "column": region, "before": "Score"}),
        ("move_column", {"column": "Months", "before": "Score"}),
        ("set_hit_policy", {"hit_policy": "collect", "aggregation": "min"}),
    )
    assert config["rules"][0]["when"] == ["-", "<= 36", ">= 700"]
    assert set(changes(api, workflow)[1]) == {
        "hit_policy",
        "aggregation",
        "inputs/Region",
        "inputs/Months/after",
    }
    config = edited(
        api, workflow, ("remove_column", {"column": "Months"}), ("set_hit_policy", {"hit_policy": "first"})
    )
    assert (config["rules"][0]["when"], "aggregation" in config) == (["-", ">= 700"], False)


def test_readers_follow_a_renamed_output_and_keep_one_from_being_removed(api, workflow):
    edited(
        api,
        workflow,
        ("update_column", {"column": "rate", "set": {"name": "annual rate"}}),
        ("set_cell", {"rule_id": "a", "column": "annual rate", "cell": "0.05"}),
    )
    assert set(changes(api, workflow)[1]) == {"outputs/annual rate/name", "rules/a/then/annual rate"}
    assert api.run(workflow, {"score": 700, "months": 6})["output"] == {"rate": 0.05}
    removal = batch(
        ("add_column", {"side": "outputs", "column": {"name": "fee"}}),
        ("remove_column", {"column": "annual rate"}),
    )
    api.refused(409, "in_use", "POST", f"{workflow}/edits", removal)


def test_a_renamed_input_is_renamed_in_cells_and_one_that_a_cell_reads_is_kept(api):
    rules = {"a": ("> input.months, 1", '"input.months" + string(input.months)')}
    workflow = api.create(
        table_canvas(grid(rules, ["score"], [{"name": "rate", "default": "string(input.months)"}]))
    )
    assert "input.months" in api.ok("GET", f"{workflow}/outline")["nodes"]["price"]["reads"]
    api.refused(
        409,
        "in_use",
        "POST",
        f"{workflow}/edits",
        {"operations": [{"op": "remove_variable", "name": "months"}]},
    )
    renaming = {"operations": [{"op": "rename_variable", "name": "months", "new_name": "term"}]}
    config = api.ok("POST", f"{workflow}/edits", renaming)["canvas"]["nodes"][1]["config"]
    assert config["rules"][0] == {
        "id": "a",
        "when": ["> input.term, 1"],
        "then": ['"input.months" + string(input.term)'],
    }
    assert config["outputs"][0]["default"] == "string(input.term)"


@pytest.mark.parametrize(
    ("operation", "words"),
    [
        (("remove_rule", {"id": "x"}), "has no rule 'x'"),
        (("add_rule", {"rule": {"id": "a", "when": ["-", "-"], "then": ["1"]}}), "already has a rule 'a'"),
        (("add_rule", {"rule": {"when": ["-"], "then": ["1"]}}), "in this order: Score, Months"),
        (("update_rule", {"id": "a", "set": {"id": "b"}}), "keeps its id"),
        (("set_cell", {"rule_id": "a", "column": "Rate", "cell": "1"}), "It has: Score, Months, rate"),
        (("update_column", {"column": "Score", "set": {"name": "Months"}}), "already has a column"),
        (("remove_column", {"column": "rate"}), "needs an output column"),
        (("remove_rule", {"id": "a", "node_id": "end"}), "not a decision table"),
    ],
)
def test_an_edit_that_cannot_be_made_says_why(api, workflow, operation, words):
    assert words in str(api.refused(422, "invalid_edit", "POST", f"{workflow}/edits", batch(operation)))


def test_the_assistant_reads_and_edits_a_table_and_says_what_fired(api):
    rules = PRICES | {f"low {at}": (str(at), "-", "1") for at in range(60)}
    workflow = api.create(table_canvas(grid(rules)))

    def use(tool, **arguments):
        return api.ok("POST", f"/tools/{tool}", {"workflow_id": workflow.rpartition("/")[2], **arguments})

    use(
        "edit_table",
        node_id="price",
        operations=[{"op": "set_cell", "rule_id": "c", "column": "rate", "cell": "0.5"}],
    )
    assert len(use("read_table", node_id="price", offset=50)["config"]["rules"]) == 13
    assert [
        rule["id"] for rule in use("read_table", node_id="price", containing="0.5")["config"]["rules"]
    ] == ["c"]
    run = use("execute_workflow", input_values={"score": 650, "months": 1})
    (step,) = api.ok("POST", "/tools/get_fired_rules", {"run_id": run["id"]})["steps"]
    assert (run["output"], step["tables"][0]["fired"]) == ({"rate": 0.5}, ["c"])


def test_a_diff_says_enough_to_put_the_rules_in_their_new_order():
    rng = random.Random(1)
    for _ in range(200):
        old, new = (rng.sample("abcdefg", rng.randint(0, 7)) for _ in range(2))
        found = list(field_changes(*(grid(dict.fromkeys(ids, ("1",)), inputs=()) for ids in (old, new))))
        order = [each for each in old if each not in {change.rule_id for change in found}]
        for change in (change for change in found if change.change != "removed"):
            after = change.new["after"] if isinstance(change.new, dict) else change.new
            order.insert(order.index(after) + 1 if after else 0, change.rule_id)
        assert order == new
