import pytest
from playwright.sync_api import expect

from tests.api.test_numbers import ID, LONG, THIRD, create, send
from tests.canvases import START, canvas, end, fields, path, value
from tests.console.drawing import press
from tests.console.editing import Editor

pytestmark = pytest.mark.slow


def test_long_numbers_are_shown_typed_and_saved_with_every_digit(page, api):
    done = end(fee=value(LONG), kept=value([ID, THIRD]), amount=path("input.amount")) | {"label": "Done"}
    nodes = [START | {"position": {"x": THIRD, "y": 0}}, done | {"position": {"x": 300, "y": 0}}]
    workflow = create(api, canvas(nodes, input=fields(amount="number")) | {"numbers": "binary"})
    editor = Editor(page, api, workflow)
    expect(page.get_by_text("Binary numbers")).to_be_visible()
    editor.open("Done")
    fee = editor.inspector.get_by_role("spinbutton").first
    expect(fee).to_have_value(str(LONG))
    fee.fill(str(THIRD).removeprefix("0"))
    assert editor.save()["numbers"] == "binary"
    saved = send(api, "GET", workflow)["canvas"]["nodes"][1]["inputs"]
    assert (saved["fee"], saved["kept"]) == (value(THIRD), value([ID, THIRD]))

    page.goto(f".{workflow}/runs")
    press(page, "Start the first run")
    page.get_by_role("dialog").get_by_role("spinbutton").fill(str(LONG))
    press(page.get_by_role("dialog"), "Start the run")
    expect(page.get_by_text(f"amount: {LONG}").first).to_be_visible()
    expect(page.get_by_text(str(ID)).first).to_be_visible()
    assert send(api, "GET", f"{workflow}/runs")["items"][0]["inputs"] == {"amount": LONG}


@pytest.mark.parametrize("browser_lacks", ["", "delete JSON.rawJSON"])
def test_an_edit_leaves_the_numbers_beside_it_as_they_were_written(page, api, browser_lacks):
    kept = [20.0, 0.0, 1e16, 20, ID, {"x": 3.0}]
    done = end(fee=value(5.0), kept=value(kept)) | {"label": "Done"}
    workflow = create(api, canvas([START, done]))
    page.add_init_script(browser_lacks)
    editor = Editor(page, api, workflow)
    editor.open("Done")
    numbers = editor.inspector.get_by_role("spinbutton")
    expect(numbers.first).to_have_value("5.0")
    numbers.first.fill("7.0")
    saved = editor.save()["nodes"][done["id"]]["inputs"]
    assert repr((saved["fee"], saved["kept"])) == repr((value(7.0), value(kept)))
