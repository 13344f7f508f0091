"""Unpacks the archive on standard input, and writes what one of the tools finds in it."""

import io
import json
import logging
import math
import os
import pkgutil
import stat
import sys
from contextlib import redirect_stdout
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple
from zipfile import ZipFile, ZipInfo

from edgewise_platform.confinement import confine

_TOOLS = {"analyze-code": "measuring:measure", "security-scan": "scanning:scan"}
_MEMORY_BYTES = 2_000_000_000
_MOST_FILES = 200_000
_LARGEST_FILE_BYTES = 1_000_000


class Order(NamedTuple):
    activity: str
    folder: str
    inner: str
    """The folder or file to look at, from the top of the repository."""
    depth: int | None
    max_bytes: int
    seconds: float


def _is_wanted(entry: ZipInfo, order: Order) -> bool:
    path, top = PurePosixPath(entry.filename), PurePosixPath(order.inner)
    if entry.is_dir() or stat.S_ISLNK(entry.external_attr >> 16) or path.is_absolute() or ".." in path.parts:
        return False
    return path.is_relative_to(top) and (
        order.depth is None or len(path.parts) - len(top.parts) <= order.depth + 1
    )


def _work(order: Order) -> dict[str, Any]:
    os.chdir(order.folder)
    with ZipFile(io.BytesIO(sys.stdin.buffer.read())) as archive:
        if order.inner and not any(
            PurePosixPath(name).is_relative_to(order.inner) for name in archive.namelist()
        ):
            return {"code": "path_not_found", "message": f"The repository has no {order.inner[:200]!r}."}
        wanted = [entry for entry in archive.infolist() if _is_wanted(entry, order)]
        readable = [entry for entry in wanted if entry.file_size <= _LARGEST_FILE_BYTES]
        if len(readable) > _MOST_FILES or sum(entry.file_size for entry in readable) > order.max_bytes:
            message = (
                f"The code is over {_MOST_FILES:,} files or {order.max_bytes:,} bytes. Name a folder of it."
            )
            return {"code": "limit_exceeded", "message": message}
        archive.extractall(members=readable)
    tool = pkgutil.resolve_name(f"{__package__}.{_TOOLS[order.activity]}")
    too_large = [Path(entry.filename) for entry in wanted if entry.file_size > _LARGEST_FILE_BYTES]
    files = sorted(Path(entry.filename) for entry in readable)
    outputs = tool(files, too_large) if order.activity == "security-scan" else tool(files)
    outputs["metrics"]["files_too_large"] = len(too_large)
    return {"outputs": outputs}


if __name__ == "__main__":
    given = Order(*json.loads(sys.argv[1]))
    confine(memory_bytes=_MEMORY_BYTES, cpu_seconds=math.ceil(given.seconds) + 1)
    logging.disable()
    with redirect_stdout(sys.stderr):
        result = _work(given)
    sys.stdout.buffer.write(json.dumps(result, ensure_ascii=False).encode(errors="replace"))
