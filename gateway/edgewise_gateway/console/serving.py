"""The pages that need no key: the console and the API reference."""

import re
from pathlib import Path

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from edgewise_gateway.static import file_response, not_built
from edgewise_platform.refusals import NotFound

BUILT = Path(__file__).with_name("built")

_PREFIX = "/console/"
_FILE = re.compile(r"(assets|licenses)/[\w-][\w.-]{0,200}", re.ASCII)


def asks_for_page(method: str, path: str) -> bool:
    return method in {"GET", "HEAD"} and (path in {"/", "/console", "/docs"} or path.startswith(_PREFIX))


async def page_for(request: Request, built: Path = BUILT) -> Response:
    path: str = request.scope["path"]
    if path in {"/", "/console"}:
        return RedirectResponse(_PREFIX + (f"?{request.url.query}" if request.url.query else ""))
    name = path.removeprefix(_PREFIX)
    if name.startswith(("assets/", "licenses/")):
        if not (_FILE.fullmatch(name) and (built / name).is_file()):
            raise NotFound("route_not_found", "The console has no such file. Load its page again.")
    else:  # any other address is a view, which the console's own router finds
        name = "reference.html" if path == "/docs" else "index.html"
    if not (built / name).is_file():
        return not_built("console")
    # An asset's name holds a hash of its content.
    return await file_response(request, built / name, is_immutable=name.startswith("assets/"))
