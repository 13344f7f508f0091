"""What the editor tells an author: rules on cards, advice and lineage."""

import pytest
from playwright.sync_api import expect

from tests.canvases import START, canvas, end, fields, loan, node, path, post
from tests.console.browsing import assert_accessible, screenshot
from tests.console.drawing import expect_marked, expect_unmarked, press
from tests.console.editing import Editor, routes

pytestmark = pytest.mark.slow


def test_cards_say_their_rules_and_a_field_is_followed(page, api):
    editor = Editor(page, api, api.create(loan()))
    expect(editor.node("Debt ratio")).to_contain_text("debt ÷ income")
    expect(editor.node("low")).to_contain_text("Debt ratio < 0.4")

    press(page, "Follow a field")
    page.get_by_label("Field", exact=True).select_option("debt")
    expect_marked(page, "Highlighted", "Debt ratio", "low", "Debt ratio to low")
    expect_unmarked(page, "Highlighted", "start", "approve")
    screenshot(page, "editor-lineage")
    assert_accessible(page)
    press(page.get_by_role("region", name="Goes to"), "result Output")
    expect(page.get_by_role("region", name="Comes from")).to_contain_text("income")
    expect_marked(page, "Highlighted", "approve")
    press(page, "Follow a field")
    expect_unmarked(page, "Highlighted", "low")


def test_a_finding_of_the_review_is_dismissed_brought_back_and_repaired(page, api):
    fetch = post("fetch", "http://127.0.0.1:9/never-run") | {"config": {"method": "GET"}}
    editor = Editor(page, api, api.create(canvas([START, fetch, end(body=path("nodes.fetch.body"))])))
    press(page, "Checklist")
    advice = page.get_by_role("region", name="Advice")
    press(advice, "Dismiss")
    expect(advice.get_by_role("article")).to_have_count(0)
    press(advice, "Bring back 1 dismissed finding")
    expect(advice.get_by_role("article")).to_contain_text("retry")
    screenshot(page, "editor-review")
    assert_accessible(page)
    press(advice, "Repair")
    assert editor.saved("Repaired fetch")["nodes"]["fetch"]["retry"]["max_attempts"] == 3
    expect(advice).to_have_count(0)


def test_advice_and_moves_work_on_a_branch(page, api):
    workflow = api.create(canvas([START, post("send", "http://127.0.0.1:9/never-run"), end()]))
    api.ok("POST", f"{workflow}/branches", {"name": "try"})
    editor = Editor(page, api, f"{workflow}@try")
    editor.open("send")
    editor.node("send").press("Shift+ArrowDown")
    expect(page.get_by_text("Layout saved")).to_be_visible()
    assert "send" in api.ok("GET", f"{workflow}/layout?branch=try")["positions"]
    assert api.ok("GET", f"{workflow}/layout")["positions"] == {}
    page.get_by_role("button", name="Checklist").click()
    press(page, "Dismiss")
    expect(editor.button("Bring back 1 dismissed finding")).to_be_visible()


def test_the_next_node_and_its_input_are_taken_from_advice(page, api):
    editor = Editor(page, api, api.create(canvas([START], input=fields(question="string"))))
    editor.open("start")
    offer = page.get_by_role("region", name="Likely after start").get_by_role("button", name="Language model")
    expect(offer).to_contain_text("%")
    screenshot(page, "editor-next")
    assert_accessible(page)
    offer.click()
    assert routes(editor.saved("Added")) == {("start", None, "llm")}
    use = editor.inspector.get_by_role("region", name="Likely for Prompt").get_by_role(
        "button", name="Use question"
    )
    use.scroll_into_view_if_needed()
    screenshot(page, "editor-sources")
    use.click()
    assert "input.question" in str(editor.saved("Bound prompt")["nodes"]["llm"]["inputs"]["prompt"])


def test_a_suggestion_shows_its_reason_and_a_guess_is_not_green(page, api):
    nodes = [node(name, name) for name in ("clone-repo", "security-scan", "process", "template")]
    editor = Editor(page, api, api.create({"nodes": nodes}))
    press(page, "Suggest the missing edges")
    offers = api.ok("POST", f"{editor.workflow}/reason", {})["suggested_edges"]
    tones = {"perfect": "success", "good": "success", "possible": "warning", "poor": "neutral"}
    assert {"success", "neutral"} <= {tones[offer["band"]] for offer in offers}
    for at, offer in enumerate(offers):
        shown = page.get_by_role("article").nth(at)
        expect(shown).to_contain_text(offer["reason"])
        expect(shown).to_have_attribute("data-tone", tones[offer["band"]])
    screenshot(page, "editor-guesses")
    assert_accessible(page)


@pytest.mark.parametrize("motion", ["reduce", "no-preference"])
def test_a_dropped_node_is_not_covered_by_its_inspector(page, api, motion):
    page.emulate_media(reduced_motion=motion)
    editor = Editor(page, api, api.create(loan()))
    press(page, "Add node")
    editor.drop("Process", 1000, 600)
    editor.saved("Added Process")
    expect(editor.node("Process")).to_be_in_viewport(ratio=1)

    page.get_by_role("button", name="Checklist").click()  # which is wider than the palette
    expect(page.locator(".editor-checklist")).to_be_visible()
    expect(editor.node("Process")).to_be_in_viewport(ratio=1)
