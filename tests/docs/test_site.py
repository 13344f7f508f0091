"""The manual builds, and an installation serves it."""

import re
import shutil

import pytest
from starlette.requests import Request

from edgewise_cli.reference import command_reference
from edgewise_cli.settings_reference import settings_reference
from edgewise_gateway.manual.serving import manual_page
from edgewise_platform.refusals import NotFound
from tests.conftest import ROOT
from tests.docs.building import build


def request_for(path):
    return Request({"type": "http", "path": path, "headers": []})


@pytest.mark.usefixtures("built_manual")
def test_it_is_served_without_a_key_where_the_greeting_says(installation):
    address = re.search(r"http\S+/manual/", installation.greeting)[0]
    stranger = installation.client()
    page = stranger.get(address.rstrip("/"), follow_redirects=True)
    assert 'href="tutorial.html"' in page.text
    assert "unsafe" not in page.headers["content-security-policy"]
    index = stranger.ok("GET", "/manual/search/search_index.json")
    assert "guides/production.html#back-it-up" in [entry["location"] for entry in index["docs"]]


def test_no_page_loads_anything_from_another_host(built_manual):
    loaded = re.compile(r'<(?:link|script|img|iframe)\b[^>]*(?:href|src)="((?:\w+:)?//[^"]*)')
    assert [
        url for page in built_manual.rglob("*.html") for url in loaded.findall(page.read_text("utf-8"))
    ] == []


@pytest.mark.parametrize(
    "name", ["../serving.py", "/etc/passwd", "guides", "nowhere.html", "a\0", "a" * 5000]
)
async def test_only_its_own_files_are_served(built_manual, name):
    with pytest.raises(NotFound):
        await manual_page(request_for(f"/manual/{name}"), built_manual)


async def test_a_manual_that_was_not_built_says_how_to_build_it(tmp_path):
    page = await manual_page(request_for("/manual/"), tmp_path)
    assert (page.status_code, b"make manual" in page.body) == (503, True)


@pytest.mark.slow
def test_a_broken_link_or_a_page_outside_the_navigation_fails_the_build(tmp_path):
    shutil.copytree(ROOT / "docs", tmp_path / "docs")
    for name in ("mkdocs.yml", "CHANGELOG.md"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "docs/stray.md").write_text("[a](gone.md) [b](api.md#no-such-part) [c](../no-such-file)")
    done = build(tmp_path)
    assert done.returncode != 0
    for fault in ("  - stray.md", "'gone.md'", "#no-such-part", "../no-such-file"):
        assert fault in done.stderr


def test_the_committed_command_reference_is_what_the_commands_say():
    page = (ROOT / "docs/command-reference.md").read_text(encoding="utf-8")
    assert page == command_reference(), "run `make contracts`"


def test_the_committed_settings_reference_describes_every_setting():
    page = (ROOT / "docs/settings-reference.md").read_text(encoding="utf-8")
    assert page == settings_reference(), "run `make contracts`"
    assert "|  |\n" not in page, "give each setting a docstring"
    assert "| `EDGEWISE_MAX_NODES` | 5,000 | The nodes of one canvas. |" in page
