"""Built files that need no key, with the headers that keep a page to this origin."""

import asyncio
import gzip
from functools import lru_cache
from pathlib import Path

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

_MEDIA_TYPES = {  # the system's own table is wrong about scripts on some machines
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".json": "application/json",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".txt": "text/plain",
    ".woff2": "font/woff2",
}
_NOT_BUILT = """\
<!doctype html>
<html lang="en">
<meta name="color-scheme" content="light dark">
<title>Edgewise</title>
<h1>The {part} has not been built</h1>
<p>Run <code>make {part}</code> in the checkout, then load this page again. The API works without it.
</html>
"""


def _guards(scripts: str = "") -> dict[str, str]:
    return {
        "Content-Security-Policy": (
            f"default-src 'none'; script-src 'self'{scripts}; style-src 'self'; font-src 'self'; "
            "img-src 'self' data: blob:; connect-src 'self'; form-action 'self'; base-uri 'none'; "
            "frame-ancestors 'none'"
        ),
        "Cross-Origin-Opener-Policy": "same-origin",
        "Referrer-Policy": "no-referrer",
        "X-Content-Type-Options": "nosniff",
    }


def not_built(part: str) -> Response:
    return HTMLResponse(_NOT_BUILT.format(part=part), 503, _guards() | {"Cache-Control": "no-store"})


async def file_response(request: Request, file: Path, *, is_immutable: bool, scripts: str = "") -> Response:
    """`scripts` are further sources for the policy, each after a space."""
    compressed = file.suffix not in {".png", ".woff2"} and "gzip" in request.headers.get(
        "accept-encoding", ""
    )
    content = await asyncio.to_thread(lambda: _content(file, file.stat().st_mtime_ns, compressed=compressed))
    headers = _guards(scripts) | {
        "Cache-Control": "public, max-age=31536000, immutable" if is_immutable else "no-cache",
        "Vary": "Accept-Encoding",
    }
    if compressed:
        headers["Content-Encoding"] = "gzip"
    media_type = _MEDIA_TYPES.get(file.suffix, "application/octet-stream")
    return Response(content, headers=headers, media_type=media_type)


@lru_cache(maxsize=256)
def _content(file: Path, _changed_at: int, *, compressed: bool) -> bytes:
    return gzip.compress(file.read_bytes(), compresslevel=6) if compressed else file.read_bytes()
