"""The editor, as a person works it."""

import re

from playwright.sync_api import expect


class Editor:
    def __init__(self, page, api, workflow):
        self.page, self._api, self.workflow = page, api, workflow
        self.inspector = page.locator(".editor-inspector")
        page.goto(f".{workflow}")
        expect(page.locator(".diagram[data-open]")).to_be_visible()

    def node(self, title):
        return self.page.locator(f'.react-flow__node[aria-label^="{title},"]')

    def edge(self, route):
        return self.page.locator(f'.react-flow__edge[aria-label^="{route}"]')

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def field(self, label):
        return self.inspector.get_by_label(label, exact=True).and_(
            self.page.locator("input, select, textarea, [role=textbox]")
        )

    def open(self, title):
        """By keyboard, which reaches a node that is out of view."""
        self.node(title).press("Enter")
        expect(self.inspector.get_by_role("heading", level=2)).to_have_text(title)

    def menu(self, name, item):
        self.page.get_by_role("button", name=name).click()
        self.page.get_by_role("menu").get_by_text(item, exact=True).click()

    def pick(self, label, search):
        self.inspector.get_by_role("button", name=re.compile(f"^{label}")).click()
        self.page.get_by_role("combobox", name="Search variables").fill(search)
        self.page.get_by_role("listbox").get_by_role("option").first.click()

    def drop(self, node_type, x, y):
        board = self.page.locator(".editor-board")
        self.button(node_type).drag_to(board, target_position={"x": x, "y": y})

    def drag(self, start, end):
        for locator, press in ((start, self.page.mouse.down), (end, self.page.mouse.up)):
            box = locator.bounding_box()
            self.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=8)
            press()

    def saved(self, label=""):
        """The stored canvas once the last write, which did this, is done. Its nodes are by id."""
        status = self.page.locator(".editor-status")
        expect(status).to_have_text(re.compile(f"^(Saved as v\\d+|Layout saved): {re.escape(label)}"))
        canvas = self._api.ok("GET", self.workflow)["canvas"]
        moved = self._api.ok("GET", f"{self.workflow}/layout")["positions"]
        for node in (each for each in canvas["nodes"] if each["id"] in moved):
            node["position"] = moved[node["id"]]
        return canvas | {"nodes": {node["id"]: node for node in canvas["nodes"]}}

    def save(self):
        self.button("Save").click()
        return self.saved("Edited")


def routes(canvas):
    return {(edge["source"], edge.get("outcome"), edge["target"]) for edge in canvas["edges"]}
