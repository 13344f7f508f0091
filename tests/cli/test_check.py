import json

import pytest

from tests.canvases import loan

pytestmark = pytest.mark.slow


def test_check_shows_what_an_edit_would_do_and_fails_for_ci(edgewise, api):
    api.ok("PUT", "/workflows/loan", loan())
    api.ok("POST", "/workflows/loan/publish", {"version": 1})
    api.run("/workflows/loan", {"income": 100, "debt": 35}, reference="application-7")
    api.ok("PUT", "/workflows/loan", loan(limit=0.3))
    case = {"name": "Near", "inputs": {"income": 100, "debt": 35}, "expect": {"reaches": ["approve"]}}
    edgewise("checks", "loan", "--set", "-", stdin=json.dumps({"cases": [case]}))
    shown = edgewise("check", "loan", code=1).stdout
    for expected in (
        "approve did not run",
        "divides by zero",
        "published: different",
        "application-7 changed at low",
    ):
        assert expected in shown
    assert "+ case 'Near'" in edgewise("checks", "loan", "--history").stdout


def test_publish_shows_the_fix_that_it_would_drop(edgewise, api):
    for limit in (0.4, 0.3):
        api.ok("PUT", "/workflows/loan", loan(limit))
    edgewise("publish", "loan", "2", "--replaces", "0")
    assert "/right/value: 0.3" in edgewise("publish", "loan", "1", code=1).stdout
    assert "publication 2" in edgewise("publish", "loan", "1", "--force").stdout


def test_a_data_set_is_backtested_and_deleted(edgewise, api, tmp_path):
    for limit in (0.4, 0.3):
        api.ok("PUT", "/workflows/loan", loan(limit))
    (file := tmp_path / "in.csv").write_text("pay,debt,region\n100,35,north\n100,10,south\n")
    options = "--compare-to", 1, "--column", "pay=income", "--by", "region", "--out", tmp_path / "out.csv"
    shown = edgewise("backtest", "loan", file, *options).stdout
    assert "Of 2 rows, 1 would change" in shown
    assert "north" in shown
    assert "100,35,north,2,changed,low" in (tmp_path / "out.csv").read_text()
    (listed,) = json.loads(edgewise("backtests", "list", "loan", "--json").stdout)
    edgewise("backtests", "delete", listed["id"])
    edgewise("backtests", "show", listed["id"], code=1)
