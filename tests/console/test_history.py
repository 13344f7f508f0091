import pytest
from playwright.sync_api import expect

from tests.assistant.support import holder_of
from tests.canvases import call, canvas, chain, end, loan, node, on
from tests.console.browsing import assert_accessible, screenshot
from tests.console.drawing import drawn, expect_marked, press

pytestmark = pytest.mark.slow

MARKUP = "<img src=x> Tell the applicant"


def with_a_notice(limit):
    """The loan, with a step on the way to a refusal."""
    canvas = loan(limit)
    canvas["nodes"].append(node("tell", label=MARKUP))
    canvas["edges"] = [*canvas["edges"][:-1], *on("low", no="tell"), *chain("tell", "decline")]
    return canvas


def test_the_timeline_shows_each_version_its_diff_and_an_edges_history_and_restores(page, api):
    workflow = api.create(loan())
    api.ok("POST", f"{workflow}/publish", {"version": 1, "reason": "Agreed by the committee"})
    saved = api.ok("PUT", workflow, with_a_notice(0.3) | {"change_reason": "A stricter limit"})
    edge = next(each["id"] for each in saved["canvas"]["edges"] if each["target"] == "low")
    relabel = {"op": "update_edge", "id": edge, "set": {"relation_label": "The ratio is judged"}}
    api.ok("POST", f"{workflow}/edits", {"operations": [relabel]})

    page.goto(f".{workflow}/history?version=2")
    expect_marked(page, "Added", MARKUP, f"low to {MARKUP}")
    expect_marked(page, "Changed", "low")
    expect_marked(page, "Removed", "low to decline")
    changes = page.get_by_role("list", name="Changes")
    expect(changes.locator("del").first).to_contain_text("nodes.ratio.result < 0.4")
    expect(changes.locator("ins").first).to_contain_text("nodes.ratio.result < 0.3")
    screenshot(page, "history")
    assert_accessible(page)

    timeline = page.get_by_role("navigation", name="Versions")
    timeline.get_by_role("button", name="Version 3").click()
    press(changes, "Changed Debt ratio → low")
    entries = page.get_by_role("region", name="History of this edge").get_by_role("listitem")
    expect(entries.first).to_contain_text("The ratio is judged")
    expect(entries.last).to_contain_text("Added in version 1")
    screenshot(page, "history-edge")

    timeline.get_by_role("button", name="Version 1 Published").click()
    expect(drawn(page, MARKUP)).to_have_count(0)
    press(page, "Restore")
    expect(page.get_by_role("dialog")).to_contain_text(f"Removed {MARKUP}")
    screenshot(page, "history-restore")
    api.ok("PUT", workflow, {"name": "A colleague's"})
    press(page.get_by_role("dialog"), "Restore")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("saved a new version meanwhile")
    press(page.get_by_role("dialog"), "Restore")
    expect(timeline.get_by_role("button", name="Version 5")).to_contain_text("Restored version 1")
    assert api.ok("GET", f"{workflow}/diff?from_version=1&to_version=5")["nodes"]["added"] == []


@pytest.fixture
def stricter(api):
    """A loan whose second version refuses one of the four who applied under the first."""
    workflow = api.create(loan())
    api.ok("POST", f"{workflow}/publish", {"version": 1})
    for debt in (10, 20, 35, 60):
        api.run(workflow, {"income": 100, "debt": debt}, reference=f"debt-{debt}")
    api.ok("PUT", workflow, loan(0.3))
    return workflow


