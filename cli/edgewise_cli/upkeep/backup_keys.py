"""A backup's own secrets are encrypted with the installation's encryption key, which it does not show."""

import hashlib
from contextlib import suppress
from pathlib import Path

from pydantic import SecretStr, TypeAdapter

from edgewise_cli.home import Home, file_of
from edgewise_cli.upkeep.archive import Manifest
from edgewise_core.values import NodeFailure
from edgewise_platform.cipher import Cipher
from edgewise_platform.settings import Settings, SetupError

KEY_FILE = file_of("encryption_key")

_SECRETS = TypeAdapter(dict[str, str])


def key_id(settings: Settings) -> str:
    """Names the key that encrypts, and does not give it away."""
    first = settings.needed("encryption_key").split(",")[0].strip()
    return hashlib.sha256(f"key id {first}".encode()).hexdigest()[:12]


def sealed(settings: Settings, secrets: dict[str, str]) -> str:
    return Cipher(settings).seal(_SECRETS.dump_json(secrets).decode()).decode()


def keep_spare_key(settings: Settings) -> Path | None:
    """Outside the home, which may be lost. A key that was given is its giver's to keep."""
    if (key := settings.needed("encryption_key")) != Home(settings.home).read(KEY_FILE):
        return None
    try:
        settings.spare_keys.mkdir(mode=0o700, parents=True, exist_ok=True)
        return Home(settings.spare_keys).write(key_id(settings), key)
    except OSError as error:
        raise SetupError(
            f"Cannot keep the backup's key in {settings.spare_keys}: {error.strerror}. "
            "Set EDGEWISE_SPARE_KEYS to a folder of yours."
        ) from None


def secrets_in(manifest: Manifest, settings: Settings, key_file: Path | None) -> dict[str, str]:
    """By the name of their setting."""
    if manifest.sealed_secrets is None:
        return manifest.secrets
    given = settings.needed("encryption_key") if settings.encryption_key else None
    kept = Home(settings.home).read(KEY_FILE), Home(settings.spare_keys).read(manifest.key_id)
    for key in filter(None, [_read(key_file)] if key_file else [given, *kept]):
        with suppress(NodeFailure):
            cipher = Cipher(settings.model_copy(update={"encryption_key": SecretStr(key)}))
            return _SECRETS.validate_json(cipher.open(manifest.sealed_secrets.encode()))
    raise SetupError(
        f"This backup needs the encryption key {manifest.key_id} of the installation that made it, which is "
        "not here. Give it with --key-file, or as EDGEWISE_ENCRYPTION_KEY. If it is lost, --without-key "
        "restores everything but the stored secrets."
    )


def _read(key_file: Path) -> str:
    try:
        return key_file.read_text(encoding="utf-8", errors="replace").strip()
    except OSError as error:
        raise SetupError(f"Cannot read {key_file}: {error.strerror}.") from None
