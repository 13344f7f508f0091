import os
from pathlib import Path

from tests.conftest import ROOT

DESKTOP = {"viewport": {"width": 1360, "height": 850}}
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}

_FAILED_REQUEST = "Failed to load resource"
"""Chromium logs every refusal as an error. `Visitors` judges replies by their status instead."""


class Visitors:
    def __init__(self, browser, url):
        self._browser, self._url = browser, url
        self._contexts = []
        self.faults = []

    def open(self, key=None, **options):
        """A page in a browser of its own, signed in if there is a key."""
        context = self._browser.new_context(
            base_url=f"{self._url}/console/", reduced_motion="reduce", **DESKTOP | options
        )
        self._contexts.append(context)
        context.on("weberror", lambda event: self.faults.append(f"uncaught: {event.error.stack}"))
        context.on("console", self._on_message)
        context.on("request", self._on_request)
        context.on("response", self._on_response)
        if key:
            link = context.request.post("/login/links", headers={"Authorization": f"Bearer {key}"}).json()
            assert context.request.post("/login", data={"link_token": link["link_token"]}).ok
        return context.new_page()

    def leave(self):
        faults = list(self.faults)
        for context in self._contexts:
            context.close()
        return faults

    def _on_message(self, message):
        if message.type == "error" and not message.text.startswith(_FAILED_REQUEST):
            self.faults.append(f"logged: {message.text}")

    def _on_request(self, request):
        if not request.url.startswith((f"{self._url}/", "blob:", "data:")):
            self.faults.append(f"another host: {request.url}")

    def _on_response(self, response):
        if response.status == 500 or (response.status >= 400 and "/console/" in response.url):
            self.faults.append(f"{response.status}: {response.url}")


def assert_accessible(page):
    """By the rules of axe-core, in the light and the dark theme."""
    if not page.evaluate("'axe' in window"):
        page.evaluate((ROOT / "console/node_modules/axe-core/axe.min.js").read_text() + ";0")
    for scheme, options in (("dark", {"runOnly": ["color-contrast"]}), ("light", {})):
        page.emulate_media(color_scheme=scheme)
        options |= {"resultTypes": ["violations"], "preload": False}
        violations = page.evaluate("options => axe.run(options).then(r => r.violations)", options)
        found = [(each["id"], n["html"], n["failureSummary"]) for each in violations for n in each["nodes"]]
        assert not found, (scheme, found)


def screenshot(page, name):
    """If SCREENSHOTS names a folder, saves the view there: light, dark and as on a phone."""
    if not (folder := os.environ.get("SCREENSHOTS")):
        return
    size = page.viewport_size
    looks = {"phone": ("light", PHONE["viewport"]), "dark": ("dark", size), "light": ("light", size)}
    for look, (scheme, viewport) in looks.items():
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size(viewport)
        page.wait_for_timeout(300)
        page.screenshot(path=Path(folder, f"{name}-{look}.png"))
