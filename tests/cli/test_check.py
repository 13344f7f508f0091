import json

from tests.canvases import loan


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
