from tests.canvases import loan

PASSWORD = "correct horse battery"


def key_for(api, role, **fields):
    return api.ok("POST", "/keys", {"name": role, "role": role, **fields})


def log_in(installation, api, role="editor"):
    user = api.ok("POST", "/users", {"name": "Zoë", "password": PASSWORD, "role": role})
    browser = installation.client()
    body = {"name": "Zoë", "password": PASSWORD, "customer_id": api.ok("GET", "/me")["customer_id"]}
    return user, browser, browser.post("/login", json=body)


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
