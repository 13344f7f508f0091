import threading

import pytest
from playwright.sync_api import expect

from tests.assistant.support import holder_of
from tests.canvases import (
    START,
    call,
    canvas,
    chain,
    each_of,
    end,
    fields,
    inside,
    loan,
    node,
    on,
    path,
    post,
    value,
)
from tests.console.browsing import PHONE, assert_accessible, screenshot
from tests.console.drawing import expect_marked, press
from tests.console.keyboard import Keyboard
from tests.model_server import Says

pytestmark = pytest.mark.slow


def status(page):
    return page.get_by_role("status", name="Status")


def test_a_form_starts_a_run_whose_path_and_nested_steps_are_shown(page, api):
    api.ok("PUT", "/workflows/loan", loan())
    judge = call("judge", "loan", income=value(100), debt=path("context.item")) | {"label": "Judge"}
    nodes = [START, node("read", "document_extractor", inputs={"file": path("input.terms")})]
    nodes += [each_of("each", path("input.debts")), *inside("each", judge), end(text=path("nodes.read.text"))]
    debts = {"type": "array", "items": {"type": "number"}, "minItems": 1}
    contract = fields(terms="object", debts=debts)
    workflow = api.create(
        {"name": "Offers"} | canvas(nodes, chain("start", "read", "each", "done"), input=contract)
    )

    page.goto(f".{workflow}/runs")
    press(page, "Start the first run")
    form = page.get_by_role("dialog")
    terms = {"name": "terms.txt", "mimeType": "text/plain", "buffer": b"<b>No fees</b>"}
    form.get_by_label("Terms", exact=True).set_input_files(terms)
    expect(form).to_contain_text("terms.txt")
    press(form, "Start the run")
    expect(form.get_by_role("group", name="Debts")).to_contain_text("is required")
    for number, debt in enumerate(("10", "90"), 1):
        press(form, "Add to Debts")
        form.get_by_label(f"Debts {number}", exact=True).fill(debt)
    expect(form).not_to_contain_text("is required")
    screenshot(page, "run-form")
    press(form, "Start the run")

    expect(status(page)).to_have_text("Succeeded")
    expect(page.get_by_role("group", name="Output", exact=True)).to_contain_text("<b>No fees</b>")
    expect_marked(page, "Done", "read", "start to read", "Judge")
    screenshot(page, "run")
    second = page.get_by_role("list", name="Round 2").get_by_role("list", name="Steps of Judge")
    second.get_by_role("button", name="Debt ratio").click()
    expect(second.get_by_role("group", name="Outputs")).to_contain_text("0.9")
    expect_marked(page, "Done", "low to decline")
    expect_marked(page, "Skipped", "approve")
    screenshot(page, "run-nested")
    assert_accessible(page)

    page.get_by_role("link", name="Offers").click()
    expect(page.get_by_role("table", name="Runs")).to_contain_text("Succeeded")
    screenshot(page, "runs")
    page.get_by_label("Status").select_option("failed")
    expect(page.get_by_text("No run matches")).to_be_visible()


def test_objects_with_no_schema_are_entered_without_json_in_a_run_and_in_its_approval(page, api):
    review = node("review", "pause", config={"form": fields(terms="object")})
    nodes = [START, review, end(who=path("input.who"), terms=path("nodes.review.terms")), end("refused")]
    edges = chain("start", "review") + on("review", approved="done", rejected="refused")
    workflow = api.create(canvas(nodes, edges, input=fields(who="object")))
    page.goto(f".{workflow}/runs")
    keyboard = Keyboard(page)
    keyboard.press("Start the first run")
    for group, action, name, text in (
        ("Who", "Start the run", "name", "Ada"),
        ("Terms", "Approve", "by", "{"),
    ):
        keyboard.press(action)
        expect(page.get_by_role("group", name=group).first).to_contain_text("is required")
        keyboard.press("Add field")
        page.keyboard.type(name)
        keyboard.type_in(name, text)
        screenshot(page, f"free-form-{name}")
        keyboard.press(action)
    expect(status(page)).to_have_text("Succeeded")
    (run,) = api.ok("GET", f"{workflow}/runs")["items"]
    assert run["output"] == {"who": {"name": "Ada"}, "terms": {"by": "{"}}


