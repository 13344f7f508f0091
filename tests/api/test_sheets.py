"""A spreadsheet runs, changes the table that it came from, and goes out again."""

import json

import pytest

from tests.formats.test_sheets import CLEAN, workbook


def imported(api, content, **params):
    response = api.post("/imports", params=params, content=content)
    assert response.is_success, response.text
    return response.json()


def output(api, workflow_id, **inputs):
    run = api.ok("POST", f"/workflows/{workflow_id}/runs", {"inputs": inputs})
    return run["output"] or run["error"]["code"]


def test_a_sheet_runs(api):
    rows = [
        ["Debt / income", "Zip", "Member?", "Applied on", "Reason", "Fee"],
        ["> 40%", "", "", "", "Too much debt", "$10"],
        ["", "01234, 01235", "no", "from 1 Mar 2026", "Outside our area", "$2.50"],
    ]
    done = imported(api, workbook(rows), outputs="Reason,Fee", hit_policy="collect")
    assert (done["format"], done["diagnostics"], done["losses"]) == ("xlsx", [], [])
    inputs = {"Debt / income": 0.41, "Zip": "01235", "Member?": False, "Applied on": "2026-03-01"}
    assert output(api, done["id"], **inputs) == {
        "Reason": ["Too much debt", "Outside our area"],
        "Fee": [10, 2.5],
    }
    assert output(api, done["id"], **inputs | {"Applied on": "2026-02-28"})["Fee"] == [10]


def test_times_and_missing_values_can_be_given(api):
    sheet = b"At,Since,Score,Tier\nbefore 17:30,> 2026-03-25 09:00,null,new\n,,>= 0,known\n"
    inputs = {"At": "09:00:00", "Since": "2026-03-25T10:00:00"}
    assert output(api, imported(api, sheet, hit_policy="first")["id"], **inputs) == {"Tier": "new"}


def test_a_refusal_names_the_cell_and_stores_nothing(api):
    refusal = api.refused(422, "ambiguous_cell", "POST", "/imports", b'Amount,Rate\n">= 1,000",0.05\n')
    assert refusal["cell"] == "A2"
    assert api.ok("GET", "/workflows")["items"] == []


@pytest.mark.parametrize("file_format", ["csv", "xlsx"])
def test_a_sheet_changes_only_its_table(api, file_format):
    first = imported(api, CLEAN.encode(), default_name="Rates", hit_policy="first")
    workflow, canvas = f"/workflows/{first['id']}", first["canvas"]
    canvas["contract"]["input"]["properties"]["Score"] = {"type": "integer", "minimum": 300}
    canvas["nodes"][1]["label"] = "Price"
    api.ok("PUT", workflow, canvas)

    exported = api.get(f"{workflow}/export", params={"format": file_format}).content
    assert not imported(api, exported, workflow_id=first["id"])["changed"]
    imported(api, CLEAN.replace("0.089", "0.091").encode(), workflow_id=first["id"])
    diff = api.ok("GET", f"{workflow}/diff")
    (node,) = diff["nodes"]["modified"]
    assert diff["contract"] == []
    assert "0.091" in json.dumps(node)
    assert "0.061" not in json.dumps(node)

    imported(api, b"Score,Term,Rate,Fee\n>= 700,<= 36,0.05,99\n", workflow_id=first["id"])
    assert output(api, first["id"], Score=700, Term=12) == {"Rate": 0.05, "Fee": 99}


def test_one_of_several_tables_is_named(api):
    first = imported(api, CLEAN.encode())
    workflow, canvas = f"/workflows/{first['id']}", first["canvas"]
    canvas["nodes"].append(canvas["nodes"][1] | {"id": "other"})
    api.ok("PUT", workflow, canvas)
    assert (
        "table, other" in api.refused(422, "unknown_table", "GET", f"{workflow}/export?format=csv")["detail"]
    )
    imported(api, b"Score,Region,Rate\n-,-,0.5\n", workflow_id=first["id"], node_id="other")
    assert api.get(f"{workflow}/export?format=csv&node_id=other").text.endswith("any,any,0.5,\r\n")
    assert "0.149" in api.get(f"{workflow}/export?format=csv&node_id=table").text
