"""Tells whether a tenant's counts were made by this very code.

They are keyed by hash, so they are useless once a node is described in another way. A digest of the source
notices that, and the price of a false alarm is to count again.
"""

import hashlib
from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
_SOURCES = ("ranking/memory.py", "ranking/sketching.py", "roles.py", "words.py")
EDITION = hashlib.blake2b(
    b"".join((_PACKAGE / name).read_bytes() for name in _SOURCES), digest_size=16
).hexdigest()
