import re

import pytest
from playwright.sync_api import expect

from tests.console.browsing import screenshot

pytestmark = pytest.mark.usefixtures("built_console")


def test_every_view_is_the_same_guarded_page_and_needs_no_key(installation):
    stranger = installation.client()
    assert stranger.get("/?tenant=7").headers["location"] == "/console/?tenant=7"
    home, deep = stranger.get("/console/"), stranger.get("/console/workflows/a.b/history")
    assert (deep.status_code, deep.text) == (200, home.text)
    assert deep.headers["cache-control"] == "no-cache"
    assert deep.headers["x-content-type-options"] == "nosniff"
    policy = deep.headers["content-security-policy"]
    assert ("default-src 'none'" in policy, "unsafe" in policy, "//" in policy) == (True, False, False)


def test_assets_are_compressed_and_cached_for_good(installation):
    stranger = installation.client()
    script = re.search(r'src="([^"]+\.js)"', stranger.get("/console/").text)[1]
    packed, plain = stranger.get(script), stranger.get(script, headers={"Accept-Encoding": "identity"})
    assert [reply.headers.get("content-encoding") for reply in (packed, plain)] == ["gzip", None]
    assert packed.content == plain.content
    assert packed.headers["content-type"].startswith("text/javascript")
    assert "immutable" in packed.headers["cache-control"]


@pytest.mark.parametrize("name", ["gone.js", "", "%2e%2e/%2e%2e/serving.py", "a%00.js", "a" * 5000])
def test_only_the_built_files_are_served(installation, name):
    installation.client().refused(404, "route_not_found", "GET", f"/console/assets/{name}")


def test_whatever_is_bundled_has_a_permissive_licence_and_brings_its_text(installation):
    stranger = installation.client()
    licences = re.findall(
        r"^## \S+ - \S+ \((.+)\)$", stranger.ok("GET", "/console/licenses/bundled.txt"), re.MULTILINE
    )
    assert "MIT" in licences
    assert set(licences) <= {"MIT", "ISC", "0BSD", "BSD-3-Clause", "Apache-2.0", "OFL-1.1"}
    assert "SIL OPEN FONT LICENSE" in stranger.ok("GET", "/console/licenses/copied.txt")


def test_the_api_reference_loads_from_this_host_alone(visitors):
    page = visitors.open()
    page.goto("/docs#/accounts")
    expect(page.locator("[data-path='/login/links']")).to_be_visible()
    screenshot(page, "reference")
