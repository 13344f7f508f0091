import re
from uuid import uuid4

import pytest

from tests.api.contract import example_body
from tests.canvases import loan

PASSWORD = "correct horse battery"
ROLES = ["viewer", "runner", "editor", "admin"]
PUBLIC = {"/health", "/ready", "/login", "/hooks/{token}", "/downloads/{token}/{name}"}
# Every other route needs a viewer if it is a GET, and an editor if not.
LEAST_ROLE = {
    r"\w+ /(tools|assistant/conversations).*": "viewer",
    r"\w+ /(tenants|keys|users|callbacks|secrets/).*": "admin",
    r"GET (/secrets|.*/triggers)": "editor",
    r"POST /files.*|POST /runs/.*|DELETE .*/conversations/.*": "runner",
    r"(PUT|DELETE) /models/.*": "admin",
    r"POST /index/rebuild": "admin",
    r"POST /knowledge-bases/.*/search": "viewer",
    r"POST /workflows/\{workflow_id\}/runs": "runner",
    r"POST .*/(logout|login/links|check|proofs|reason|query|query/semantic/edges|validate|relations/diff)": "viewer",
}


def operations(installation):
    paths = installation.admin.ok("GET", "/openapi.json")["paths"]
    return [(method.upper(), path) for path in paths.keys() - PUBLIC for method in paths[path]]


def key_for(api, role, **fields):
    return api.ok("POST", "/keys", {"name": role, "role": role, **fields})


def log_in(installation, api, role="editor"):
    user = api.ok("POST", "/users", {"name": "Zoë", "password": PASSWORD, "role": role})
    browser = installation.client()
    body = {"name": "Zoë", "password": PASSWORD, "customer_id": api.ok("GET", "/me")["customer_id"]}
    return user, browser, browser.post("/login", json=body)


@pytest.mark.parametrize(("key", "code"), [(None, "unauthenticated"), ("ew_wrong", "invalid_key")])
def test_every_route_needs_a_key(installation, key, code):
    stranger = installation.client(key)
    for method, path in operations(installation):
        stranger.refused(401, code, method, re.sub(r"\{\w+\}", str(uuid4()), path))
    assert [stranger.get(path).status_code for path in ("/health", "/ready", "/openapi.json")] == [200] * 3


@pytest.mark.parametrize("role", ROLES[:3])
def test_every_route_checks_the_role(installation, api, role):
    holder = installation.client(key_for(api, role)["api_key"])
    for method, path in operations(installation):
        usual = "viewer" if method == "GET" else "editor"
        least = next(
            (r for pattern, r in LEAST_ROLE.items() if re.fullmatch(pattern, f"{method} {path}")), usual
        )
        status = holder.request(method, re.sub(r"\{\w+\}", str(uuid4()), path), json={}).status_code
        assert (status == 403, status < 500) == (ROLES.index(role) < ROLES.index(least), True), (method, path)


def test_another_tenant_finds_nothing(installation, api):
    workflow = api.create(loan())
    run = api.run(workflow, {"income": 1, "debt": 1})
    api.await_index()
    stranger = installation.new_tenant()
    for method, path in operations(installation):
        if (
            "{workflow_id}" in path and method != "PUT" and not path.endswith("/import")
        ):  # those make their own
            there = path.format(
                workflow_id=workflow.split("/")[2], edge_id="edge", trigger_id=uuid4(), conversation_id="c"
            )
            stranger.refused(404, "workflow_not_found", method, there, example_body(method.lower(), path))
        elif "{run_id}" in path:
            there = path.format(run_id=run["id"])
            stranger.refused(404, "run_not_found", method, there, example_body(method.lower(), path))
    stranger.refused(404, "key_not_found", "DELETE", f"/keys/{key_for(api, 'viewer')['id']}")
    assert (
        stranger.ok("GET", "/workflows")["items"]
        == stranger.ok("POST", "/query", {"query": "loan"})["results"]
        == []
    )
    assert stranger.ok("PUT", workflow, {"name": "Theirs"})["version"] == 1
    assert api.ok("GET", workflow)["canvas"]["name"] == "Loan"


