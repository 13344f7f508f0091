"""The folder that holds an installation's data, passwords and logs."""

import secrets
import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from edgewise_platform.settings import SetupError

ADMIN_KEY = "admin-key"
MCP_KEY = "mcp-key"
URL = "url"
GENERATED = ("internal_secret", "encryption_key", "metrics_token")
"""The settings that a home makes up and keeps, unless they are given."""

_SHARED = "services.env"


class HomeInUse(SetupError):
    pass


def file_of(setting: str) -> str:
    return setting.replace("_", "-")


@dataclass(frozen=True, slots=True)
class Home:
    folder: Path

    @property
    def database(self) -> Path:
        return self.folder / "postgres"

    def read(self, name: str) -> str | None:
        try:
            return (self.folder / name).read_text(encoding="utf-8").strip() or None
        except OSError:
            return None

    def write(self, name: str, text: str) -> Path:
        """Whole or not at all, and for the owner's eyes only."""
        draft = self.folder / f"{name}.new"
        draft.touch(mode=0o600)
        draft.write_text(f"{text}\n", encoding="utf-8")
        return draft.replace(self.folder / name)

    def password(self, name: str) -> str:
        """Made when it is first asked for."""
        if (kept := self.read(name)) is None:
            self.write(name, kept := secrets.token_hex(24))
        return kept

    def share(self, environment: Mapping[str, str]) -> None:
        self.write(_SHARED, "\n".join(f"{name}={shlex.quote(value)}" for name, value in environment.items()))

    def shared(self, setting: str) -> str | None:
        """As the latest `up` had it."""
        assignments = dict(line.split("=", 1) for line in shlex.split(self.read(_SHARED) or ""))
        return assignments.get(f"EDGEWISE_{setting.upper()}")

    def subfolder(self, name: str) -> Path:
        (self.folder / name).mkdir(mode=0o700, exist_ok=True)
        return self.folder / name

    def log(self, name: str) -> Path:
        return self.subfolder("logs") / f"{name}.log"

    def is_in_use(self) -> bool:
        if not (self.folder / "lock").exists():
            return False
        try:
            with self.claimed():
                return False
        except HomeInUse:
            return True

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """The system releases the lock however its holder ends, so a crash leaves none behind."""
        lock = FileLock(self.folder / "lock", blocking=False, mode=0o600)
        try:
            self.folder.mkdir(mode=0o711, parents=True, exist_ok=True)
            lock.acquire()
        except Timeout:
            where = f" at {url}" if (url := self.read(URL)) else ""
            raise HomeInUse(
                f"The home {self.folder} is in use by another `edgewise up`{where}. "
                "Stop that one, or set EDGEWISE_HOME to another folder."
            ) from None
        except OSError as error:
            raise SetupError(
                f"Cannot use {self.folder} as the home ({error.strerror}). "
                "Set EDGEWISE_HOME to a folder of yours."
            ) from None
        try:
            yield
        finally:
            lock.release()
