"""A `.clouisle` package: a ZIP archive with a manifest, checksums and one resource."""

import hashlib
import io
import zlib
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from edgewise.formats.documents import read_document
from edgewise_core.values import JsonObject, preview
from edgewise_platform.refusals import Invalid

_MANIFEST, _CHECKSUMS, _RESOURCE = "manifest.json", "checksums.json", "resources/resource.json"
_MOST_ENTRIES = 2000
_MOST_UNPACKED_BYTES = 200_000_000
_MOST_DOCUMENT_BYTES = 50_000_000


def is_archive(content: bytes) -> bool:
    return content.startswith(b"PK\x03\x04")


def read_package(content: bytes) -> JsonObject:
    """The workflow's resource, with the id that it has in the manifest."""
    try:
        with ZipFile(io.BytesIO(content)) as archive:
            return _Package(archive).workflow()
    except (BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        cause = "it needs a password" if "password" in str(error) else str(error)[:200]
        raise Invalid("broken_file", f"The ZIP archive cannot be read: {cause}.") from None


class _Package:
    def __init__(self, archive: ZipFile) -> None:
        entries = archive.infolist()
        if len(entries) > _MOST_ENTRIES or sum(entry.file_size for entry in entries) > _MOST_UNPACKED_BYTES:
            detail = (
                f"A package may have {_MOST_ENTRIES:,} entries and {_MOST_UNPACKED_BYTES:,} bytes unpacked."
            )
            raise Invalid("invalid_file", detail)
        # One that was unpacked and packed again has a folder around it all.
        by_path = {entry.filename.replace("\\", "/"): entry for entry in entries}
        tops = [path.removesuffix(_MANIFEST) for path in by_path if path.rpartition("/")[2] == _MANIFEST]
        if not tops:
            raise Invalid(
                "unknown_format", f"The file is a ZIP archive, but has no {_MANIFEST} of Clouisle's."
            )
        top = min(tops, key=len)
        self._archive = archive
        self._entries = {
            path.removeprefix(top): entry for path, entry in by_path.items() if path.startswith(top)
        }

    def workflow(self) -> JsonObject:
        manifest = self._object(_MANIFEST)
        if (version := manifest.get("format_version")) not in ("1", 1):
            raise Invalid("unknown_format", f"The package's format_version is {preview(version)}, and not 1.")
        if (kind := manifest.get("resource_type")) != "workflow":
            raise Invalid(
                "unknown_format", f"The package holds {preview(kind)}. Only workflows are imported."
            )
        listed = [
            manifest.get("checksums"),
            self._object(_CHECKSUMS) if _CHECKSUMS in self._entries else None,
        ]
        for checksums in (each for each in listed if isinstance(each, dict)):
            for path, checksum in checksums.items():
                if checksum != f"sha256:{hashlib.sha256(self._bytes(path)).hexdigest()}":
                    detail = (
                        f"{path} does not match its checksum. If you edited it, send it without the package."
                    )
                    raise Invalid("broken_file", detail)
        return self._object(_RESOURCE) | {"id": manifest.get("resource_id")}

    def _bytes(self, path: str) -> bytes:
        if not (entry := self._entries.get(path)):
            raise Invalid("broken_file", f"The package lacks {preview(path)}.")
        if entry.file_size > _MOST_DOCUMENT_BYTES or entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise Invalid("invalid_file", f"{path} is too large, or is compressed in an unusual way.")
        with self._archive.open(entry) as stream:
            return stream.read(entry.file_size + 1)  # with no bound, all would be inflated whatever the size

    def _object(self, path: str) -> JsonObject:
        content = self._bytes(path)
        try:
            document = read_document(content)
        except Invalid as refusal:
            raise Invalid("broken_file", f"In {path}: {refusal.detail}", **refusal.members) from None
        if not isinstance(document, dict):
            raise Invalid("broken_file", f"{path} should hold an object.")
        return document