def test_a_run_is_stepped_resumed_paused_cancelled_and_retried(page, api, outside):
    gate = outside.hold("/second")
    calls = [post(name, f"{outside.url}/{name}") for name in ("first", "second")]
    workflow = api.create(canvas([START, *calls, end()]))
    run = api.run(workflow, step=True)

    page.goto(f"runs/{run['id']}")
    expect(status(page)).to_have_text("Paused")
    press(page, "Step")
    expect_marked(page, "Done", "start")
    assert outside.count("/first") == [0]
    press(page, "Resume")
    expect_marked(page, "Running", "second")
    expect_marked(page, "Done", "first")
    screenshot(page, "run-live")
    press(page, "Pause")
    expect(status(page)).to_have_text("Paused")
    press(page, "Cancel")
    press(page, "Cancel the run")
    expect(status(page)).to_have_text("Cancelled")
    gate.set()
    press(page, "Retry")
    expect(status(page)).to_have_text("Succeeded")
    assert outside.count("/first") == [1]

    press(page, "Keep as a case")
    press(page, "Save the case")
    expect(page.get_by_role("dialog")).to_have_count(0)
    (case,) = api.ok("GET", f"{workflow}/checks")["cases"]
    assert case["stand_ins"]["first"]["outputs"]["body"]["path"] == "/first"
    assert api.ok("POST", f"{workflow}/check")["passed"]


def test_a_run_that_cannot_be_repeated_becomes_a_case_only_if_you_insist(page, api):
    workflow = api.create(canvas([START, end(ticket=path("context.run_id"))]))
    page.goto(f"runs/{api.run(workflow)['id']}")
    press(page, "Keep as a case")
    press(page, "Save the case")
    expect(page.get_by_role("alert")).to_contain_text("would block publishing. ticket is")
    screenshot(page, "run-case")
    assert api.ok("GET", f"{workflow}/checks")["cases"] == []
    press(page, "Save it anyway")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert len(api.ok("GET", f"{workflow}/checks")["cases"]) == 1


def test_a_models_text_is_shown_as_it_streams(page, api, own_model):
    text, finish = "🎉🎉 <i>Streamed</i> text", threading.Event()
    own_model.will(Says(text, until=finish))
    write = node("write", "llm", inputs={"prompt": value("Hi")})
    reply = node("reply", "answer", inputs={"text": path("nodes.write.response")})
    run = api.run(api.create(canvas([START, write, reply])), wait=False)

    page.goto(f"runs/{run['id']}")
    expect(page.get_by_role("region", name="Answer")).to_contain_text(text)
    expect(status(page)).to_have_text("Running")
    screenshot(page, "run-streaming")
    finish.set()
    expect(status(page)).to_have_text("Succeeded")
    expect(page.get_by_role("region", name="Answer")).to_have_text(f"Answer{text}")


def test_a_run_offers_its_starter_no_approval(visitors, installation, api):
    ada = installation.new_user(api, "ada", "editor")
    run = ada.run(ada.create(canvas([node("review", "pause")])))
    page = visitors.open(ada.key)
    page.goto("inbox")
    press(page, "For anyone")
    card = page.get_by_role("article", name=run["waiting"][0]["prompt"])
    expect(card).to_contain_text("You started this run")
    expect(card.get_by_role("button")).to_have_count(0)


def test_the_inbox_offers_each_approval_to_those_who_may_answer_it(visitors, installation, api):
    def asking(prompt, **config):
        review = node(
            "review", "pause", config=config, inputs={"prompt": value(prompt)}, timeout_seconds=86400
        )
        nodes = [START, review, end(limit=path("nodes.review.limit")), end("refused")]
        edges = chain("start", "review") + on("review", approved="done", rejected="refused")
        return api.run(api.create({"name": "Lending"} | canvas(nodes, edges)))

    form = fields(limit="number")
    granted, refused = asking("Lend to Ada?", form=form), asking("Lend to Bo?", form=form)
    asking("Lend to Cy?", form=form, approvers=["director"])
    page = visitors.open(holder_of(installation, api, "runner").key, **PHONE)
    page.goto("inbox")
    expect(page.get_by_role("article")).to_have_count(2)
    expect(page.get_by_role("link", name="Inbox 2 waiting")).to_be_visible()
    card = page.get_by_role("article", name="Lend to Ada?")
    press(card, "Approve")
    expect(card.get_by_role("alert")).to_contain_text("is required")
    card.get_by_label("Limit").fill("5000")
    screenshot(page, "inbox")
    assert_accessible(page)
    press(card, "Approve")
    assert api.await_run(granted)["output"] == {"limit": 5000}

    press(page, "For anyone")
    directors = page.get_by_role("article", name="Lend to Cy?")
    expect(directors).to_contain_text("For director")
    expect(directors.get_by_role("button")).to_have_count(0)
    page.get_by_role("article", name="Lend to Bo?").get_by_role("link").click()
    expect_marked(page, "Waiting", "review")
    screenshot(page, "run-waiting")
    press(page, "Reject")
    expect(status(page)).to_have_text("Succeeded")
    assert api.await_run(refused)["path"][-1] == "refused"
