"""Builds the console into the gateway's package, unless it is up to date.

`python console/build.py` builds; with a name, as in `python console/build.py check`, it runs that npm script.
It needs only the standard library, and py-rattler on a machine that has no recent Node.
"""

import asyncio
import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

CONSOLE = Path(__file__).resolve().parent
BUILT = CONSOLE.parent / "gateway/edgewise_gateway/console/built"

_BUILT_FROM = BUILT / "sources.sha256"
_INSTALLED_FROM = CONSOLE / "node_modules/.lock.sha256"
_FETCHED_NODE = CONSOLE / ".cache/node"
_NODE_PACKAGE = "nodejs 24.*"


def build() -> None:
    if not is_up_to_date():
        sources = _digest(_sources())
        print("Building the console…", file=sys.stderr)
        run_script("build")
        _BUILT_FROM.write_text(sources)


def is_up_to_date() -> bool:
    return _holds(_BUILT_FROM, _digest(_sources()))


def run_script(name: str) -> None:
    path = node_search_path() or asyncio.run(_fetch_node())
    lock = _digest([CONSOLE / "package-lock.json"])
    if not _holds(_INSTALLED_FROM, lock):
        print("Installing the console's packages…", file=sys.stderr)
        _npm(path, "ci", "--include=dev", "--loglevel=error")
        _INSTALLED_FROM.write_text(lock)
    _npm(path, "run", "--silent", name)


def node_search_path() -> str | None:
    """A PATH on which Node is recent enough for Vite, and has npm."""
    for path in (os.environ.get("PATH", os.defpath), _path_with_fetched_node()):
        if (node := shutil.which("node", path=path)) and shutil.which("npm", path=path):
            reply = subprocess.run([node, "--version"], capture_output=True, text=True, check=False)
            version = tuple(int(part) for part in reply.stdout.lstrip("v").split(".")[:2] if part.isdigit())
            if (20, 19) <= version < (21,) or version >= (22, 13):
                return path
    return None


def _path_with_fetched_node() -> str:
    return os.pathsep.join(
        [str(_FETCHED_NODE / "bin"), str(_FETCHED_NODE), os.environ.get("PATH", os.defpath)]
    )


async def _fetch_node() -> str:
    import rattler  # noqa: PLC0415 - a package build installs it only if Node is missing

    print(f"Downloading Node from conda-forge into {_FETCHED_NODE}…", file=sys.stderr)
    downloads = _FETCHED_NODE.with_name("downloads")
    shutil.rmtree(_FETCHED_NODE, ignore_errors=True)  # what an interrupted install left
    try:
        records = await rattler.solve(
            ["conda-forge"],
            [_NODE_PACKAGE],
            gateway=rattler.Gateway(cache_dir=downloads / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, _FETCHED_NODE, cache_dir=downloads / "packages", show_progress=False)
    except Exception as error:  # rattler's errors have no common base
        raise SystemExit(
            f"Could not download Node: {error}\nCheck the network, or install Node 24."
        ) from error
    shutil.rmtree(downloads, ignore_errors=True)
    return _path_with_fetched_node()


def _npm(path: str, *arguments: str) -> None:
    command = [shutil.which("npm", path=path) or "npm", *arguments]
    if subprocess.run(command, cwd=CONSOLE, env=os.environ | {"PATH": path}, check=False).returncode:
        raise SystemExit(f"`npm {' '.join(arguments)}` failed in {CONSOLE}.")


def _sources() -> list[Path]:
    written = (file for file in CONSOLE.glob("src/**/[!.]*") if file.is_file() and file.name != "schema.d.ts")
    settings = (file for pattern in ("*.html", "*.js", "*.json") for file in CONSOLE.glob(pattern))
    return [*written, *settings, CONSOLE.parent / "contracts/openapi/gateway.json"]


def _digest(files: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for name, file in sorted((file.relative_to(CONSOLE.parent).as_posix(), file) for file in files):
        digest.update(name.encode() + hashlib.sha256(file.read_bytes()).digest())
    return digest.hexdigest()


def _holds(stamp: Path, digest: str) -> bool:
    return stamp.is_file() and stamp.read_text() == digest


if __name__ == "__main__":
    if len(sys.argv) > 1:
        run_script(sys.argv[1])
    else:
        build()
