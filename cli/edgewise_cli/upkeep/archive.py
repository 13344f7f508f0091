"""A backup's file: a tar of a manifest, which holds the secrets encrypted, and PostgreSQL's own dump.

It is written and read from front to back, so it may be a pipe. Every later release must read this format.
"""

import hashlib
import io
import shutil
import tarfile
from datetime import datetime
from pathlib import Path
from typing import IO

from pydantic import BaseModel, Field, ValidationError

from edgewise_platform.settings import SetupError

_FORMAT = 2
_MANIFEST = "manifest.json"
_DUMP = "database.dump"
_MOST_MANIFEST_BYTES = 1_000_000


class _AnyManifest(BaseModel):
    format: int = _FORMAT


class Manifest(_AnyManifest):
    edgewise_version: str
    created_at: datetime
    revisions: dict[str, str]
    """By schema."""
    secrets: dict[str, str] = Field(default_factory=dict, exclude=True)
    """Format 1 has them in the clear, by the name of their setting."""
    sealed_secrets: str | None = None
    key_id: str = Field(default="", pattern=r"^[0-9a-f]*$")
    """Of the encryption key that opens them."""
    dump_sha256: str


def digest_of(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def pack(manifest: Manifest, dump: Path, target: IO[bytes]) -> None:
    def entry(name: str, size: int) -> tarfile.TarInfo:
        info = tarfile.TarInfo(name)
        info.size, info.mode, info.mtime = size, 0o600, int(manifest.created_at.timestamp())
        return info

    written = manifest.model_dump_json(indent=2).encode()
    with tarfile.open(fileobj=target, mode="w|") as archive, dump.open("rb") as content:
        archive.addfile(entry(_MANIFEST, len(written)), io.BytesIO(written))
        archive.addfile(entry(_DUMP, dump.stat().st_size), content)


def unpack(source: IO[bytes], dump: Path) -> Manifest:
    """Writes the dump to the given file. No name in the archive is used as a path."""
    try:
        with tarfile.open(fileobj=source, mode="r|*") as archive, dump.open("wb") as target:
            written = _next_entry(archive, _MANIFEST).read(_MOST_MANIFEST_BYTES)
            if _AnyManifest.model_validate_json(written).format > _FORMAT:
                raise SetupError("This backup was made by a newer Edgewise. Upgrade this one.")
            manifest = Manifest.model_validate_json(written)
            shutil.copyfileobj(_next_entry(archive, _DUMP), target)
    except (tarfile.TarError, ValidationError):
        raise SetupError("This is not a backup of Edgewise, or not all of one.") from None
    if digest_of(dump) != manifest.dump_sha256:
        raise SetupError("This backup is damaged: its data does not match its checksum.")
    return manifest


def _next_entry(archive: tarfile.TarFile, name: str) -> IO[bytes]:
    entry = archive.next()
    if entry and entry.name == name and entry.isfile() and (content := archive.extractfile(entry)):
        return content
    raise tarfile.ReadError
