"""Installs PostgreSQL, pgvector and Valkey from conda-forge, once for all homes."""

import os
import shutil
import sys
from pathlib import Path

from filelock import AsyncFileLock

from edgewise_cli.terminal import err, say
from edgewise_platform.settings import SetupError

POSTGRES_MAJOR = 18
"""A data folder does not survive a change of this."""

_PACKAGES = (f"postgresql {POSTGRES_MAJOR}.*", "pgvector", "valkey-server")
_OWN_SERVERS = "Or run your own servers, and set EDGEWISE_DATABASE_URL and EDGEWISE_REDIS_URL."


async def installed_programs(cache: Path) -> Path:
    """The folder that holds the executables."""
    if sys.platform == "win32":
        raise SetupError(f"There is no embedded Valkey for Windows. Use WSL. {_OWN_SERVERS}")
    prefix = cache / f"servers-{POSTGRES_MAJOR}"
    marker = prefix / ".complete"
    if not marker.exists():
        umask = os.umask(0o022)  # under root, another user runs these programs
        try:
            cache.mkdir(parents=True, exist_ok=True)
            async with AsyncFileLock(cache / "servers.lock"):
                if not marker.exists():
                    await _install(prefix, cache / "downloads")
                    marker.touch()
        except OSError as error:
            raise SetupError(
                f"Cannot write to {cache} ({error.strerror}). Set EDGEWISE_CACHE to a folder of yours."
            ) from None
        finally:
            os.umask(umask)
    return prefix / "bin"


async def _install(prefix: Path, downloads: Path) -> None:
    import rattler

    shutil.rmtree(prefix, ignore_errors=True)  # what an interrupted install left
    say("Looking up PostgreSQL, pgvector and Valkey (first start only)…", console=err)
    try:
        records = await rattler.solve(
            ["conda-forge"],
            _PACKAGES,
            gateway=rattler.Gateway(cache_dir=downloads / "index", show_progress=err.is_terminal),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        megabytes = sum(record.size or 0 for record in records) / 1e6
        say(f"Downloading {len(records)} packages ({megabytes:.0f} MB) into {prefix}…", console=err)
        await rattler.install(
            records, prefix, cache_dir=downloads / "packages", show_progress=err.is_terminal
        )
    except Exception as error:  # rattler's errors have no common base
        raise SetupError(
            f"Could not download PostgreSQL and Valkey from conda-forge: {error}\n"
            f"Check the network. {_OWN_SERVERS}"
        ) from error
    shutil.rmtree(downloads, ignore_errors=True)
