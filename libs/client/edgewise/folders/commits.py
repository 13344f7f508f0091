"""What git knows of a file. Without git, or outside a repository, that is nothing."""

import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from edgewise.folders.files import Entry, entry_in
from edgewise.formats.documents import read_document
from edgewise.refusals import Refusal

_MOST_COMMITS = 100


def _git(folder: Path, *arguments: str) -> bytes | None:
    try:
        command = ["git", "--literal-pathspecs", *arguments]
        return subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout  # noqa: S603
    except (OSError, subprocess.CalledProcessError):
        return None


def current_commit(folder: Path) -> str | None:
    return (_git(folder, "rev-parse", "--verify", "HEAD") or b"").decode().strip() or None


def committed(file: Path, since: str | None = None) -> Iterator[Entry]:
    """What the file has held, newest first. With `since`, from that commit on, if it leads to this one."""
    if since and _git(file.parent, "merge-base", "--is-ancestor", since, "HEAD") is None:
        return
    span = f"{since}..HEAD" if since else "HEAD"
    commits = _git(file.parent, "rev-list", f"--max-count={_MOST_COMMITS}", span, "--", file.name) or b""
    for commit in filter(None, (*commits.decode().split(), since)):
        with suppress(Refusal):
            content = _git(file.parent, "cat-file", "blob", f"{commit}:./{file.name}")
            if content and (entry := entry_in(read_document(content), file)):
                yield entry
