"""What was there and what was live at a time, and who did what."""

import time
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from tests.canvases import loan
from tests.console.browsing import assert_accessible, screenshot

pytestmark = pytest.mark.slow

ZONE = "Asia/Kolkata"


def on_the_clock(moment, seconds=0):
    local = datetime.fromisoformat(moment).astimezone(ZoneInfo(ZONE)) + timedelta(seconds=seconds)
    return local.strftime("%Y-%m-%dT%H:%M:%S").removesuffix(":00")


def test_a_time_in_the_readers_zone_gives_the_draft_and_the_live_version(visitors, api):
    workflow = api.create(loan())
    began = api.ok("GET", workflow)["version_info"]["created_at"]
    api.ok("POST", f"{workflow}/publish", {"version": 1})
    api.ok("PUT", workflow, loan(0.3))
    then = api.ok("POST", f"{workflow}/publish", {"version": 2, "share": 0.1})["rollout"]["started_at"]
    time.sleep(1)  # the picker goes by seconds
    api.ok("PUT", workflow, loan(0.2))
    api.ok("POST", f"{workflow}/publish", {"version": 3})

    page = visitors.open(api.key, timezone_id=ZONE, locale="en-GB")
    page.goto(f".{workflow}/history")
    expect(page.get_by_role("button", name="Version 1")).to_contain_text(on_the_clock(began)[12:])
    page.get_by_label("As of").fill(on_the_clock(then))
    expect(page.get_by_role("status", name="At that time")).to_contain_text("Version 2 was the latest")
    page.reload()
    answer = page.get_by_role("status", name="At that time")
    expect(answer).to_contain_text("Version 1 was live")
    expect(answer).to_contain_text("Version 2 was a canary for 10% of the runs")
    expect(page.get_by_role("heading", name="Version 2")).to_be_visible()
    screenshot(page, "history-moment")
    assert_accessible(page)
    answer.get_by_role("button", name="Version 1").click()
    expect(page.get_by_role("heading", name="Version 1")).to_be_visible()
    page.get_by_label("As of").fill(on_the_clock(began, -1))
    expect(answer).to_contain_text("It did not exist yet")


def test_the_audit_log_is_filtered(page, installation, api):
    workflow = api.create(loan())
    installation.new_user(api, "publisher", "editor").ok("POST", f"{workflow}/publish", {"version": 1})
    api.refused(404, "version_not_found", "POST", f"{workflow}/publish", {"version": 9})
    page.goto("./admin/audit")
    rows = page.get_by_role("table", name="Audit log").locator("tbody tr")
    expect(rows.filter(has_text="Create user")).to_have_count(1)
    screenshot(page, "audit")
    assert_accessible(page)
    page.get_by_label("Action").fill("Publish version")
    expect(rows).to_have_count(1)
    expect(rows).to_contain_text("publisher")
    page.get_by_label("Result").select_option("refused")
    expect(rows).to_contain_text("Refused")
    page.get_by_label("Until").fill("2020-01-01T00:00")
    expect(page.get_by_text("No entry matches")).to_be_visible()