def test_identity_headers_from_outside_are_ignored(installation, api):
    forged = {
        "X-Edgewise-Caller": "e30=",
        "X-Edgewise-Secret": installation.service_settings["EDGEWISE_INTERNAL_SECRET"],
    }
    installation.client().refused(401, "unauthenticated", "GET", "/workflows", headers=forged)
    assert api.ok("GET", "/me", headers=forged) == api.ok("GET", "/me")


def test_only_the_installation_admin_makes_tenants(api):
    api.refused(403, "forbidden", "POST", "/tenants", {"name": "x"})
    api.refused(403, "forbidden", "POST", "/keys", {"name": "x", "role": "admin", "installation_admin": True})


def test_a_revoked_key_stops_at_once_but_the_last_admin_key_stays(installation, api):
    key = key_for(api, "viewer")
    holder = installation.client(key["api_key"])
    assert holder.ok("GET", "/me")["user"] == "key:viewer"
    api.ok("DELETE", f"/keys/{key['id']}")
    holder.refused(401, "invalid_key", "GET", "/me")
    assert [bool(listed["revoked_at"]) for listed in api.ok("GET", "/keys")["items"]] == [False, True]
    api.refused(409, "last_admin_key", "DELETE", f"/keys/{api.ok('GET', '/me')['key_id']}")


def test_a_users_key_has_no_more_rights_than_they_do_and_ends_with_them(installation, api):
    user, browser, _ = log_in(installation, api)
    holder = installation.client(key_for(api, "admin", user_id=user["id"])["api_key"])
    assert holder.ok("POST", "/workflows", loan())["version_info"]["created_by"] == "Zoë"
    api.ok("PATCH", f"/users/{user['id']}", {"role": "viewer"})
    holder.refused(403, "forbidden", "POST", "/workflows", loan())
    api.ok("DELETE", f"/users/{user['id']}")
    holder.refused(401, "invalid_key", "GET", "/me")
    browser.refused(401, "unauthenticated", "GET", "/me")


def test_a_login_cookie_reads_and_with_its_csrf_token_writes(installation, api):
    _, browser, login = log_in(installation, api)
    assert "HttpOnly" in login.headers["set-cookie"]
    assert browser.ok("GET", "/me")["user"] == "Zoë"
    browser.refused(403, "csrf_token_required", "POST", "/workflows", loan())
    proof = {"X-CSRF-Token": login.json()["csrf_token"]}
    browser.ok("POST", "/workflows", loan(), headers=proof)
    cookies = dict(browser.cookies)
    browser.ok("POST", "/logout", headers=proof)
    browser.cookies.update(cookies)
    browser.refused(401, "unauthenticated", "GET", "/me")


def test_guessing_passwords_is_throttled(installation, api):
    user, browser, _ = log_in(installation, api)
    api.refused(
        409, "user_exists", "POST", "/users", {"name": user["name"], "password": PASSWORD, "role": "viewer"}
    )
    guess = {"name": user["name"], "password": "wrong", "customer_id": api.ok("GET", "/me")["customer_id"]}
    assert [browser.post("/login", json=guess).status_code for _ in range(6)] == [401] * 5 + [429]


def test_no_key_or_password_is_stored_as_it_is(installation, api):
    log_in(installation, api)
    body, once = {"name": "kept", "role": "viewer"}, {"Idempotency-Key": "k"}
    key = api.ok("POST", "/keys", body, headers=once)["api_key"]
    assert api.ok("POST", "/keys", body, headers=once)["api_key"] == key
    for table in ("keys", "users", "logins", "idempotency_keys"):
        stored = str(installation.sql(f"SELECT * FROM gateway.{table}"))
        assert [secret for secret in (key, api.key, PASSWORD) if secret in stored] == []
