import threading

import pytest
from playwright.sync_api import expect

from tests.assistant.support import Built, Talk, admission, operations
from tests.canvases import loan
from tests.console.browsing import assert_accessible, screenshot
from tests.console.drawing import drawn, expect_marked, expect_unmarked, press
from tests.model_server import Says
from tests.models.support import PNG

pytestmark = pytest.mark.slow

# Playwright cannot cut a reply that has begun.
BREAKABLE_STREAMS = """
const plainFetch = fetch;
window.fetch = async (request, options) => {
    const reply = await plainFetch(request, options);
    if (!request.url.endsWith("/messages")) return reply;
    const start = (stream) => { window.breakStream = () => stream.error(new TypeError("network error")); };
    return new Response(reply.body.pipeThrough(new TransformStream({ start })), reply);
};
"""


def say(page, text):
    page.get_by_label("Message", exact=True).fill(text)
    page.keyboard.press("Enter")


def test_a_question_highlights_its_edges_and_paths(page, api):
    api.create(loan())
    api.await_index()
    page.goto("ask")
    page.get_by_role("searchbox").fill("What comes after Debt ratio?")
    page.keyboard.press("Enter")
    expect_marked(page, "Highlighted", "Debt ratio to low")
    screenshot(page, "ask")
    assert_accessible(page)

    page.get_by_role("link", name="Open").click()
    expect(page.get_by_role("link", name="History")).to_be_visible()  # the page before has an Ask button too
    press(page, "Ask")
    page.get_by_label("Ask about this workflow").fill("How does data get from Debt ratio to decline?")
    page.keyboard.press("Enter")
    expect(page.get_by_role("list", name="Paths")).to_have_text("Debt ratio → low → decline")
    expect_marked(page, "Highlighted", "Debt ratio to low", "low to decline")
    expect_unmarked(page, "Highlighted", "low to approve")
    screenshot(page, "ask-panel")
    page.get_by_role("list", name="Results").get_by_role("button", name="low → decline").click()
    expect_unmarked(page, "Highlighted", "Debt ratio to low")


def test_a_question_that_is_not_understood_offers_the_nearest_plan(page, api):
    api.create(loan())
    api.await_index()
    page.goto("ask")
    page.get_by_role("searchbox").fill("Which workflows with more than 3 steps are profitable?")
    page.keyboard.press("Enter")
    expect(page.get_by_text("was not understood: “profitable”")).to_be_visible()
    press(page, "Workflows that have more than 3 nodes.")
    expect(page.get_by_role("list", name="Results")).to_contain_text("Loan")
    assert_accessible(page)


def test_the_assistant_edits_the_canvas_as_it_talks_and_can_be_undone_and_stopped(page, api, own_model):
    built, finish, never = Built(api, Age="number"), threading.Event(), threading.Event()
    edit = ("batch_edit_workflow", {"workflow_id": built.id, "operations": operations(admission())})
    own_model.will(Says(calls=[edit, ("no_such_tool", {})]), Says("It <b>admits</b> adults.", until=finish))
    page.goto(f".{built.path}")
    press(page, "Assistant")
    say(page, "Admit adults")
    log = page.get_by_role("log")
    expect(log).to_contain_text("It <b>admits</b> adults.")
    expect(drawn(page, "admit")).to_have_count(1)
    expect(log).to_contain_text("No such tool failed")
    finish.set()
    expect(log.get_by_role("button", name="Undo")).to_be_visible()
    screenshot(page, "chat")
    assert_accessible(page)
    press(log, "Undo these edits")
    expect(drawn(page, "admit")).to_have_count(0)

    own_model.will(Says("Let me think", until=never))
    say(page, "And children?")
    expect(log).to_contain_text("Let me think")
    press(page, "Stop")
    expect(log).to_contain_text("Stopped.")
    never.set()


