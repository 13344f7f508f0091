"""How smooth the console's editor is at 500 nodes, and its grid at 10,000 rules, in headless Chromium.

It reports the processor time of the page's main thread, and so leaves out painting.
`--grid` measures only the grid.
"""

import re
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Literal

import httpx
from hosted import scratch_home
from playwright.sync_api import Page, expect, sync_playwright

NODES = 500
LANES = 20
MOVES = 60
RULES = (100, 10_000)


def canvas() -> dict[str, object]:
    """Lanes of calculations that fan out from one start. No node has a position."""
    step = {"type": "calculation", "config": {"operator": "abs"}, "inputs": {"operands": {"value": [1]}}}
    return {
        "name": f"{NODES} nodes",
        "nodes": [{"id": "n0", "type": "start"}, *({"id": f"n{n}", **step} for n in range(1, NODES))],
        "edges": [{"source": f"n{max(0, n - LANES)}", "target": f"n{n}"} for n in range(1, NODES)],
    }


def table(rules: int) -> dict[str, object]:
    config = {
        "inputs": [{"name": name, "formula": f"input.{name}"} for name in ("score", "months")],
        "outputs": [{"name": "rate"}],
        "rules": [
            {"id": f"r{n}", "when": [f"[{n}..{n + 1})", "> 12"], "then": [f"{n}"]} for n in range(rules)
        ],
    }
    fields = {name: {"type": "number"} for name in ("score", "months")}
    return {
        "contract": {"input": {"type": "object", "properties": fields, "required": list(fields)}},
        "nodes": [{"id": "start", "type": "start"}, {"id": "t", "type": "decision_table", "config": config}],
        "edges": [{"source": "start", "target": "t"}],
    }


def clock(page: Page) -> Callable[[], float]:
    """Gives the seconds for which the page has been busy."""
    devtools = page.context.new_cdp_session(page)
    devtools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def busy() -> float:
        page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
        metrics = devtools.send("Performance.getMetrics")["metrics"]
        return float(next(each["value"] for each in metrics if each["name"] == "TaskDuration"))

    return busy


def measure_grid(page: Page, url: str) -> dict[str, float]:
    """Milliseconds, by act."""
    page.goto(f"{url}?node=t")
    opener, grid = page.get_by_role("button", name=re.compile(r"^Edit .* rules")), page.get_by_role("grid")
    expect(opener).to_be_visible()
    busy, spent = clock(page), {}

    def timed(name: str, act: Callable[[], object], times: int = MOVES) -> None:
        before = busy()
        for _ in range(times):
            act()
            after = busy()
        spent[name] = (after - before) * 1000 / times

    timed("Open", opener.click, 1)
    timed("An arrow key", lambda: page.keyboard.press("ArrowDown"))
    scroll = "grid => grid.scrollTop = (grid.scrollTop + 900) % 2000"
    timed("Scroll by a page", partial(grid.evaluate, scroll))
    timed("A typed key", lambda: page.keyboard.press("1"), 20)
    page.keyboard.press("Escape")
    timed("Change a cell", lambda: page.keyboard.type("7\n"), 20)
    timed("Undo", lambda: page.keyboard.press("Control+z"), 20)
    return spent


def measure(page: Page, url: str) -> None:
    busy = clock(page)

    @contextmanager
    def timing(name: str, times: int = 1) -> Iterator[None]:
        before = busy()
        yield
        print(f"{name:40} {(busy() - before) * 1000 / times:8.1f} ms", flush=True)

    def drag(name: str, button: Literal["left", "middle"] = "left") -> None:
        page.mouse.down(button=button)
        with timing(name, MOVES):
            page.mouse.move(300, 300, steps=MOVES)
        page.mouse.up(button=button)

    page.goto(f"{url}/runs")
    with timing("Open, with layout"):
        page.get_by_role("link", name="Canvas").click()
        expect(page.locator(".diagram[data-open]")).to_be_visible()
    for view in ("at reading size", "with all in view"):
        page.mouse.move(100, 400)
        drag(f"Pan {view}, a move", "middle")
        page.locator('.react-flow__node[data-id="n0"]').hover()
        drag(f"Drag a node {view}, a move")
        expect(page.locator(".editor-status")).to_contain_text("Saved as")
        page.get_by_role("button", name="Show everything").click()
    with timing("Select a node"):
        page.locator('.react-flow__node[data-id="n250"]').click()
        expect(page.get_by_label("Name", exact=True)).to_be_visible()
    with timing("Type in the inspector, a key", MOVES):
        page.get_by_label("Name", exact=True).press_sequentially("x" * MOVES)
    with timing("Save"):
        page.keyboard.press("Control+s")
        expect(page.locator(".editor-status")).to_contain_text("Edited")


def visit(url: str, key: str) -> None:
    def page_of(document: dict[str, object]) -> str:
        headers = {"Authorization": f"Bearer {key}"}
        reply = httpx.post(f"{url}/workflows", json=document, headers=headers, timeout=60)
        return f"{url}/console/workflows/{reply.raise_for_status().json()['workflow_id']}"

    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1360, "height": 850}, reduced_motion="reduce")
        page.request.post(f"{url}/login", data={"api_key": key})
        if "--grid" not in sys.argv:
            measure(page, page_of(canvas()))
        few, many = (measure_grid(page, page_of(table(rules))) for rules in RULES)
        print(f"{'The grid':20} {RULES[0]:>8,} {RULES[1]:>10,} rules")
        for act, small in few.items():
            print(f"{act:20} {small:8.1f} {many[act]:10.1f} ms {many[act] / small:6.1f} times")


if __name__ == "__main__":
    with scratch_home() as hosted, hosted.up():
        visit(hosted.url, hosted.key)
