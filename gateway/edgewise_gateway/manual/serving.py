import asyncio
import base64
import hashlib
import re
from pathlib import Path

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from edgewise_gateway.static import file_response, not_built
from edgewise_platform.refusals import NotFound

BUILT = Path(__file__).with_name("built")

_PREFIX = "/manual/"
_FILE = re.compile(r"([\w-]{1,50}/){0,5}[\w-][\w.-]{0,200}", re.ASCII)
_INLINE_SCRIPT = re.compile(rb"<script>(.*?)</script>", re.DOTALL)


def asks_for_manual(method: str, path: str) -> bool:
    return method in {"GET", "HEAD"} and f"{path}/".startswith(_PREFIX)


async def manual_page(request: Request, built: Path = BUILT) -> Response:
    path: str = request.scope["path"]
    if not path.startswith(_PREFIX):
        return RedirectResponse(_PREFIX)
    if not (built / "index.html").is_file():
        return not_built("manual")
    name = path.removeprefix(_PREFIX) or "index.html"
    if not (_FILE.fullmatch(name) and (file := built / name).is_file()):
        raise NotFound("route_not_found", f"The manual has no such page. It starts at {_PREFIX}.")
    scripts = await asyncio.to_thread(_own_scripts, file) if file.suffix == ".html" else ""
    # The name of a minified file holds a hash of its content.
    return await file_response(request, file, is_immutable=".min." in name, scripts=scripts)


def _own_scripts(page: Path) -> str:
    """The theme writes a few into each page. Their hashes let those run, and no other."""
    digests = (hashlib.sha256(script).digest() for script in _INLINE_SCRIPT.findall(page.read_bytes()))
    return "".join(f" 'sha256-{base64.b64encode(digest).decode()}'" for digest in digests)
