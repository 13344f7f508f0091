"""Nothing lands on what the person did not see."""

import pytest
from playwright.sync_api import expect

from tests.canvases import START, canvas, end, node, path, value
from tests.console.browsing import assert_accessible, screenshot
from tests.console.drawing import press

pytestmark = pytest.mark.slow


def asking(node_id, prompt):
    return node(node_id, "pause", inputs={"prompt": prompt})


def middle_of(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def waiting(api):
    return [wait["prompt"] for wait in api.ok("GET", "/waits")["items"]]


def test_no_card_of_the_inbox_takes_the_place_of_another(visitors, installation, api):
    workflow = api.create(canvas([START, asking("review", path("input.who")), end()]))
    runs = {who: api.run(workflow, {"who": who}) for who in ("Ada", "Bo", "Cy")}
    boss = installation.new_user(api, "boss", "runner")
    page = visitors.open(boss.key)
    page.goto("inbox")
    ada, bo, cy, di = (page.get_by_role("article", name=who) for who in (*runs, "Di"))
    expect(page.get_by_role("article")).to_have_count(3)
    places = [card.bounding_box() for card in (ada, bo, cy)]

    spot = middle_of(ada.get_by_role("button", name="Approve"))
    page.mouse.dblclick(*spot)
    expect(ada.get_by_role("status")).to_have_text("Approved")
    expect(ada.get_by_role("status")).to_be_focused()
    page.mouse.click(*spot)
    page.keyboard.press("Enter")

    bo.get_by_role("button", name="Approve").focus()
    answer = {"waiting_id": runs["Bo"]["waiting"][0]["id"], "outcome": "rejected"}
    boss.ok("POST", f"/runs/{runs['Bo']['id']}/answers", answer)
    api.run(workflow, {"who": "Di"})
    expect(bo.get_by_role("status")).to_have_text("It is no longer waiting.")
    expect(di).to_be_visible()
    page.keyboard.press("Enter")
    assert [card.bounding_box() for card in (ada, bo, cy)] == places
    assert waiting(api) == ["Cy", "Di"]
    screenshot(page, "inbox-answered")
    assert_accessible(page)
    press(page, "Clear the answered")
    expect(page.get_by_role("article")).to_have_count(2)


def test_a_runs_next_question_does_not_come_under_the_pointer(visitors, installation, api):
    nodes = [START, asking("first", value("Lend?")), asking("second", value("Pay out?")), end()]
    run = api.run(api.create(canvas(nodes)))
    page = visitors.open(installation.new_user(api, "boss", "runner").key)
    page.goto(f"runs/{run['id']}")
    spot = middle_of(page.get_by_role("button", name="Approve"))
    page.mouse.click(*spot)
    expect(page.get_by_role("article", name="Pay out?")).to_be_visible()
    assert not page.evaluate("([x, y]) => !!document.elementFromPoint(x, y).closest('button')", spot)
    assert waiting(api) == ["Pay out?"]


def test_a_new_run_waits_while_the_pointer_is_on_the_list(page, api):
    workflow = api.create(canvas([START, end()]))
    api.run(workflow, reference="early")
    page.goto(f".{workflow}/runs")
    links = page.get_by_role("table", name="Runs").get_by_role("link")
    links.hover()
    api.run(workflow, reference="late")
    expect(page.get_by_role("button", name="Show 1 new")).to_be_visible()
    expect(links).to_have_text(["early"])
    page.mouse.move(5, 5)
    expect(links).to_have_text(["late", "early"])
