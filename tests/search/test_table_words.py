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
