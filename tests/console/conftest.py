"""Real Chromium on the session's installation."""

import os
import shutil
import subprocess
import sys

import pytest
from filelock import FileLock
from playwright.sync_api import expect, sync_playwright

from tests.conftest import ROOT
from tests.console.browsing import Visitors

_CHROMIUM_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")

expect.set_options(timeout=30_000)  # only keeps a broken test from hanging


@pytest.fixture(scope="session")
def built_console(tmp_path_factory):
    with FileLock(tmp_path_factory.getbasetemp().parent / "console.lock"):  # test workers share one build
        subprocess.run([sys.executable, ROOT / "console/build.py"], check=True)


@pytest.fixture(scope="package")
def browser(built_console):  # noqa: ARG001
    """Not for the whole session, as Playwright's event loop leaves no room for the async tests'."""
    found = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, _CHROMIUM_NAMES)), None)
    with sync_playwright() as playwright:
        if not (found or os.path.exists(playwright.chromium.executable_path)):  # noqa: PTH110
            pytest.skip("needs Chromium: on PATH, named by CHROMIUM, or from `playwright install chromium`")
        yield playwright.chromium.launch(executable_path=found)


@pytest.fixture
def visitors(browser, installation):
    """Opens pages. An error, a breach of the content policy or a request to another host fails the test."""
    visitors = Visitors(browser, installation.url)
    yield visitors
    assert visitors.leave() == []


@pytest.fixture
def page(visitors, api):
    """Signed in as `api`, the admin of a fresh tenant. Addresses are relative to /console/."""
    return visitors.open(api.key)
