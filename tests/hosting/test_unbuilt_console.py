from starlette.requests import Request

from edgewise_gateway.console.serving import page_for


async def test_a_console_that_was_not_built_says_how_to_build_it(tmp_path):
    page = await page_for(Request({"type": "http", "path": "/console/"}), built=tmp_path)
    assert (page.status_code, b"make console" in page.body) == (503, True)