def test_a_picture_becomes_a_draft_to_correct_and_accept(page, api, own_model):
    def analyze(_request):
        return Says(calls=[("analyze_workflow", {"file_id": api.ok("GET", "/files")["items"][0]["file_id"]})])

    own_model.will(
        analyze, admission(16) | {"doubts": ["Is the limit 16 or 18?"]}, "Here it is.", admission(18)
    )
    page.goto("assistant")
    with page.expect_file_chooser() as chooser:
        press(page, "Attach a picture")
    chooser.value.set_files({"name": "chart.png", "mimeType": "image/png", "buffer": PNG})
    press(page, "Send")
    press(page, "Review")
    review = page.get_by_role("dialog")
    expect(review).to_contain_text("Is the limit 16 or 18?")
    expect(drawn(page, "admit")).to_have_count(1)
    screenshot(page, "chat-draft")
    review.get_by_label("Correction").fill("It is 18.")
    press(review, "Revise")
    expect(review).to_contain_text("input.Age ≥ 18")
    assert api.ok("GET", "/workflows")["items"] == []
    press(review, "Save as a new workflow")
    link = page.get_by_role("link", name="Open in the editor")
    workflow = link.get_attribute("href").removeprefix("/console")
    assert api.run(workflow, {"Age": 17})["output"] == {"result": "refuse"}
    screenshot(page, "assistant")
    own_model.will("It is open.")
    say(page, "What is open?")
    expect(page.get_by_role("log")).to_contain_text("It is open.")
    assert workflow.split("/")[-1] in own_model.requests[-1].text


def test_the_editors_conversation_stays_with_its_workflow(page, api, own_model):
    built = Built(api)
    own_model.will("Hello.", Says(calls=[("create_workflow", {"name": "Other", "output_type": "string"})]))
    own_model.will("Made another.", "It is empty, and needs no repair.", "Still here.")
    talk = Talk(api, workflow_id=built.id)
    talk.turn()
    page.goto(f".{built.path}")
    press(page, "Assistant")
    log = page.get_by_role("log")
    expect(log).to_contain_text("Hello.")
    say(page, "Make another")
    expect(log.get_by_role("link", name="Open the new workflow")).to_be_visible()
    expect(page.get_by_label("Conversation", exact=True)).to_be_enabled()
    say(page, "And this one?")
    expect(log).to_contain_text("Still here.")
    assert (len(talk.turns()), api.ok("GET", talk.path)["workflow_id"]) == (3, built.id)


def test_a_turn_outlasts_its_stream_and_an_error_stays_in_its_conversation(page, own_model):
    finish = threading.Event()
    own_model.will(Says("Thinking", until=finish))
    page.add_init_script(BREAKABLE_STREAMS)
    page.goto("assistant")
    say(page, "Hello")
    log = page.get_by_role("log")
    expect(log).to_contain_text("Thinking")
    page.route("**/turns*", lambda route: route.abort())
    page.evaluate("breakStream()")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    expect(log).to_contain_text("Thinking")
    page.unroute("**/turns*")
    expect(page.get_by_role("alert")).to_have_count(0)
    expect(log).to_contain_text("Thinking")
    finish.set()
    expect(log).not_to_contain_text("Working")

    page.route("**/messages", lambda route: route.abort())
    say(page, "Again")
    expect(page.get_by_role("alert")).to_be_visible()
    press(page, "Start a new conversation")
    expect(page.get_by_role("alert")).to_have_count(0)


def test_with_no_model_the_assistant_leads_to_the_models_page_and_its_tools_still_work(page, api):
    page.goto("assistant")
    expect(page.get_by_role("link", name="Add a model")).to_have_attribute("href", "/console/admin/models")
    screenshot(page, "assistant-no-model")
    press(page, "Tools")
    page.get_by_label("Find a tool").fill("create workflow")
    screenshot(page, "tools")
    page.get_by_role("button", name="create_workflow").first.click()
    press(page, "Call the tool")
    expect(page.get_by_role("alert").first).to_be_visible()
    page.get_by_label("Name", exact=True).fill("By hand")
    page.get_by_label("Output type").select_option("string")
    press(page, "Call the tool")
    expect(page.get_by_role("heading", name="By hand")).to_be_visible()
    screenshot(page, "tool")
    (made,) = api.ok("GET", "/workflows")["items"]
    expect(page.get_by_role("group", name="Reply")).to_contain_text(made["workflow_id"])
