"""A person with no mouse. Controls are reached by Tab, so one that a keyboard cannot reach fails the test."""

import pytest
from playwright.sync_api import expect

_IN_FRONT = "dialog:modal *, body:not(:has(dialog:modal)) *"


class Keyboard:
    def __init__(self, page):
        self._page = page

    def reach(self, role, name, *, exact=True):
        control = (
            self._page.get_by_role(role, name=name, exact=exact).and_(self._page.locator(_IN_FRONT)).last
        )
        expect(control).to_be_enabled()
        for _ in range(80):
            if control.evaluate("element => element.matches(':focus')"):
                return
            self._page.keyboard.press("Tab")
        pytest.fail(f"Tab does not reach the {role} {name}")

    def press(self, name, role="button", *, exact=True):
        self.reach(role, name, exact=exact)
        self._page.keyboard.press("Enter")

    def type_in(self, name, text, role="textbox"):
        self.reach(role, name)
        self._page.keyboard.type(text)

    def pick(self, name, search):
        """The one variable that the search finds."""
        self.press(name, exact=False)
        self._page.keyboard.type(search)
        expect(self._page.get_by_role("listbox").get_by_role("option")).to_have_count(1)
        self._page.keyboard.press("Enter")
