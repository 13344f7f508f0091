"""Tells whether a stored model was learnt by this very code.

A network knows its features only by their places, so it is useless once one is added, moved or worked out
in another way. A digest of the source notices all three, and the price of a false alarm is to learn again.
"""

import hashlib
from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
_SOURCES = ("ranking/**/*.py", "roles.py", "words.py")


def sources_in(package: Path) -> list[Path]:
    return sorted(file for pattern in _SOURCES for file in package.glob(pattern))


def edition_of(package: Path) -> str:
    source = b"\0".join(file.read_bytes() for file in sources_in(package))
    return hashlib.blake2b(source, digest_size=16).hexdigest()


EDITION = edition_of(_PACKAGE)
