import pytest


def column(side, *cells, **more):
    return {"name": "Value", "side": side, "cells": cells, **more}


def test_cells_are_read_as_those_of_a_sheet(api):
    columns = [
        column("inputs", "700+", "600-699", ""),
        column("inputs", "12", "North, South", holds_text=True),
        column("outputs", "1,5", "1.250", "Debt * 2"),
    ]
    assert api.ok("POST", "/imports/cells", {"columns": columns, "formulas": {"Debt": "input.debt"}}) == {
        "columns": [
            [">= 700", "[600..699]", "-"],
            ['"12"', '"North", "South"'],
            ["1.5", "1250", "input.debt * 2"],
        ]
    }


@pytest.mark.parametrize("text", ["1,000", "otherwise", "#N/A"])
def test_a_doubtful_cell_is_refused_by_name(api, text):
    reply = api.request("POST", "/imports/cells", json={"columns": [column("inputs", "", text)]})
    assert (reply.status_code, reply.json()["cell"]) == (422, "A2")
