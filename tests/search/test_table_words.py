from edgewise_graphrag.index.describing import describe
from tests.core.support import flow
from tests.core.tables import grid, table_canvas


def text_of(config):
    return describe(flow(table_canvas(config)).nodes["price"]).text


def test_a_table_is_indexed_by_its_columns_notes_and_rules():
    config = grid({"a": (">= 700", '"Scotland"', '"approve"')}, ["score", "region"], ["verdict"])
    config["rules"][0]["note"] = "Prime borrowers"
    text = text_of(config)
    assert "Decides verdict from Score, Region by 1 rule. Prime borrowers." in text
    assert "If Score is at least 700 and Region is Scotland" in text


def test_cells_beside_a_credential_are_not_indexed():
    assert "swordfish" not in text_of(grid({"a": ('"Scotland"', '"swordfish"')}, ["region"], ["password"]))
    assert "swordfish" not in text_of(grid({"a": ('"password"', '"swordfish"')}, ["region"], ["value"]))


def test_a_rule_far_down_a_table_is_found(api):
    rules = {f"r{at}": (f'"Area {at}"', "0.05") for at in range(300)} | {"last": ('"Orkney"', "0.0725")}
    api.ok("POST", "/workflows", table_canvas(grid(rules, ["region"])))
    api.await_index()
    for question in ("rate for Orkney", "which rules mention Orkney", "0.0725"):
        answer = api.ok("POST", "/query", {"query": question, "search_type": "entities", "answer": True})
        (table,) = (each for each in answer["results"] if each["id"] == "price")
        assert table["rules"] == [{"id": "last", "text": 'If Region is "Orkney", rate is 0.0725.'}]
        assert "Rule last" in answer["answer"]["text"]
