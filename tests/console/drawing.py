"""What a drawn canvas shows, as a screen reader is told it."""

import re

from playwright.sync_api import expect


def drawn(page, title):
    """A node by its title, or an edge as "Source to Target"."""
    shapes = page.locator(".react-flow__node, .react-flow__edge")
    return shapes.and_(page.get_by_label(re.compile(rf"^{re.escape(title)}(,|$)")))


def expect_marked(page, word, *titles):
    for title in titles:
        expect(drawn(page, title)).to_have_attribute("aria-label", re.compile(rf", {word}(,|$)"))


def expect_unmarked(page, word, *titles):
    for title in titles:
        expect(drawn(page, title)).to_have_attribute("aria-label", re.compile(rf"^(?!.*, {word}(,|$))"))


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()
