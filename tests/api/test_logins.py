"""Signing in with a key or a link. Passwords are in test_accounts.py."""

import pytest


def browser_at(installation, address):
    """Wrong keys are counted by address, and a proxy on loopback is believed."""
    browser = installation.client()
    browser.headers["X-Forwarded-For"] = address
    return browser


def test_a_login_by_key_has_its_rights_and_ends_with_it(installation, api):
    key = api.ok("POST", "/keys", {"name": "desk", "role": "runner"})
    browser = browser_at(installation, "127.0.0.3")
    login = browser.ok("POST", "/login", {"api_key": key["api_key"]})
    me = browser.ok("GET", "/me")
    assert (me["user"], me["role"], me["csrf_token"]) == ("key:desk", "runner", login["csrf_token"])
    assert key["api_key"] not in str(browser.cookies)
    browser.refused(403, "csrf_token_required", "POST", "/logout")
    browser.refused(403, "forbidden", "POST", "/login/links", headers={"X-CSRF-Token": login["csrf_token"]})
    api.ok("DELETE", f"/keys/{key['id']}")
    browser.refused(401, "unauthenticated", "GET", "/me")


def test_wrong_keys_are_throttled_and_lock_out_no_right_one(installation, api):
    browser = browser_at(installation, "127.0.0.4")
    keys = ["ew_wrong"] * 4 + [api.key] * 3 + ["ew_wrong"] * 2 + [api.key]
    statuses = [browser.post("/login", json={"api_key": key}).status_code for key in keys]
    assert statuses == [401] * 4 + [200] * 3 + [401, 429, 200]


def test_a_link_is_no_key_and_ends_with_its_time_or_its_key(installation, api):
    key = api.ok("POST", "/keys", {"name": "desk", "role": "viewer"})
    holder, browser = installation.client(key["api_key"]), installation.client()
    late = holder.ok("POST", "/login/links")["link_token"]
    installation.client(late).refused(401, "invalid_key", "GET", "/me")
    installation.sql("UPDATE gateway.login_links SET expires_at = now() WHERE key_id = $1", key["id"])
    browser.refused(401, "invalid_login", "POST", "/login", {"link_token": late})
    orphan = holder.ok("POST", "/login/links")["link_token"]
    api.ok("DELETE", f"/keys/{key['id']}")
    browser.refused(401, "invalid_login", "POST", "/login", {"link_token": orphan})


@pytest.mark.parametrize("body", [{}, {"name": "a"}, {"password": "b"}, {"api_key": "a", "link_token": "b"}])
def test_a_login_takes_one_credential(installation, body):
    problem = installation.client().refused(422, "invalid_request", "POST", "/login", body)
    assert "name and password, or api_key, or link_token" in problem["detail"]


def test_another_site_cannot_sign_a_browser_in(installation, api):
    headers = {"Sec-Fetch-Site": "cross-site"}
    installation.client().refused(403, "forbidden", "POST", "/login", {"api_key": api.key}, headers=headers)


def test_the_cookie_is_secure_when_the_page_is(installation, api):
    link = {"link_token": api.ok("POST", "/login/links")["link_token"]}
    reply = installation.client().post("/login", json=link, headers={"Origin": "https://edgewise.example"})
    assert {"HttpOnly", "Secure", "SameSite=strict"} <= set(reply.headers["set-cookie"].split("; "))
