"""What each file and its installation last agreed on. It tells which of the two has changed since."""

import hashlib
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError

from edgewise.errors import EdgewiseError
from edgewise.folders.files import Entry, Key, write_whole
from edgewise.folders.yaml_text import to_yaml
from edgewise.formats.documents import read_document
from edgewise.refusals import Refusal
from edgewise_core.values import Json, canonical

LOCK = "edgewise.lock"

_HEADING = "# Written by edgewise pull and push, for each tenant. Commit it with the files.\n"


def digest(part: Json) -> str:
    return hashlib.blake2b(canonical(part).encode(), digest_size=8).hexdigest()


class Base(BaseModel):
    version: int = 0
    parts: dict[str, str] = {}
    """The digest of each. A second one is for the server's spelling of the same thing."""

    def has(self, entry: Entry, *parts: str) -> bool:
        """Whether those parts, or all, are as they were."""
        return all(
            digest(entry.parts[part]) in self.parts.get(part, "").split() for part in parts or entry.parts
        )


_BY_TENANT = TypeAdapter(dict[str, dict[str, Base]])


class Lock:
    def __init__(self, root: Path, tenant: str) -> None:
        self._file, self._tenant = root / LOCK, tenant
        try:
            self._all = _BY_TENANT.validate_python(
                read_document(self._file.read_bytes()) if self._file.exists() else {}
            )
        except (Refusal, ValidationError):
            raise EdgewiseError(
                f"{self._file} cannot be read. Settle its merge conflict, or delete it."
            ) from None
        self._is_changed = False

    def base(self, key: Key) -> Base:
        return self._all.get(self._tenant, {}).get(str(key)) or Base()

    def agree(self, part: str, own: Entry, theirs: Entry, version: int | None) -> None:
        """`version` is None for a part that has none."""
        before = self.base(own.key)
        digests = " ".join(dict.fromkeys(digest(each.parts[part]) for each in (own, theirs)))
        after = Base(version=version or before.version, parts=before.parts | {part: digests})
        self._all.setdefault(self._tenant, {})[str(own.key)] = after
        self._is_changed |= after != before

    def save(self) -> None:
        if self._is_changed:
            document = {
                tenant: {name: bases[name].model_dump() for name in sorted(bases)}
                for tenant, bases in sorted(self._all.items())
            }
            write_whole(self._file, _HEADING + to_yaml(document))
