import gzip
import hmac
import time
from base64 import b64encode
from datetime import UTC, datetime

import pytest

from edgewise_executor.features.triggers.schedules import next_time
from tests.canvases import START, canvas, end, fields, loan, node, path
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


def echoing(api, **options):
    whole, listed = {"type": "integer"}, {"type": "array", "items": {"type": "integer"}}
    declared = fields(item={"type": "string"}, count=whole, gift={"type": "boolean"}, sizes=listed, scan={})
    workflow = api.create(canvas([end(got=path("input"))], input=declared | {"required": []}))
    return api.ok("POST", f"{workflow}/triggers", {"kind": "webhook", "wait": True} | options)["path"]


def test_a_webhook_takes_what_senders_send(installation, api):
    hook, stranger = echoing(api), installation.client()
    form, packed = {"Content-Type": "application/x-www-form-urlencoded"}, {"Content-Encoding": "gzip"}
    western = {"Content-Type": f"{form['Content-Type']}; charset=ISO-8859-1"}
    for query, body, headers, inputs in [
        (
            "",
            b"item=007&count=02&gift=on&sizes=3",
            form,
            {"item": "007", "count": 2, "gift": True, "sizes": [3]},
        ),
        ("", b"item=Caf%E9+%80&count=&sizes[]=1&sizes[]=2", western, {"item": "Café €", "sizes": [1, 2]}),
        ("?count=1&item=a&utm=x", b'{"item": "b"}', form, {"count": 1, "item": "b"}),
        ("", gzip.compress(b"[1, 2]"), packed, {"sizes": [1, 2]}),
    ]:
        assert stranger.ok("POST", hook + query, body, headers=headers)["output"]["got"] == inputs
    stranger.refused(422, "invalid_inputs", "POST", hook, b"count=many", headers=form)
    stranger.refused(400, "invalid_json", "POST", hook, b'// note\n{"item": "a=b"}', headers=form)
    stranger.refused(400, "invalid_body", "POST", hook, b"item=%E9", headers=form)
    stranger.refused(400, "invalid_body", "POST", hook, gzip.compress(b"{}")[:-9], headers=packed)
    assert stranger.post(hook, content=gzip.compress(bytes(10_000_001)), headers=packed).status_code == 413


def test_a_webhook_keeps_an_upload_only_for_a_run(installation, api):
    hook, stranger = echoing(api), installation.client()
    sent = {"files": {"scan": ("Zoë.pdf", b"%PDF-\xff")}, "headers": {"Idempotency-Key": "k"}}
    assert stranger.post(hook, data={"count": "x"}, **sent).status_code == 422
    first, again = (stranger.post(hook, data={"count": "2"}, **sent).json() for _ in range(2))
    [file], got = api.ok("GET", "/files")["items"], first["output"]["got"]
    assert (again, got["count"], got["scan"]["file_id"], file["name"]) == (
        first,
        2,
        file["file_id"],
        "Zoë.pdf",
    )
    assert api.get(f"/files/{file['file_id']}/content").content == b"%PDF-\xff"
    cut = b'--b\r\nContent-Disposition: form-data; name="item"\r\n\r\nhal'
    stranger.refused(
        400, "invalid_body", "POST", hook, cut, headers={"Content-Type": "multipart/form-data; boundary=b"}
    )


def test_a_signed_webhook_runs_each_true_delivery_once(installation, api):
    key, body, stranger = b"a key of the sender", b'{"count":  1}', installation.client()
    api.ok("PUT", "/secrets/STANDARD", {"value": f"whsec_{b64encode(key).decode()}"})
    api.ok("PUT", "/secrets/PLAIN", {"value": key.decode()})

    def standard(delivery, age=0):
        at = int(time.time()) - age
        signed = b64encode(hmac.digest(key, f"{delivery}.{at}.".encode() + body, "sha256")).decode()
        return {
            "webhook-id": delivery,
            "webhook-timestamp": str(at),
            "webhook-signature": f"v1,old v1,{signed}",
        }

    def plain(delivery):
        return {"X-Id": delivery, "X-Signature": f"sha256={hmac.digest(key, body, 'sha256').hex()}"}

    for sign, options in [
        (plain, {"signature": {"secret": "PLAIN", "header": "X-Signature"}, "id_header": "X-Id"}),
        (standard, {"signature": {"secret": "STANDARD"}}),
    ]:
        hook = echoing(api, **options)
        one, repeat, other = (
            stranger.ok("POST", f"{hook}?item=x", body, headers=sign(each)) for each in "aab"
        )
        assert (one["output"]["got"], one == repeat, one == other) == ({"count": 1}, True, False)
        stranger.refused(401, "invalid_signature", "POST", hook, body)
        stranger.refused(401, "invalid_signature", "POST", hook, b'{"count": 2}', headers=sign("a"))
    stranger.refused(401, "invalid_signature", "POST", hook, body, headers=standard("c", age=400))
    api.ok("DELETE", "/secrets/STANDARD")
    stranger.refused(409, "secret_unusable", "POST", hook, body, headers=standard("c"))


def test_a_schedule_may_be_a_nickname():
    noon = datetime(2026, 7, 1, 12, tzinfo=UTC)
    assert next_time("@daily", "Europe/Berlin", noon) == datetime(2026, 7, 1, 22, tzinfo=UTC)


def test_a_form_may_nest_its_fields_with_brackets(api):
    lines = {"type": "array", "items": fields(sum="number")}
    contract = fields(to=fields(zip="string", floor="integer"), lines=lines, gift="boolean")
    workflow = api.create(canvas([START, end(given=path("input"))], input=contract))
    hook = api.ok("POST", f"{workflow}/triggers", {"kind": "webhook", "wait": True})["path"]
    form = b"to[zip]=01067&to[floor]=2&lines[10][sum]=3&lines[2][sum]=1.5&gift=0&gift=1"
    reply = api.ok("POST", hook, form, headers={"Content-Type": "application/x-www-form-urlencoded"})
    given = {"to": {"zip": "01067", "floor": 2}, "lines": [{"sum": 1.5}, {"sum": 3}], "gift": True}
    assert reply["output"]["given"] == given
