"""What doctor checks on this machine."""

import os
import shutil
import stat
from collections.abc import Iterator
from difflib import get_close_matches

from edgewise_cli.home import ADMIN_KEY, GENERATED, file_of
from edgewise_cli.upkeep.findings import Finding
from edgewise_platform import embedding
from edgewise_platform.processes import run_bounded
from edgewise_platform.settings import Settings

_LITTLE_SPACE_BYTES = 1_000_000_000
_TRIAL_SECONDS = 10


def check_settings() -> Iterator[Finding]:
    """A misspelt setting is otherwise ignored in silence."""
    known = [name.upper() for name in Settings.model_fields]
    given = (name.upper() for name in os.environ)
    names = [name.removeprefix("EDGEWISE_") for name in given if name.startswith("EDGEWISE_")]
    unknown = sorted(set(names) - set(known))
    for name in unknown:
        hint = "".join(f" Did you mean EDGEWISE_{close}?" for close in get_close_matches(name, known, 1))
        yield Finding("settings", "warning", f"EDGEWISE_{name} is not a setting.{hint}")
    if not unknown:
        yield Finding("settings", "ok", "All are known and valid.")


def check_home(settings: Settings) -> Finding:
    home = settings.home
    existing = next(folder for folder in (home, *home.parents) if os.path.lexists(folder))
    if not (existing.is_dir() and os.access(existing, os.W_OK | os.X_OK)):
        return Finding(
            "home", "error", f"Cannot write to {existing}. Set EDGEWISE_HOME to a folder of yours."
        )
    for file in (home / name for name in (ADMIN_KEY, *map(file_of, GENERATED))):
        if os.name == "posix" and file.exists() and file.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO):
            return Finding("home", "warning", f"Other users can read {file}. Change its mode to 600.")
    free = shutil.disk_usage(existing).free
    detail = f"{home} has {free / 1e9:.1f} GB free."
    return Finding("home", "warning" if free < _LITTLE_SPACE_BYTES else "ok", detail)


def check_embedding_model(settings: Settings) -> Finding:
    if settings.remote_embedding_model:
        return Finding("embedding_model", "ok", f"Search uses {settings.remote_embedding_model} on a server.")
    if folder := embedding.local_copy(settings):
        return Finding("embedding_model", "ok", f"{settings.embedding_model} is in {folder}.")
    detail = (
        f"{settings.embedding_model} is not here. A start downloads it; until then, search matches by words."
    )
    return Finding("embedding_model", "warning", detail)


def check_git() -> Finding:
    if program := shutil.which("git"):
        return Finding("git", "ok", program)
    return Finding("git", "warning", "It is not installed, so workflows cannot clone repositories.")


async def check_bubblewrap(settings: Settings) -> Finding:
    trial = [settings.bubblewrap, "--unshare-all", "--ro-bind", "/", "/", "true"]
    try:
        exited = await run_bounded(trial, seconds=_TRIAL_SECONDS, max_output_bytes=1000)
    except OSError:
        cause = "It is not installed"
    else:
        if exited.status == 0:
            return Finding("bubblewrap", "ok", "Code nodes can use full Python.")
        cause = f"It does not work here ({exited.errors})"
    return Finding("bubblewrap", "warning", f"{cause}, so code nodes cannot use the runtime cpython.")
