"""One intent is one action, however the button is pressed and whatever becomes of the reply."""

import pytest
from playwright.sync_api import expect

from tests.canvases import START, canvas, end
from tests.console.drawing import press

pytestmark = pytest.mark.slow


def start_button(page, workflow):
    page.goto(f".{workflow}/runs")
    press(page, "Start the first run")
    return page.get_by_role("dialog").get_by_role("button", name="Start the run")


def runs_after(page, api, workflow):
    page.wait_for_url("**/runs/*")
    expect(page.get_by_text("Succeeded").first).to_be_visible()
    return len(api.ok("GET", f"{workflow}/runs")["items"])


@pytest.mark.parametrize(
    "twice",
    [
        lambda button: button.dblclick(),
        lambda button: button.evaluate("button => { button.click(); button.click() }"),
    ],
    ids=["double click", "before the page is redrawn"],
)
def test_pressing_twice_starts_one_run(page, api, twice):
    workflow = api.create(canvas([START, end()]))
    button = start_button(page, workflow)
    sent = []
    page.on("request", lambda request: request.method == "POST" and sent.append(request.url))
    twice(button)
    assert runs_after(page, api, workflow) == 1
    assert sum(url.endswith("/runs") for url in sent) == 1


def test_trying_again_after_a_lost_reply_starts_no_second_run(page, api):
    workflow = api.create(canvas([START, end()]))
    button = start_button(page, workflow)
    page.route(f"**{workflow}/runs", lambda route: (route.fetch(), route.abort()), times=1)
    button.click()
    expect(page.get_by_text("Edgewise cannot be reached")).to_be_visible()
    button.click()
    assert runs_after(page, api, workflow) == 1


def test_a_second_click_or_a_held_key_does_not_press_what_has_just_appeared(page, api):
    workflow = api.create(canvas([START, end()]))
    button = start_button(page, workflow)
    button.hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.get_by_role("dialog").focus()
    page.keyboard.down("Enter")
    button.focus()
    page.keyboard.down("Enter")
    page.keyboard.up("Enter")
    press(page.get_by_role("dialog"), "Cancel")
    expect(page.get_by_role("button", name="Start the first run")).to_be_visible()
    assert api.ok("GET", f"{workflow}/runs")["items"] == []
