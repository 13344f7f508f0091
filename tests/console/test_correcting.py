"""An answer leads to its node, its plan can be corrected, and the assistant's Markdown is safe."""

import re

import pytest
from playwright.sync_api import expect

from tests.canvases import loan
from tests.console.browsing import assert_accessible, screenshot
from tests.console.drawing import press
from tests.console.test_asking import say
from tests.core.tables import grid, table_canvas

pytestmark = pytest.mark.slow


def ask(page, question):
    page.goto("ask")
    page.get_by_role("searchbox").fill(question)
    page.keyboard.press("Enter")
    return page.get_by_role("list", name="Results")


def test_a_result_says_draft_or_live_and_opens_on_its_node(page, api):
    workflow = api.create(loan())
    expect(ask(page, "Which steps are decisions?")).to_contain_text("Draft")
    api.ok("POST", f"{workflow}/publish", {"version": 1})
    expect(ask(page, "Which steps are decisions?")).to_contain_text("Live")
    page.get_by_role("link", name="Open").click()
    expect(page).to_have_url(re.compile(r"\?node=low$"))
    expect(page.get_by_role("heading", name="low")).to_be_visible()

    api.ok("PUT", workflow, loan(0.5))
    ask(page, "Which steps of Loan were decisions in version 1?")
    page.get_by_role("link", name="Open version 1").click()
    expect(page.get_by_role("heading", name="low")).to_be_visible()


def test_a_condition_is_changed_turned_round_and_removed(page, api):
    api.create(loan())
    results = ask(page, "Which workflows have more than 30 steps and call a model?")
    expect(page.get_by_text("Nothing was found")).to_be_visible()
    press(page, "Change: have more than 30 nodes")
    page.get_by_label("Nodes", exact=True).fill("3")
    screenshot(page, "ask-conditions")
    assert_accessible(page)
    page.keyboard.press("Enter")
    expect(page.get_by_text("Read as: Workflows that have more than 3 nodes and")).to_be_visible()
    press(page, "Change: have nodes that call a language model")
    page.get_by_label("Does").select_option(label="decide")
    press(page, "Apply")
    expect(results).to_contain_text("Loan")
    press(page, "Ask the opposite")
    expect(page.get_by_text("Nothing was found")).to_be_visible()
    press(page, "Remove: have no nodes that decide")
    expect(results).to_contain_text("Loan")
    expect(page.get_by_role("list", name="Conditions").get_by_role("listitem")).to_have_count(1)


def test_another_value_is_tried_on_a_table(page, api):
    api.create(table_canvas(grid()))
    results = ask(page, "What happens if score is 720 and months is 24?")
    expect(results).to_contain_text("rate: 0.059")
    press(page, "Change: months is 24")
    page.get_by_label("months", exact=True).fill("48")
    page.keyboard.press("Enter")
    expect(results).to_contain_text("rate: 0.069")
    screenshot(page, "ask-table")


def test_a_reply_is_markdown_with_no_html_and_no_pictures(page, own_model):
    own_model.will(
        "## Steps\n\n- **Check** the `age`\n- Admit\n\n| Age | Result |\n|---|---|\n| 18 | admit |\n\n"
        "<b>raw</b> ![a chart](/console/chart.png) [script](javascript:void(0)) [runs](/console/runs)"
    )
    page.goto("assistant")
    say(page, "Explain")
    log = page.get_by_role("log")
    expect(log.locator("strong")).to_have_text("Check")
    expect(log.get_by_role("cell", name="admit")).to_be_visible()
    expect(log).to_contain_text("<b>raw</b> a chart script")
    expect(log.locator("img, b")).to_have_count(0)
    expect(log.get_by_role("link")).to_have_text(["runs"])
    screenshot(page, "chat-markdown")
    assert_accessible(page)
