import pytest
from playwright.sync_api import expect

from tests.assistant.support import holder_of
from tests.canvases import START, canvas, fields, node, path, state, value
from tests.console.browsing import assert_accessible, screenshot
from tests.privacy.test_explanations import choice

pytestmark = pytest.mark.slow


def test_a_runs_page_says_what_was_compared_and_written(page, visitors, installation, api):
    writes = {"state.score": path("input.credit_score"), "state.tries": value(1)}
    check = choice(prime='input.credit_score >= 720 or input.note = "a >= b"')
    contract = {
        "input": fields(credit_score={"type": "integer", "x-sensitive": True}, note="string"),
        "state": state(score={"type": "integer"}, tries={"type": "integer", "reducer": "add"}),
    }
    workflow = api.create(canvas([START, node("keep", writes=writes), check], **contract))
    run = api.run(workflow, {"credit_score": 700, "note": "none"})

    def expect_said(page, title, *lines):
        said = page.get_by_role("list", name=f"What {title} did").get_by_role("listitem")
        expect(said).to_have_text(list(lines))

    page.goto(f"runs/{run['id']}")
    expect_said(page, "check", "credit score 700 ≥ 720: no", 'note "none" = "a >= b": no')
    expect_said(page, "keep", "state.score was set to 700", "state.tries was increased by 1")
    page.get_by_role("list", name="Steps").get_by_role("button", name="check").click()
    expect(page.get_by_role("group", name="Compared values")).to_contain_text("700")
    screenshot(page, "run-explained")
    assert_accessible(page)

    viewer = visitors.open(holder_of(installation, api, "viewer").key)
    viewer.goto(f"runs/{run['id']}")
    expect_said(viewer, "check", "credit score [masked] ≥ 720", 'note "none" = "a >= b": no')
    expect_said(viewer, "keep", 'state.score was set to "[masked]"', "state.tries was increased by 1")
