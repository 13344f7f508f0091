"""Trying a version on real runs and on a data set."""

import re

import pytest
from playwright.sync_api import expect

from tests.canvases import loan
from tests.console.browsing import assert_accessible, screenshot
from tests.console.drawing import press
from tests.console.test_branches import submit
from tests.core.tables import grid, table_canvas

pytestmark = pytest.mark.slow


def figures(page, chart):
    return page.get_by_role("table", name=chart).locator("tbody :is(th, td)")


def test_a_shadow_is_compared_made_a_canary_stopped_and_promoted(page, api):
    workflow = api.create(loan())
    api.ok("POST", f"{workflow}/publish", {"version": 1})
    api.ok("PUT", workflow, loan(0.3))
    page.goto(f".{workflow}/rollout")
    press(page, "Try version 2 as a shadow")
    submit(page, "Start the shadow")
    for debt in (10, 20, 35, 60):
        api.run(workflow, {"income": 100, "debt": debt}, reference=f"debt-{debt}")
    compared = page.get_by_role("region", name="Run by run")
    expect(compared).to_contain_text("1 of 4 runs ended differently")
    compared.get_by_text("The runs that differ").click()
    expect(compared.get_by_role("link")).to_have_text("debt-35")
    expect(figures(page, "Outcomes of each")).to_have_text(
        ["ok", *["4 (100%)"] * 2, "Failed", *["0 (0%)"] * 2]
    )
    screenshot(page, "rollout")
    assert_accessible(page)

    press(page, "Make it a canary")
    page.get_by_label("Percent of the runs").fill("25")
    submit(page, "Set the share")
    expect(page.get_by_role("heading", name="Version 2 is a canary for 25% of the runs")).to_be_visible()
    press(page, "Stop")
    submit(page, "Stop the trial")
    assert "rollout" not in api.ok("GET", workflow)

    press(page, "Try version 2 as a canary")
    page.get_by_label("% of the runs").fill("7")
    screenshot(page, "rollout-start")
    submit(page, "Start the canary")
    assert api.ok("GET", workflow)["rollout"]["share"] == 0.07
    press(page, "Promote")
    submit(page, "Promote")
    ends = page.get_by_role("table", name="All rollouts").locator("td:last-child")
    expect(ends).to_have_text(["Promoted", "Stopped", "Given another share"])
    assert api.ok("GET", workflow)["published_version"] == 2


def test_a_data_set_is_charted_with_every_figure_in_text(page, api):
    table = grid()
    workflow = api.create(table_canvas(table))
    api.ok("POST", f"{workflow}/publish", {"version": 1})
    first, *rest = table["rules"]
    api.ok("PUT", workflow, table_canvas(table | {"rules": [first | {"then": ["0.1"]}, *rest]}))
    rows = "Points;months;region\n710;6;north\n720;6;north\n650;6;north\n650;6;south\n"

    page.goto(f".{workflow}/data-sets")
    press(page, "Try a data set")
    page.get_by_label("File").set_input_files(
        {"name": "a.csv", "mimeType": "text/csv", "buffer": rows.encode()}
    )
    page.get_by_label("Break down by").fill("county")
    page.get_by_text("Columns that are not named").click()
    page.get_by_label("Column for score").fill("Points")
    press(page, "Start the backtest")
    expect(page.get_by_role("alert")).to_contain_text("county")
    screenshot(page, "data-set-form")
    page.get_by_label("Break down by").fill("region")
    submit(page, "Start the backtest")

    expect(page.get_by_role("region", name="What moved")).to_contain_text("2 of 4 rows would end differently")
    expect(figures(page, "by region")).to_have_text(["north", "66.7%", "2 of 3", "south", "0%", "0 of 1"])
    expect(figures(page, "Sums of the outputs")).to_have_text(["rate", "0.296", "0.378", "+27.7%"])
    screenshot(page, "data-set")
    assert_accessible(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download every row").click()
    assert len(download.value.path().read_text().splitlines()) == 5

    page.get_by_role("button", name=re.compile("^Delete Version 2")).click()
    submit(page, "Delete")
    assert api.ok("GET", f"{workflow}/backtests")["items"] == []


def test_the_moves_of_an_output_are_counted_past_the_first_page(page, api):
    workflow = api.create(loan())
    api.ok("PUT", workflow, loan(0.3))
    rows = [{"income": 100, "debt": 35}] * 1100 + [{"income": 100, "debt": 5}]
    backtest = api.ok("POST", f"{workflow}/backtests", {"compare_to": 1, "inputs": rows})
    page.goto(f".{workflow}/data-sets?backtest={backtest['id']}")
    expect(figures(page, "Outputs that moved")).to_have_text(["result: approve → decline", "1,100"])
