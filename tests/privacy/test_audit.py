import asyncio
import json
import re
from uuid import uuid4

import asyncpg
import pytest

from edgewise import Client
from edgewise.models.examples import AGE_CHECK
from edgewise_gateway.audit.policy import EXEMPT, RECORDED_READS
from tests.api.contract import OPERATIONS

PASSWORD = "correct horse battery"


def entries(api, **filters):
    return api.ok("GET", "/audit", params={"limit": 1000, **filters})["items"]


def actions(api, **filters):
    return [entry["action"] for entry in reversed(entries(api, **filters))]


def test_every_changing_route_is_recorded_or_exempt(api):
    exempt = {("post", path) for paths in EXEMPT.values() for path in paths}
    assert exempt - OPERATIONS.keys() == {("post", "/mcp")}
    assert {("get", path) for path in RECORDED_READS} <= OPERATIONS.keys()
    changing = {route for route in OPERATIONS if route[0] != "get"}
    for method, path in changing:
        body = {"api_key": api.key} if path == "/login" else {"no_such_field": 1}
        api.request(method, re.sub(r"\{\w+\}", str(uuid4()), path), json=body)
    recorded = {*actions(api), *actions(api, result="refused")}
    assert recorded == {OPERATIONS[route]["operationId"] for route in changing - exempt}


def test_it_says_who_did_what_to_which_version(installation, api):
    analyst = installation.new_user(api, "analyst", "editor")
    analyst.ok("PUT", "/workflows/age", AGE_CHECK)
    published = analyst.post("/workflows/age/publish", json={"version": 1})
    analyst.run("/workflows/age", {"age": 30})
    analyst.ok("GET", "/workflows/age")
    analyst.ok("GET", "/workflows/age/export?format=mermaid")
    analyst.refused(403, "forbidden", "PUT", "/secrets/crm", {"value": "a made-up token"})

    assert actions(api, user="analyst") == ["save_workflow", "publish_version", "export_workflow"]
    export, publish, _ = entries(api, about="age")
    assert export["details"] == {"format": "mermaid"}
    assert publish["details"] == {"workflow_id": "age", "version": 1, "number": 1}
    assert (publish["path"], publish["result"]) == ("/workflows/age/publish", "succeeded")
    assert publish["request_id"] == published.headers["x-request-id"]
    assert publish["key_id"] == analyst.ok("GET", "/me")["key_id"]
    [refused] = entries(api, result="refused")
    assert (refused["path"], refused["details"]) == ("/secrets/crm", {"code": "forbidden"})


def test_what_the_assistant_does_is_its_users(api):
    made = api.ok("POST", "/tools/create_workflow", {"name": "Built", "output_type": "string"})
    [entry] = entries(api, about=made["workflow_id"])
    assert (entry["user"], entry["by_assistant"]) == ("key:admin", True)


def test_it_holds_no_credential_and_names_no_customer(installation, api):
    user = api.ok("POST", "/users", {"name": "analyst", "password": PASSWORD, "role": "viewer"})
    api.ok("PATCH", f"/users/{user['id']}", {"password": PASSWORD * 2})
    key = api.ok("POST", "/keys", {"name": "billing", "role": "runner"})
    api.ok("PUT", "/secrets/crm", {"value": "a made-up token", "hosts": ["crm.example.com"]})
    signing = api.ok("GET", "/callbacks/secret")["secret"]
    workflow = api.create(AGE_CHECK)
    api.delete(f"{workflow}/conversations/jo@example.com")
    api.post("/nowhere/jo@example.com")
    installation.client().ok("POST", "/login", {"api_key": key["api_key"]})

    stored = str(installation.sql("SELECT e::text FROM gateway.audit_entries e"))
    stored += str(installation.sql("SELECT r::text FROM gateway.audit_results r"))
    for private in (PASSWORD, key["api_key"], "a made-up token", signing, "jo@example.com"):
        assert private not in stored
    by_action = {entry["action"]: entry for entry in entries(api)}
    assert by_action["change_user"]["details"]["fields"] == ["password"]
    assert by_action["set_secret"]["details"]["hosts"] == ["crm.example.com"]
    assert by_action["log_in"]["user"] == "key:billing"
    assert actions(api, about=key["id"]) == actions(api, about="billing") == ["create_key"]
    assert "get_signing_secret" in by_action


def test_it_is_paged_and_filtered_in_the_client_and_the_command(installation, api):
    for number in range(5):
        api.ok("PUT", f"/secrets/s{number}", {"value": "a made-up token"})
    api.ok("DELETE", "/secrets/s0")
    everything, seen, cursor = entries(api), [], {}
    while cursor is not None:
        page = api.ok("GET", "/audit", params={"limit": 4, **cursor})
        seen += page["items"]
        cursor = page["next_cursor"] and {"cursor": page["next_cursor"]}
    assert seen == everything
    assert entries(api, after=everything[2]["at"]) == everything[:2]
    assert entries(api, until=everything[2]["at"]) == everything[2:]
    api.refused(422, "invalid_request", "GET", "/audit?after=yesterday")

    async def through_the_client():
        async with Client(api.url, api.key) as client:
            return [entry.path async for entry in client.list_audit_entries(actions=["delete_secret", "x"])]

    assert asyncio.run(through_the_client()) == ["/secrets/s0"]
    printed = installation.command("audit", "s0", "--json", EDGEWISE_API_KEY=api.key)
    assert [entry["action"] for entry in json.loads(printed.stdout)] == ["delete_secret", "set_secret"]


@pytest.mark.parametrize("table", ["audit_entries", "audit_results"])
@pytest.mark.parametrize("change", ["UPDATE {} SET about = about", "DELETE FROM {}", "TRUNCATE {}"])
def test_the_database_refuses_to_change_it(installation, table, change):
    with pytest.raises(asyncpg.RaiseError, match="append-only"):
        installation.sql(change.format(f"gateway.{table}"))


def test_what_cannot_be_recorded_does_not_happen_and_a_lost_result_keeps_its_entry(installation, api):
    workflow = api.create(AGE_CHECK)
    tenant = api.ok("GET", "/me")["customer_id"]
    refusals = {"audit_entries": f"tenant_id <> '{tenant}'", "audit_results": "about <> '{unheard}'"}

    def while_refused(table, act):
        installation.sql(f"ALTER TABLE gateway.{table} ADD CONSTRAINT no CHECK ({refusals[table]}) NOT VALID")
        try:
            return act()
        finally:
            installation.sql(f"ALTER TABLE gateway.{table} DROP CONSTRAINT no")

    def try_all():
        assert api.run(workflow, {"age": 30})["status"] == "succeeded"
        return api.delete(workflow).status_code, api.get(f"{workflow}/export").status_code

    assert while_refused("audit_entries", try_all) == (500, 500)
    assert api.ok("GET", workflow)["archived_at"] is None
    while_refused("audit_results", lambda: api.ok("PUT", "/workflows/unheard", AGE_CHECK))
    assert actions(api, result="unknown", about="unheard") == ["save_workflow"]
