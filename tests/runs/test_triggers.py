from datetime import UTC, datetime

import pytest

from edgewise_executor.features.triggers.schedules import next_time
from tests.canvases import canvas, end, loan, node, path
from tests.installation import eventually


def test_a_webhook_runs_the_published_version_without_a_key(installation, api):
    workflow, stranger = api.create(loan()), installation.client()
    api.ok("POST", f"{workflow}/publish", {"version": 1})
    api.ok("PUT", workflow, loan(limit=0))
    hook = api.ok("POST", f"{workflow}/triggers", {"kind": "webhook", "wait": True, "inputs": {"income": 10}})
    once = {"headers": {"Idempotency-Key": "k"}}
    replies = [
        stranger.ok("POST", f"{hook['path']}?source=crm", {"debt": 1, "income": 1}, **once) for _ in range(2)
    ]
    [run] = api.ok("GET", f"{workflow}/runs")["items"]
    assert (
        replies
        == [{key: run[key] for key in ("id", "status", "outcome", "output")} | {"error_code": None}] * 2
    )
    assert (run["output"], run["trigger"]) == ({"result": "approve"}, "webhook")
    stranger.refused(422, "invalid_inputs", "POST", hook["path"], {})

    assert hook["path"].split("/")[2] not in str(api.ok("GET", f"{workflow}/triggers"))
    api.ok("DELETE", f"{workflow}/triggers/{hook['id']}")
    stranger.refused(404, "trigger_not_found", "POST", hook["path"], {"debt": 1})


def test_a_webhook_gives_no_result_unless_it_is_set_to(installation, api):
    hook = api.ok("POST", f"{api.create(loan())}/triggers", {"kind": "webhook"})
    assert installation.client().ok("POST", hook["path"], {"debt": 1, "income": 10})["output"] is None


def test_a_schedule_starts_runs_and_says_why_when_it_cannot(api):
    workflow = api.create(canvas([node("when", "trigger"), end(cause=path("nodes.when"))]))
    trigger = api.ok("POST", f"{workflow}/triggers", {"kind": "schedule", "cron": "* * * * * *"})
    oldest = eventually(lambda: api.ok("GET", f"{workflow}/runs")["items"])[-1]
    assert oldest["output"] == {"cause": {"trigger": "schedule", "triggered_at": trigger["next_run_at"]}}
    api.ok("DELETE", workflow)
    assert "is archived" in eventually(
        lambda: api.ok("GET", f"{workflow}/triggers")["items"][0]["last_error"]
    )
    assert "is archived" in api.ok("GET", f"{workflow}/triggers")["items"][0]["missed"][-1]["reason"]
    api.ok("DELETE", f"{workflow}/triggers/{trigger['id']}")


def test_of_the_times_that_passed_during_a_stop_the_last_runs_and_the_others_are_recorded(installation, api):
    workflow, year = (
        api.create(canvas([node("when", "trigger"), end(at=path("nodes.when.triggered_at"))])),
        datetime.now(UTC).year,
    )
    trigger = api.ok("POST", f"{workflow}/triggers", {"kind": "schedule", "cron": "0 0 1 1 *"})
    back = "UPDATE executor.triggers SET next_run_at = $1 WHERE id = $2"
    installation.sql(back, datetime(year - 3, 1, 1, tzinfo=UTC), trigger["id"])
    [run] = eventually(lambda: api.ok("GET", f"{workflow}/runs")["items"])
    [trigger] = api.ok("GET", f"{workflow}/triggers")["items"]
    [missed] = trigger["missed"]
    years = [
        int(time[:4])
        for time in (missed["first"], missed["last"], run["output"]["at"], trigger["next_run_at"])
    ]
    assert (years, missed["count"], trigger["missed_count"]) == ([year - 3, year - 1, year, year + 1], 3, 3)


@pytest.mark.parametrize(
    ("fields", "pointer"),
    [
        ({"cron": "every day"}, "/cron"),
        ({"cron": "0 0 30 2 *"}, "/cron"),
        ({"cron": "* * * * *", "time_zone": "../etc"}, "/time_zone"),
        ({"cron": "* * * * *", "inputs": {"income": 1}}, "/inputs/debt"),
    ],
)
def test_a_schedule_that_could_never_work_is_refused(api, fields, pointer):
    body = {"kind": "schedule", "inputs": {"income": 1, "debt": 1}} | fields
    reply = api.post(f"{api.create(loan())}/triggers", json=body)
    assert (reply.status_code, reply.json()["errors"][0]["pointer"]) == (422, pointer)


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        (datetime(2026, 3, 28, 12, tzinfo=UTC), ["03-29 01:00", "03-30 00:30"]),
        (datetime(2026, 10, 24, 12, tzinfo=UTC), ["10-25 00:30", "10-26 01:30"]),
        (datetime(2026, 10, 25, 1, 10, tzinfo=UTC), ["10-26 01:30", "10-27 01:30"]),
    ],
    ids=["skipped", "repeated", "asked in between"],
)
@pytest.mark.parametrize("cron", ["30 2 * * *", "15 30 2 * * *"])
def test_a_time_at_a_clock_change_is_due_once(cron, after, expected):
    first = next_time(cron, "Europe/Berlin", after)
    assert [f"{due:%m-%d %H:%M}" for due in (first, next_time(cron, "Europe/Berlin", first))] == expected
