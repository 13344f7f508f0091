"""The pages that need no key: the console and the API reference."""

import asyncio
import gzip
import re
from functools import lru_cache
from pathlib import Path

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from edgewise_platform.refusals import NotFound

BUILT = Path(__file__).with_name("built")

_PREFIX = "/console/"
_FILE = re.compile(r"(assets|licenses)/[\w-][\w.-]{0,200}", re.ASCII)
_MEDIA_TYPES = {  # the system's own table is wrong about scripts on some machines
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
    ".txt": "text/plain",
    ".woff2": "font/woff2",
}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; img-src 'self' data: blob:; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_GUARDS = {
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_NOT_BUILT = """\
<!doctype html>
<html lang="en">
<meta name="color-scheme" content="light dark">
<title>Edgewise</title>
<h1>The console has not been built</h1>
<p>Run <code>make console</code> in the checkout, then load this page again. The API works without it.
</html>
"""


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
    file, is_asset = built / name, name.startswith("assets/")
    if not file.is_file():
        return HTMLResponse(_NOT_BUILT, 503, _GUARDS | {"Cache-Control": "no-store"})

    compressed = file.suffix != ".woff2" and "gzip" in request.headers.get("accept-encoding", "")
    content = await asyncio.to_thread(_content, file, file.stat().st_mtime_ns, compressed=compressed)
    headers = _GUARDS | {
        # An asset's name holds a hash of its content.
        "Cache-Control": "public, max-age=31536000, immutable" if is_asset else "no-cache",
        "Vary": "Accept-Encoding",
    }
    if compressed:
        headers["Content-Encoding"] = "gzip"
    media_type = _MEDIA_TYPES.get(file.suffix, "application/octet-stream")
    return Response(content, headers=headers, media_type=media_type)


@lru_cache(maxsize=256)
def _content(file: Path, _changed_at: int, *, compressed: bool) -> bytes:
    return gzip.compress(file.read_bytes(), compresslevel=6) if compressed else file.read_bytes()