def test_publishing_shows_the_backtest_and_the_proofs_and_waits_for_the_checks(page, api, stricter):
    page.goto(f".{stricter}/history")
    press(page, "Publish")
    review = page.get_by_role("dialog", name="Publish version 2")
    backtest, proofs, gate = (
        review.get_by_role("region", name=n) for n in ("Backtest", "Proofs", "Rules and")
    )
    expect(backtest).to_contain_text("1 of 4 runs would have ended differently")
    backtest.get_by_text("The runs that differ").click()
    expect(backtest.get_by_role("link")).to_have_text("debt-35")
    expect(backtest.locator("ins")).to_contain_text("decline")
    expect(proofs).to_contain_text("Debt ratio can fail")
    press(proofs, "Try on both")
    expect(proofs.get_by_role("list", name="Output")).to_have_text(['result "approve"', 'result "decline"'])

    press(gate, "Add a rule")
    form = page.get_by_role("dialog", name="Add a rule")
    form.get_by_label("Name").fill("Only low ratios")
    form.get_by_label("This node").select_option("approve")
    form.get_by_label("Runs only after").select_option("low")
    expect(form.get_by_label("Ends with the outcome")).to_have_value("yes")
    press(form, "Save the rule")
    expect(gate).to_contain_text("Only low ratios holds")

    press(gate, "Add a rule")
    form.get_by_label("Name").fill("Never refuses")
    press(form, "Always true of the result")
    form.get_by_role("button", name="Left side: Choose").click()
    page.get_by_role("combobox", name="Search variables").fill("output.result")
    page.get_by_role("option", name="output.result").click()
    form.get_by_role("textbox", name="Right side").fill("approve")
    screenshot(page, "publish-rule")
    press(form, "Save the rule")
    expect(gate).to_contain_text("Never refuses is broken")

    press(gate, "Add a case")
    form = page.get_by_role("dialog", name="Add a case")
    for label, text in {"Name": "A third", "Income": "3", "Debt": "1", "Result": "approve"}.items():
        form.get_by_label(label, exact=True).last.fill(text)
    screenshot(page, "publish-case")
    press(form, "Save the case")
    expect(gate).to_contain_text("A third fails")
    expect(review.get_by_role("button", name="Publish version 2")).to_be_disabled()
    screenshot(page, "publish-blocked")
    assert_accessible(page)

    press(gate, "Remove Never refuses")
    press(page, "Remove")
    press(gate, "Edit A third")
    page.get_by_role("dialog", name="Edit the case").get_by_role("textbox", name="Result").fill("decline")
    press(page, "Save the case")
    expect(review).to_contain_text("1 of 1 rule proved. 1 of 1 case passed.")
    review.get_by_label("Reason").fill("Fewer defaults")
    screenshot(page, "publish")
    press(review, "Publish version 2")
    expect(page.get_by_role("button", name="Version 2 Published")).to_be_visible()
    published = {
        each["version"]: each["reason"] for each in api.ok("GET", f"{stricter}/publications")["items"]
    }
    assert published == {1: None, 2: "Fewer defaults"}


def test_a_viewer_sees_the_proofs_and_is_offered_no_change(visitors, installation, api):
    workflow = api.create(loan())
    api.ok("PUT", workflow, loan(0.3))
    page = visitors.open(holder_of(installation, api, "viewer").key)
    page.goto(f".{workflow}/history?version=1")
    press(page, "Checks")
    expect(page.get_by_role("region", name="Proofs")).to_contain_text("Every node can be reached")
    for offer in ("Restore", "Publish version 1", "Add a rule", "Try it"):
        expect(page.get_by_role("button", name=offer)).to_have_count(0)


def test_publishing_asks_before_it_drops_a_fix_and_notices_a_colleagues_publication(page, api):
    workflow = api.create(loan())
    api.ok("PUT", f"{workflow}/checks", {"cases": [{"name": "Runs", "inputs": {"income": 2, "debt": 1}}]})
    for limit in (0.3, 0.2):
        api.ok("PUT", workflow, loan(limit))
    api.ok("POST", f"{workflow}/publish", {"version": 2})
    page.goto(f".{workflow}/history?version=1")
    press(page, "Publish")
    review = page.get_by_role("dialog", name="Publish version 1")
    expect(review).to_contain_text("It lacks changes that are live in version 2")
    expect(review.get_by_role("button", name="Publish version 1")).to_be_disabled()
    review.get_by_text("Who changed them").click()
    expect(review.get_by_role("list", name="Changes to the checks")).to_contain_text("key:admin added “Runs”")
    screenshot(page, "publish-behind")

    review.get_by_label("Drop the live changes").check()
    api.ok("POST", f"{workflow}/publish", {"version": 3})
    press(review, "Publish version 1")
    expect(review).to_contain_text("It lacks changes that are live in version 3")
    review.get_by_label("Drop the live changes").check()
    press(review, "Publish version 1")
    expect(page.get_by_role("button", name="Version 1 Published")).to_be_visible()


def test_archiving_what_others_call_asks_first(page, api):
    api.ok("PUT", "/workflows/child", canvas([end()]))
    api.ok("PUT", "/workflows/parent", canvas([call("ask", "child")]))
    page.goto("./workflows/child/history")
    press(page, "Actions for child")
    page.get_by_role("menuitem", name="Archive").click()
    expect(page.get_by_role("dialog")).to_contain_text("It is called by parent.")
    press(page, "Archive anyway")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert api.ok("GET", "/workflows/child")["archived_at"]
