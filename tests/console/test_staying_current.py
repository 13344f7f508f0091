"""What the console acts on is what is on the screen, whatever is slow, hidden or done by a colleague."""

import pytest
from playwright.sync_api import expect

from tests.assistant.support import holder_of
from tests.canvases import START, canvas, end, fields, loan, node, path, post, value
from tests.console.drawing import expect_marked, press
from tests.console.editing import Editor
from tests.model_server import Says

pytestmark = pytest.mark.slow

# Headless Chromium takes every tab to be visible.
SET_HIDDEN = """hidden => {
    Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
}"""


def is_stream(request):
    return "/events" in request.url


def relabel(api, workflow, node_id, label):
    operation = {"op": "update_node", "id": node_id, "set": {"label": label}}
    api.ok("POST", f"{workflow}/edits", {"operations": [operation]})


def test_run_and_publish_wait_for_the_last_edit(page, api):
    editor = Editor(page, api, api.create(loan()))
    editor.open("Debt ratio")
    held = []
    page.route("**/edits", lambda route: held.append(route))  # noqa: PLW0108 - Playwright marks its handlers

    def rename_and_press(name, button):
        editor.field("Name").fill(name)
        with page.expect_request("**/edits"):
            press(page, button)
        expect(editor.button(button)).to_have_attribute("aria-disabled", "true")
        expect(page.get_by_role("dialog")).to_have_count(0)
        held.pop().continue_()

    rename_and_press("Burden", "Publish")
    press(page.get_by_role("dialog", name="Publish version 2"), "Cancel")
    rename_and_press("Load", "Run")
    for label in ("Income", "Debt"):
        page.get_by_role("dialog").get_by_label(label, exact=True).fill("1")
    with page.expect_request("**/runs") as started:
        press(page, "Start the run")
    assert started.value.post_data_json["version"] == 3


def test_undo_does_not_reach_across_a_version_that_was_held_back(page, installation, api, own_model):
    page.route("**/events?*", lambda route: route.abort())
    editor = Editor(page, api, api.create(loan()))
    relabel(holder_of(installation, api, "editor"), editor.workflow, "ratio", "Theirs")
    edit = {"workflow_id": editor.workflow.split("/")[-1], "node_id": "low", "label": "Mine"}
    own_model.will(Says(calls=[("modify_node", edit)]), "Done.")
    press(page, "Assistant")
    page.get_by_label("Message", exact=True).fill("Rename it")
    press(page, "Send")
    expect(editor.node("Mine")).to_have_count(1)
    expect(editor.button("Undo")).to_be_disabled()


def test_hidden_tabs_hold_no_connection_and_catch_up(page, api, outside):
    gate = outside.hold("/slow")
    workflow = api.create(canvas([START, post("slow", f"{outside.url}/slow"), end()]))
    run = api.run(workflow, wait=False)

    with page.expect_request(is_stream):
        editor = Editor(page, api, workflow)
    with page.expect_event("requestfailed", is_stream):
        page.evaluate(SET_HIDDEN, True)
    relabel(api, workflow, "done", "Meanwhile")
    page.evaluate(SET_HIDDEN, False)
    expect(editor.node("Meanwhile")).to_have_count(1)

    page.goto(f"runs/{run['id']}")
    expect_marked(page, "Running", "slow")
    with page.expect_event("requestfailed", is_stream):
        page.evaluate(SET_HIDDEN, True)
    gate.set()
    api.await_run(run)
    with page.expect_request(is_stream) as resumed:
        page.evaluate(SET_HIDDEN, False)
    assert resumed.value.headers["last-event-id"]
    expect_marked(page, "Done", "slow", "done")


def test_a_refused_publication_shows_the_case_that_a_colleague_added(page, api):
    workflow = api.create(loan())
    mine = {"name": "Mine", "inputs": {"income": 10, "debt": 1}}
    api.ok("PUT", f"{workflow}/checks", {"cases": [mine]})
    page.goto(f".{workflow}/history")
    press(page, "Publish")
    review = page.get_by_role("dialog")
    expect(review).to_contain_text("Mine passes")
    theirs = mine | {"name": "Theirs", "expect": {"output": {"result": "decline"}}}
    api.ok("PUT", f"{workflow}/checks", {"cases": [theirs, mine]})
    press(review, "Publish version 1")
    expect(review).to_contain_text("Theirs fails")
    expect(review).to_contain_text("Mine passes")


def test_the_run_form_remembers_inputs_and_follows_a_new_contract(page, api):
    workflow = api.create(canvas([START, end()], input=fields(name="string")))
    editor = Editor(page, api, workflow)
    press(page, "Run")
    form = page.get_by_role("dialog")
    form.get_by_label("Name", exact=True).fill("Ada")
    press(form, "Start the run")
    expect(page.get_by_role("status", name="Status")).to_have_text("Succeeded")

    look = node("look", "llm", inputs={"prompt": value("Who?"), "images": path("input.photo")})
    contract = fields(name="string", months={"type": "integer", "default": 12}, photo="string")
    api.ok("PUT", workflow, canvas([START, look, end()], input=contract))
    page.go_back()
    expect(editor.node("look")).to_have_count(1)
    press(page, "Run")
    expect(form.get_by_label("Name", exact=True)).to_have_value("Ada")
    expect(form.get_by_label("Months", exact=True)).to_have_value("12")
    expect(form.get_by_label("Photo", exact=True)).to_have_attribute("type", "file")
    expect(form.get_by_label("Photo as text")).to_be_editable()
