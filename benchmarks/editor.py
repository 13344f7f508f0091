"""How smooth the console's editor is at 500 nodes, in headless Chromium.

It reports the processor time of the page's main thread, and so leaves out painting.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

import httpx
from hosted import scratch_home
from playwright.sync_api import Page, expect, sync_playwright

NODES = 500
LANES = 20
MOVES = 60


def canvas() -> dict[str, object]:
    """Lanes of calculations that fan out from one start. No node has a position."""
    step = {"type": "calculation", "config": {"operator": "abs"}, "inputs": {"operands": {"value": [1]}}}
    return {
        "name": f"{NODES} nodes",
        "nodes": [{"id": "n0", "type": "start"}, *({"id": f"n{n}", **step} for n in range(1, NODES))],
        "edges": [{"source": f"n{max(0, n - LANES)}", "target": f"n{n}"} for n in range(1, NODES)],
    }


def measure(page: Page, url: str) -> None:
    devtools = page.context.new_cdp_session(page)
    devtools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def busy() -> float:
        page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
        metrics = devtools.send("Performance.getMetrics")["metrics"]
        return float(next(each["value"] for each in metrics if each["name"] == "TaskDuration"))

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
    reply = httpx.post(
        f"{url}/workflows", json=canvas(), headers={"Authorization": f"Bearer {key}"}, timeout=60
    )
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1360, "height": 850}, reduced_motion="reduce")
        page.request.post(f"{url}/login", data={"api_key": key})
        measure(page, f"{url}/console/workflows/{reply.raise_for_status().json()['workflow_id']}")


if __name__ == "__main__":
    with scratch_home() as hosted, hosted.up():
        visit(hosted.url, hosted.key)
